"""Others' checkpoints, in Hugging Face's layout, read into our own layers. Start with loader.py."""
