"""The encoder, the decoder and the Transformer."""

from keras_transformer.models.stacks import Decoder, Encoder
from keras_transformer.models.transformer import Transformer

__all__ = ["Decoder", "Encoder", "Transformer"]
