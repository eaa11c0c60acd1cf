"""From pairs of sentences to batches of ids."""

from keras_transformer.text.batches import make_batches
from keras_transformer.text.tokenizer import Tokenizer

__all__ = ["Tokenizer", "make_batches"]
