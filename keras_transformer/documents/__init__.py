"""A file -> segments, and translated segments -> the same file. It knows no model."""
