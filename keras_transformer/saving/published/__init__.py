"""Checkpoints that others publish in Hugging Face's layout, read into our own layers."""
