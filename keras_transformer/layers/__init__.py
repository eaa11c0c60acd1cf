"""The parts of the paper's Figure 1, as Keras layers. Start with attention.py."""

from keras_transformer.layers.attention import MultiHeadAttention
from keras_transformer.layers.blocks import DecoderLayer, EncoderLayer
from keras_transformer.layers.embedding import PositionalEmbedding
from keras_transformer.layers.feed_forward import FeedForward
from keras_transformer.layers.masks import causal_mask, padding_mask, segment_mask
from keras_transformer.layers.positions import SinusoidalPositions
from keras_transformer.layers.residual import AddAndNorm

__all__ = [
    "AddAndNorm",
    "DecoderLayer",
    "EncoderLayer",
    "FeedForward",
    "MultiHeadAttention",
    "PositionalEmbedding",
    "SinusoidalPositions",
    "causal_mask",
    "padding_mask",
    "segment_mask",
]
