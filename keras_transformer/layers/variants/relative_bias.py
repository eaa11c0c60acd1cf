"""A relative position bias (Raffel et al., 2020).

The paper adds sinusoids to the tokens:    score = (x_m + p_m) W^Q . (x_n + p_n) W^K
Here each head learns a number to add:     score = x_m W^Q . x_n W^K + bias[bucket(n - m)]

Near distances have a bucket each, and far ones share. All layers of a stack use one table.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.positions import Score


@serializable
class RelativeBias(keras.layers.Layer):
    """Give it as a stack's `positions`. A decoder's need no buckets to look `ahead`."""

    def __init__(
        self,
        num_heads: int,
        num_buckets: int = 32,
        max_distance: int = 128,
        ahead: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.num_heads, self.num_buckets = num_heads, num_buckets
        self.max_distance, self.ahead = max_distance, ahead

    def build(self, input_shape: Shape) -> None:
        self.table = self.add_weight((self.num_buckets, self.num_heads), "zeros", name="table")

    def call(self, positions: Tensor) -> Tensor:
        """Nothing is added to the tokens."""
        return ops.zeros((1, 1, 1), self.compute_dtype)

    def score(
        self, score: Score, queries: Tensor, keys: Tensor, query_at: Tensor, key_at: Tensor
    ) -> Tensor:
        """Every self-attention of the stack scores through this."""
        most = self.max_distance
        offsets = tf.clip_by_value(key_at[:, None, :] - query_at[:, :, None], -most, most)
        buckets = tf.gather(self.buckets(), offsets + most)  # (batch, query_len, key_len)
        # A lookup, written as a product, since XLA is slow at the gradient of a large gather.
        chosen = tf.one_hot(buckets, self.num_buckets, dtype=queries.dtype)
        bias = tf.einsum("bqkn,nh->bhqk", chosen, ops.cast(self.table, queries.dtype))
        return score(queries, keys) + bias

    def buckets(self) -> np.ndarray:
        """The bucket of each offset from -max_distance to max_distance."""
        offsets = np.arange(-self.max_distance, self.max_distance + 1)
        count = self.num_buckets // 2 if self.ahead else self.num_buckets  # For one direction.
        distances = np.abs(offsets) if self.ahead else np.maximum(-offsets, 0)
        near = count // 2
        share = np.log2(np.maximum(distances, near) / near) / np.log2(self.max_distance / near)
        far = np.minimum(near + (share * (count - near)).astype(int), count - 1)
        buckets = np.where(distances < near, distances, far) + count * (self.ahead & (offsets > 0))
        return buckets.astype("int32")

    def get_config(self) -> dict[str, Any]:
        names = ("num_heads", "num_buckets", "max_distance", "ahead")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
