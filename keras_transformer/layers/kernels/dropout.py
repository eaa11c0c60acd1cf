"""Dropout (paper, section 5.4), with random numbers that are cheap on a CPU."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.layers.common import Tensor, serializable


def _scramble(bits: Tensor) -> Tensor:
    """MurmurHash3's finaliser: flipping one input bit flips about half of the output bits."""
    for shift, multiplier in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        bits = (bits ^ tf.bitwise.right_shift(bits, shift)) * tf.constant(multiplier, tf.uint32)
    return bits ^ tf.bitwise.right_shift(bits, 16)


def check_dropout_rate(rate: float) -> None:
    if not 0 <= rate < 1:
        raise InputError(f"The dropout rate must be at least 0 and below 1, not {rate}.")


@serializable
class Dropout(keras.layers.Layer):
    """Behaves as `keras.layers.Dropout` does.

    Keras draws its mask from a general-purpose generator, which is a large part of a small
    model's training step. Here an element's fate is a hash of its index, the seed and the number
    of calls so far, and XLA folds that arithmetic into the neighbouring operations.
    """

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_dropout_rate(rate)
        self.supports_masking = True
        self.rate = rate
        self.seeds = keras.random.SeedGenerator() if rate else None
        self.built = True

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        if not training or self.seeds is None:
            return x
        seed, calls = tf.unstack(tf.cast(self.seeds.next(), tf.uint32))
        # Replicas share their seeds, and must not share their masks.
        replica = tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, tf.uint32)
        key = _scramble(_scramble(_scramble(seed) + calls) + replica)
        index = tf.reshape(tf.cast(tf.range(tf.size(x)), tf.uint32), tf.shape(x))
        keep = _scramble(index + key) >= tf.constant(int(self.rate * 2**32), tf.uint32)
        return x * (ops.cast(keep, x.dtype) * (1 / (1 - self.rate)))
