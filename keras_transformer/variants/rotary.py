"""Rotary positions (Su et al., 2021).

The paper adds sinusoids to the tokens:      score = (x_m + p_m) W^Q . (x_n + p_n) W^K
Here their angles turn queries and keys:     score = turn(x_m W^Q, m) . turn(x_n W^K, n)

The angle between the two then depends on m - n alone, so attention sees distances, not places.
"""

import numpy as np
import tensorflow as tf
from keras import ops

from keras_transformer.backend.common import Tensor, serializable
from keras_transformer.backend.parts import part
from keras_transformer.backend.positions import Score
from keras_transformer.errors import InputError
from keras_transformer.layers import SinusoidalPositions


@part("positions", "rotary")
@serializable
class RotaryPositions(SinusoidalPositions):
    def call(self, positions: Tensor) -> Tensor:
        """Nothing is added to the tokens."""
        return ops.zeros((1, 1, 1), self.compute_dtype)

    def score(
        self, score: Score, queries: Tensor, keys: Tensor, query_at: Tensor, key_at: Tensor
    ) -> Tensor:
        """Every self-attention of the stack scores through this."""
        return score(turn(queries, query_at), turn(keys, key_at))


def turn(x: Tensor, positions: Tensor) -> Tensor:
    """Columns 2i and 2i + 1 are a point in a plane. Turn it by position / 10000^(2i / depth)."""
    depth = x.shape[-1]  # x is (batch, heads, length, depth), and positions (batch, length).
    if depth % 2:
        raise InputError(f"Rotary positions need heads of an even width, not {depth}. Change it.")
    column = np.arange(depth)
    frequencies = (10000 ** (-2 * (column // 2) / depth)).astype("float32")
    angles = ops.cast(positions, "float32")[:, None, :, None] * frequencies
    cos, sin = (ops.cast(wave(angles), x.dtype) for wave in (ops.cos, ops.sin))
    quarter_turned = tf.reshape(tf.stack([-x[..., 1::2], x[..., ::2]], axis=-1), ops.shape(x))
    return x * cos + quarter_turned * sin
