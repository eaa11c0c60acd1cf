"""What a translation must keep: placeholders, tags, terms and numbers. It runs no model."""
