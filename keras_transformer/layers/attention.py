"""Multi-head attention (paper, section 3.2)."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.layers.cache import KeyValues
from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.masks import keras_mask


@serializable
class MultiHeadAttention(keras.layers.Layer):
    """softmax(Q K^T / sqrt(d_k)) V in each head, joined and projected (equation 1).

    `keras.layers.MultiHeadAttention` owns the weights and gives the same result. This wrapper
    splits the work in two, `project` and `attend`, so that a decoder can keep its keys and values.
    """

    def __init__(self, d_model: int, num_heads: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_heads(d_model, num_heads)
        self.supports_masking = True
        self.d_model = d_model
        self.num_heads = num_heads
        self.depth = d_model // num_heads  # The paper's d_k and d_v.
        self.heads = keras.layers.MultiHeadAttention(
            num_heads, self.depth, dtype=self.dtype_policy.name, name="heads"
        )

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
        output, weights = self.attend(x, self.project(context), mask)
        return (output, weights) if return_attention else output

    def project(self, context: Tensor) -> KeyValues:
        """The keys and values of what is looked at."""
        keys = self._into_heads(context, self.heads.key_dense)
        return KeyValues(keys, self._into_heads(context, self.heads.value_dense))

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        """How well each query matches each key. -> (batch, heads, query_len, key_len)."""
        return tf.matmul(queries * self.depth**-0.5, keys, transpose_b=True)

    def attend(self, x: Tensor, seen: KeyValues, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """The output (batch, query_len, d_model), and the weights that mixed it."""
        queries = self._into_heads(x, self.heads.query_dense)
        scores = ops.cast(self.score(queries, seen.keys), "float32")  # -1e9 overflows float16.
        if mask is not None:
            # Not minus infinity, which would turn a row of nothing but padding into NaN.
            scores = tf.where(mask[:, None], scores, -1e9)
        weights = tf.nn.softmax(scores)  # (batch, heads, query_len, key_len)
        mixed = tf.matmul(ops.cast(weights, x.dtype), seen.values)
        joined = ops.transpose(mixed, (0, 2, 1, 3))  # (batch, query_len, heads, depth)
        return ops.reshape(self._linear(joined, self.heads.output_dense), ops.shape(x)), weights

    def _into_heads(self, x: Tensor, dense: keras.layers.EinsumDense) -> Tensor:
        batch, length, _ = ops.shape(x)
        split = ops.reshape(self._linear(x, dense), (batch, length, self.num_heads, self.depth))
        return ops.transpose(split, (0, 2, 1, 3))  # (batch, heads, length, depth)

    def _linear(self, x: Tensor, dense: keras.layers.EinsumDense) -> Tensor:
        """All heads' projections side by side are one d_model x d_model matrix."""
        kernel = ops.reshape(ops.cast(dense.kernel, x.dtype), (self.d_model, self.d_model))
        bias = ops.reshape(ops.cast(dense.bias, x.dtype), (self.d_model,))
        return tf.nn.bias_add(tf.matmul(ops.reshape(x, (-1, self.d_model)), kernel), bias)


def check_heads(d_model: int, num_heads: int) -> None:
    if num_heads < 1 or d_model % num_heads:
        fitting = ", ".join(str(n) for n in range(1, 33) if d_model % n == 0)
        raise InputError(
            f"d_model ({d_model}) must be divisible by the number of heads ({num_heads}). "
            f"Change d_model, or use one of these numbers of heads: {fitting}."
        )
