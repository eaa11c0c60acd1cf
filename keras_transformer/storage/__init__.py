"""Our folders and settings files, as far as they can be read and written without TensorFlow."""
