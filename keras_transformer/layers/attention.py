"""Attention (paper, section 3.2)."""

import math
from typing import Any, Protocol

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.keras_private import keras_mask
from keras_transformer.layers.common import Shape, Tensor, check_not_quantized, serializable
from keras_transformer.layers.kernels.products import matmul
from keras_transformer.layers.masks import for_each_head
from keras_transformer.layers.positions import Positions


def scaled_dot_product(queries: Tensor, keys: Tensor) -> Tensor:
    """Q K^T / sqrt(d_k): how well each query matches each key."""
    d_k = queries.shape[-1]
    return tf.matmul(queries * d_k**-0.5, keys, transpose_b=True)


def masked_softmax(scores: Tensor, mask: Tensor | None) -> Tensor:
    """Scores -> weights that add up to 1 for each query, and are 0 where the mask is False."""
    scores = ops.cast(scores, "float32")
    if mask is not None:
        # With minus infinity, a row of only padding would become NaN.
        scores = tf.where(for_each_head(mask, scores.shape), scores, -1e9)
    return tf.nn.softmax(scores)


@serializable
class MultiHeadAttention(keras.layers.Layer):
    """Equation 1, softmax(Q K^T / sqrt(d_k)) V, in several heads at once (section 3.2.2)."""

    def __init__(
        self,
        d_model: int,
        num_heads: int,
        *,
        head_dim: int | None = None,
        use_bias: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.d_model = d_model
        self.num_heads = num_heads
        self.depth = head_width(d_model, num_heads, head_dim)  # d_k and d_v: d_model / num_heads.
        # Keras's layer holds W^Q, W^K, W^V and W^O for us. It is never called.
        self.heads = keras.layers.MultiHeadAttention(
            num_heads, self.depth, use_bias=use_bias, dtype=self.dtype_policy.name, name="heads"
        )

    def build(self, x_shape: Shape) -> None:
        self.heads.build((None, None, self.d_model), (None, None, self.d_model))

    def call(
        self,
        x: Tensor,
        context: Tensor | None = None,
        attention_mask: Tensor | None = None,
        return_attention: bool = False,
        positions: Positions | None = None,
        cache: "KeyValueCache | None" = None,
    ) -> Tensor:
        """Let each token of `x` look at `context`, or at `x` itself if there is none.

        To read the paper's attention, take `positions` and `cache` to be None. The first is for
        later encodings that act here, such as the rotary one. The second is for decoding.
        """
        context = x if context is None else context
        mask = keras_mask(context) if attention_mask is None else attention_mask

        # Q = x W^Q, K = context W^K and V = context W^V, each (batch, heads, length, depth).
        queries = swap_axes(linear(x, self.heads.query_dense))
        keys, values = self.project(context) if cache is None else cache.project(self, context)
        if positions is not None:
            queries, keys = positions.rotate(queries), positions.rotate(keys)
        if cache is not None:
            keys, values = cache.extend(self, keys, values)

        if positions is None:
            scores = self.score(queries, keys)  # Q K^T / sqrt(d_k)
        else:
            scores = positions.score(self.score, queries, keys)
        weights = masked_softmax(scores, mask)  # (batch, heads, query_len, key_len)
        mixed = self.weighted_sum(weights, values)  # (batch, heads, query_len, depth)
        output = linear(swap_axes(mixed), self.heads.output_dense)  # Concat(heads) W^O
        return (output, weights) if return_attention else output

    def project(self, context: Tensor) -> tuple[Tensor, Tensor]:
        """The keys and the values of what is looked at, each (batch, heads, key_len, depth)."""
        keys = swap_axes(linear(context, self.heads.key_dense))
        values = swap_axes(linear(context, self.heads.value_dense))
        return keys, values

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Override this to try another way of comparing queries with keys."""
        return scaled_dot_product(queries, keys)

    def weighted_sum(self, weights: Tensor, values: Tensor) -> Tensor:
        return tf.matmul(ops.cast(weights, values.dtype), values)


class KeyValueCache(Protocol):
    """What attention asks of its `cache`. decoding/cache.py has the class that answers."""

    key_positions: Tensor  # Of the earlier tokens and the new ones.

    def project(self, attention: MultiHeadAttention, context: Tensor) -> tuple[Tensor, Tensor]:
        """`attention.project(context)`. For the source, that was done before the first step."""

    def extend(
        self, attention: MultiHeadAttention, keys: Tensor, values: Tensor
    ) -> tuple[Tensor, Tensor]:
        """In self-attention, keep these, and give them with those of the earlier tokens."""


def linear(x: Tensor, dense: keras.layers.EinsumDense) -> Tensor:
    """x W + b, for x of (batch, length, ...). The kernels of all heads, side by side, are one W."""
    check_not_quantized(dense)
    output_shape = list(dense.partial_output_shape[1:])  # [heads, depth], or [d_model] for W^O
    kernel = tf.reshape(ops.cast(dense.kernel, x.dtype), (-1, math.prod(output_shape)))
    y = matmul(tf.reshape(x, (-1, kernel.shape[0])), kernel)  # One row for each token.
    if dense.bias is not None:
        y = tf.nn.bias_add(y, tf.reshape(ops.cast(dense.bias, x.dtype), (-1,)))
    return tf.reshape(y, tf.concat([tf.shape(x)[:2], output_shape], axis=0))


def swap_axes(x: Tensor) -> Tensor:
    """(batch, length, heads, depth) <-> (batch, heads, length, depth)"""
    return ops.transpose(x, (0, 2, 1, 3))


def head_width(d_model: int, num_heads: int, head_dim: int | None) -> int:
    """`head_dim` or, as in the paper, d_model / num_heads."""
    if head_dim is not None:
        if min(head_dim, num_heads) < 1:
            raise InputError(f"Attention needs heads of some width, not {num_heads} x {head_dim}.")
        return head_dim
    if num_heads < 1 or d_model % num_heads:
        fitting = ", ".join(str(n) for n in range(1, 33) if d_model % n == 0)
        raise InputError(
            f"d_model ({d_model}) must be divisible by the number of heads ({num_heads}). "
            f"Change d_model, or use one of these numbers of heads: {fitting}."
        )
    return d_model // num_heads
