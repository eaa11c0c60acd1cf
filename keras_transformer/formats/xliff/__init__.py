"""XLIFF 1.2 and 2, the files that translation tools pass to translators."""
