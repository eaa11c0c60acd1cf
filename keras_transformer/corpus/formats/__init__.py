"""One small reader for each format. Each turns a `File` into a `Corpus`."""
