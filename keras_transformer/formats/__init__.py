"""Bytes to text and back. A file is read as pairs, or as segments to translate in place."""
