"""Other ways for attention to score a query against a key."""

import tensorflow as tf
from keras import ops

from keras_transformer.layers import MultiHeadAttention
from keras_transformer.layers.attention import linear, swap_axes
from keras_transformer.layers.common import Shape, Tensor


class CosineAttention(MultiHeadAttention):
    """The cosine of the angle between q and k, which is always between -1 and 1."""

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        queries, keys = (tf.math.l2_normalize(x, axis=-1) for x in (queries, keys))
        return tf.matmul(queries, keys, transpose_b=True)


class AdditiveAttention(MultiHeadAttention):
    """v . tanh(q + k), with a learned v for each head (Bahdanau et al., 2015)."""

    def build(self, x_shape: Shape) -> None:
        super().build(x_shape)
        self.vector = self.add_weight(shape=(self.num_heads, self.depth), name="vector")

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        # (batch, heads, query_len, key_len, depth): depth times the size of the scores themselves.
        hidden = ops.tanh(queries[:, :, :, None] + keys[:, :, None])
        return ops.sum(hidden * self.vector[:, None, None], axis=-1)


class OneProjectionAttention(MultiHeadAttention):
    """Keys and values are made by the queries' projection. Their own weights lie idle."""

    def project(self, context: Tensor) -> tuple[Tensor, Tensor]:
        projected = swap_axes(linear(context, self.heads.query_dense))
        return projected, projected
