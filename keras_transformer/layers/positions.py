"""Telling a token its place (paper, section 3.5)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.masks import segment_mask

Score = Callable[[Tensor, Tensor], Tensor]  # Queries and keys -> (batch, heads, query_len, key_len)


@serializable
class SinusoidalPositions(keras.layers.Layer):
    """PE(pos, 2i) = sin(pos / 10000^(2i / d_model)), and PE(pos, 2i + 1) is the cosine."""

    def __init__(self, d_model: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.d_model = d_model

    def call(self, positions: Tensor) -> Tensor:
        column = np.arange(self.d_model)
        frequencies = (10000 ** (-2 * (column // 2) / self.d_model)).astype("float32")
        angles = ops.cast(positions, "float32")[..., None] * frequencies  # (..., d_model)
        waves = ops.where(column % 2 == 0, ops.sin(angles), ops.cos(angles))
        return ops.cast(waves, self.compute_dtype)


class LearnedPositions(keras.layers.Embedding):
    """A learned vector for each position (Table 3, row E). A position past the last is an error."""

    def call(self, positions: Tensor) -> Tensor:
        with tf.control_dependencies([check_positions(positions, self.input_dim)]):
            vectors = super().call(tf.identity(positions))
        # XLA drops that check, and would repeat the last row.
        known = (positions < self.input_dim)[..., None]
        return tf.where(known, vectors, tf.constant(math.nan, vectors.dtype))


def count_positions(x: Tensor, encoding: keras.layers.Layer) -> Tensor:
    """0, 1, 2... for each token of `x`, if the encoding has so many. -> (1, length)."""
    length = ops.shape(x)[1]
    if not isinstance(encoding, LearnedPositions):
        return ops.arange(length)[None, :]
    limit = encoding.input_dim
    if isinstance(length, int) and length > limit:
        raise InputError(_too_long(limit))
    # XLA does check a slice's size, when it compiles, and its error shows the slice's name.
    name = f"The_input_is_too_long.Only_{limit}_positions_are_learned.Raise_max_positions"
    with tf.control_dependencies([check_positions(length - 1, limit)]):
        return tf.slice(tf.range(limit), [0], [length], name)[None, :]


def segment_positions(segments: Tensor) -> Tensor:
    """Count from 0 again in each sentence of a row: [1, 1, 1, 2, 2, 0] -> [0, 1, 2, 0, 1, 0].

    All padding is at 0, so that however much there is, it needs no further learned positions.
    """
    place = ops.arange(ops.shape(segments)[1])
    before = segment_mask(segments, segments) & (place[:, None] > place)
    return ops.where(segments > 0, ops.sum(ops.cast(before, "int32"), axis=-1), 0)


def check_positions(positions: Tensor, limit: int) -> Any:
    """Raises at once if it can, and else gives an operation that will."""
    fits = tf.reduce_all(positions < limit)
    if tf.executing_eagerly() and not fits:
        raise InputError(_too_long(limit))
    return tf.Assert(fits, [_too_long(limit)])


def _too_long(limit: int) -> str:
    return f"The input is too long: only {limit} positions are learned. Raise max_positions."


# The paper's encodings are only added to the tokens. The rest of this file is for later ones.


def acts_in_attention(encoding: keras.layers.Layer) -> bool:
    """Such an encoding has a `rotate` method, as the rotary one does, or a `score`, as T5's."""
    return hasattr(encoding, "rotate") or hasattr(encoding, "score")


@dataclass(frozen=True, eq=False)
class Positions:
    """What a stack with such an encoding passes to each of its self-attentions."""

    encoding: Any
    query_at: Tensor  # (batch or 1, query_len)
    key_at: Tensor  # The same, but with a cache the earlier tokens' come first.

    def rotate(self, x: Tensor) -> Tensor:
        """The new tokens' queries, or their keys. A cache keeps its keys rotated."""
        return self.encoding.rotate(x, self.query_at) if hasattr(self.encoding, "rotate") else x

    def score(self, score: Score, queries: Tensor, keys: Tensor) -> Tensor:
        """`score(queries, keys)`, as the encoding changes it."""
        if not hasattr(self.encoding, "score"):
            return score(queries, keys)
        return self.encoding.score(score, queries, keys, self.query_at, self.key_at)
