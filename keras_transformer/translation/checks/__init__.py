"""What a translation is checked for. None of it runs a model."""
