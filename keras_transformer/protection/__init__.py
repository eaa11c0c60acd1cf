"""What a translation must keep: placeholders, tags, terms and numbers. Nothing here runs a model."""
