"""The stacks, and the models that are made of them."""

from keras_transformer.models.language_model import LanguageModel
from keras_transformer.models.stacks import Decoder, Encoder
from keras_transformer.models.transformer import Transformer

__all__ = ["Decoder", "Encoder", "LanguageModel", "Transformer"]
