"""The tables of token vectors and of learned positions, and what happens past a table's end."""

import math
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.layers.common import Tensor
from keras_transformer.layers.parts import find_part, part


def token_table(vocab_size: int | None, d_model: int, **kwargs: Any) -> keras.layers.Layer:
    """An ordinary `Embedding`. With no vocabulary, a layer that lets vectors of d_model through."""
    if vocab_size is not None:
        return keras.layers.Embedding(vocab_size, d_model, _start(d_model), **kwargs)
    vectors = keras.layers.Identity(**kwargs)
    vectors.input_spec = keras.InputSpec(shape=(None, None, d_model))
    return vectors


def position_encoding(
    positions: str | dict | keras.layers.Layer, d_model: int, max_positions: int, **kwargs: Any
) -> keras.layers.Layer:
    """The layer that the setting `positions` stands for."""
    if isinstance(positions, keras.layers.Layer):
        return positions
    if isinstance(positions, dict):  # A layer, as a saved model holds it.
        return keras.layers.deserialize(positions)
    kind = find_part("positions", str(positions), PositionTable)
    if kind is PositionTable:
        return PositionTable(max_positions, d_model, _start(d_model), **kwargs)
    return kind(d_model, **kwargs)


def _start(d_model: int) -> keras.initializers.Initializer:
    """Scaled by sqrt(d_model), a token's vector starts about as large as a sinusoid's."""
    return keras.initializers.RandomNormal(stddev=0.5 * d_model**-0.5)


def _too_long(limit: int) -> str:
    return f"The input is too long: only {limit} positions are learned. Raise max_positions."


def check_positions(positions: Tensor, limit: int) -> Any:
    """Raises at once if it can, and else gives an operation that will."""
    fits = tf.reduce_all(positions < limit)
    if tf.executing_eagerly() and not fits:
        raise InputError(_too_long(limit))
    return tf.Assert(fits, [_too_long(limit)])


@part("positions", "learned")
class PositionTable(keras.layers.Embedding):
    def call(self, positions: Tensor) -> Tensor:
        with tf.control_dependencies([check_positions(positions, self.input_dim)]):
            vectors = super().call(tf.identity(positions))
        # XLA drops that check, and would repeat the last row.
        known = (positions < self.input_dim)[..., None]
        return tf.where(known, vectors, tf.constant(math.nan, vectors.dtype))


def count_positions(x: Tensor, encoding: Any) -> Tensor:
    """0, 1, 2... for each token of `x`, if the encoding has so many. -> (1, length)."""
    length = ops.shape(x)[1]
    if not isinstance(encoding, PositionTable):
        return ops.arange(length)[None, :]
    limit = encoding.input_dim
    if isinstance(length, int) and length > limit:
        raise InputError(_too_long(limit))
    # XLA does check a slice's size, when it compiles, and its error shows the slice's name.
    name = f"The_input_is_too_long.Only_{limit}_positions_are_learned.Raise_max_positions"
    with tf.control_dependencies([check_positions(length - 1, limit)]):
        return tf.slice(tf.range(limit), [0], [length], name)[None, :]
