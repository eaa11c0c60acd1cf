"""Rotary positions (Su et al., 2021).

The paper adds sinusoids to the tokens:      score = (x_m + p_m) W^Q . (x_n + p_n) W^K
Here their angles turn queries and keys:     score = turn(x_m W^Q, m) . turn(x_n W^K, n)

The angle between the two then depends on m - n alone, so attention sees distances, not places.
"""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.layers.common import Tensor, serializable


@serializable
class RotaryPositions(keras.layers.Layer):
    """`frequencies` has the angle for one position in each of a head's planes, if not the usual."""

    def __init__(
        self, d_model: int, frequencies: Sequence[float] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.d_model = d_model
        self.frequencies = None if frequencies is None else tuple(frequencies)

    def call(self, positions: Tensor) -> Tensor:
        """Nothing is added to the tokens."""
        return ops.zeros((1, 1, 1), self.compute_dtype)

    def rotate(self, x: Tensor, positions: Tensor) -> Tensor:
        """Every self-attention of the stack passes its queries and its keys through this."""
        return turn(x, positions, self.frequencies)


def turn(x: Tensor, positions: Tensor, frequencies: Sequence[float] | None = None) -> Tensor:
    """Columns 2i and 2i + 1 are a point in a plane. Turn it by position / 10000^(2i / depth)."""
    depth = x.shape[-1]  # x is (batch, heads, length, depth), and positions (batch, length).
    if depth % 2:
        raise InputError(f"Rotary positions need heads of an even width, not {depth}. Change it.")
    of_planes = 10000 ** (-np.arange(0, depth, 2) / depth) if frequencies is None else frequencies
    of_columns = np.repeat(of_planes, 2).astype("float32")
    angles = ops.cast(positions, "float32")[:, None, :, None] * of_columns
    cos, sin = (ops.cast(wave(angles), x.dtype) for wave in (ops.cos, ops.sin))
    quarter_turn = np.kron(np.eye(depth // 2), [[0, 1], [-1, 0]])  # (a, b) -> (-b, a)
    return x * cos + tf.matmul(x, tf.constant(quarter_turn, x.dtype)) * sin
