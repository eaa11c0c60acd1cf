"""Attention (paper, section 3.2)."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.keras_private import keras_mask
from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.kernels.positions import Score, with_positions
from keras_transformer.layers.kernels.products import linear
from keras_transformer.layers.kernels.settings import head_width
from keras_transformer.layers.kernels.shortcuts import cached
from keras_transformer.layers.parts import Composite


def scaled_dot_product(queries: Tensor, keys: Tensor) -> Tensor:
    """Q K^T / sqrt(d_k): how well each query matches each key."""
    d_k = queries.shape[-1]
    return tf.matmul(queries * d_k**-0.5, keys, transpose_b=True)


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, score: Score = scaled_dot_product
) -> tuple[Tensor, Tensor]:
    """Equation 1, softmax(Q K^T / sqrt(d_k)) V, in every head at once. Also gives the softmax."""
    scores = ops.cast(score(queries, keys), "float32")  # Q K^T / sqrt(d_k)
    if mask is not None:
        # One mask serves all heads. With minus infinity, a row of only padding would become NaN.
        scores = tf.where(mask[:, None], scores, -1e9)
    weights = tf.nn.softmax(scores)  # (batch, heads, query_len, key_len)
    return tf.matmul(ops.cast(weights, values.dtype), values), weights


@serializable
class MultiHeadAttention(Composite):
    """Project into heads, attend in each, and project their joined results (section 3.2.2)."""

    def __init__(
        self, d_model: int, num_heads: int, *, head_dim: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.d_model = d_model
        self.num_heads = num_heads
        self.depth = head_width(d_model, num_heads, head_dim)  # d_k and d_v: d_model / num_heads.
        # Keras's layer only holds W^Q, W^K, W^V and W^O. `make(name, Class, ...)` is `Class(...)`.
        self.heads = self.make("heads", keras.layers.MultiHeadAttention, num_heads, self.depth)

    def build(self, x_shape: Shape) -> None:
        self.heads.build((None, None, self.d_model), (None, None, self.d_model))

    def call(
        self,
        x: Tensor,
        context: Tensor | None = None,
        attention_mask: Tensor | None = None,
        return_attention: bool = False,
    ) -> Tensor:
        """Let each position of `x` look at `context`, or at `x` itself if there is none."""
        context = x if context is None else context
        mask = keras_mask(context) if attention_mask is None else attention_mask
        # In the paper's model, `with_positions` gives `self.score`, and `cached` changes nothing.
        score = with_positions(self, x, context)

        queries = swap_axes(linear(x, self.heads.query_dense))  # x W^Q, split into heads
        keys, values = cached(self.project)(context)
        mixed, weights = attend(queries, keys, values, mask, score)
        output = linear(swap_axes(mixed), self.heads.output_dense)  # Concat(heads) W^O
        return (output, weights) if return_attention else output

    def project(self, context: Tensor) -> tuple[Tensor, Tensor]:
        """The keys and the values of what is looked at, each (batch, heads, key_len, depth)."""
        keys = swap_axes(linear(context, self.heads.key_dense))
        return keys, swap_axes(linear(context, self.heads.value_dense))

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Override this to try another way of comparing queries with keys."""
        return scaled_dot_product(queries, keys)


def swap_axes(x: Tensor) -> Tensor:
    """(batch, length, heads, depth) <-> (batch, heads, length, depth)"""
    return tf.transpose(x, (0, 2, 1, 3))
