"""The key/value cache: what attention need not compute twice while a sentence is decoded."""

from typing import NamedTuple

import tensorflow as tf
from keras import ops

from keras_transformer.layers.common import Tensor


def append(past: Tensor, new: Tensor, at: Tensor | None) -> Tensor:
    """Put `new` after `past` along axis 2, the axis of tokens.

    With `at=None` the result grows. XLA needs fixed shapes, so there `past` is made at its full
    size, a whole number of times that of `new`, and `new` replaces part number `at`.
    """
    if at is None:
        return ops.concatenate([past, new], axis=2)
    # Not a slice update, which would put an operation that only XLA has into every export.
    rank, size, slots = len(past.shape), ops.shape(new)[2], ops.shape(past)[2]
    here = ops.reshape(ops.arange(slots) // size == at, [1, 1, slots, 1][:rank])
    return tf.where(here, tf.tile(new, [1, 1, slots // size, 1][:rank]), past)


class KeyValues(NamedTuple):
    """Projected keys and values, each (batch, heads, length, depth)."""

    keys: Tensor
    values: Tensor

    def append(self, new: "KeyValues", at: Tensor | None = None) -> "KeyValues":
        return KeyValues(append(self.keys, new.keys, at), append(self.values, new.values, at))
