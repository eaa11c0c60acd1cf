"""Searching for a translation, and scoring it."""

from keras_transformer.translation.scoring import evaluate
from keras_transformer.translation.translator import Translator

__all__ = ["Translator", "evaluate"]
