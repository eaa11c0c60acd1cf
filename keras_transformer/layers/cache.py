"""The key/value cache: what attention need not compute twice while a sentence is decoded."""

from typing import NamedTuple

from keras import ops

from keras_transformer.layers.common import Tensor


def append(past: Tensor, new: Tensor, at: Tensor | None) -> Tensor:
    """Put `new` after `past` along axis 2, the axis of tokens.

    With `at=None` the result grows. XLA needs fixed shapes, so there `past` is made at its full
    size, and `new` is written over it from index `at`.
    """
    if at is None:
        return ops.concatenate([past, new], axis=2)
    return ops.slice_update(past, ops.stack([0, 0, at, 0][: len(past.shape)]), new)


class KeyValues(NamedTuple):
    """Projected keys and values, each (batch, heads, length, depth)."""

    keys: Tensor
    values: Tensor

    def append(self, new: "KeyValues", at: Tensor | None = None) -> "KeyValues":
        return KeyValues(append(self.keys, new.keys, at), append(self.values, new.values, at))
