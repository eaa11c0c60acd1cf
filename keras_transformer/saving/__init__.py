"""All that is on disk: exports and run folders."""

from keras_transformer.saving.finding import load
from keras_transformer.saving.saved_model import export

__all__ = ["export", "load"]
