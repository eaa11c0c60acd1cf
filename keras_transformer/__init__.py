"""The Transformer of "Attention Is All You Need", in Keras 3 and TensorFlow."""

__version__ = "0.1.0"
