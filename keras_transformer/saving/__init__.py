"""All that is on disk: exports and run folders."""

from keras_transformer.saving.exporting import export
from keras_transformer.saving.finding import load

__all__ = ["export", "load"]
