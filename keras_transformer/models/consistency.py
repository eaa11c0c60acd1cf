"""A loss that asks two passes, with different dropout, to agree (R-Drop: Liang et al., 2021)."""

import math

import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.layers.common import Tensor


def check_consistency(weight: float) -> None:
    if not 0 <= weight < math.inf:
        raise InputError(f"The consistency must be 0 or more, not {weight}. Try 0.6.")


def twice(batch: tuple) -> tuple:
    """The batch, and below it the same rows again. Dropout treats each row differently."""
    return tf.nest.map_structure(lambda x: None if x is None else tf.concat([x, x], 0), batch)


def disagreement(logits: Tensor, real: Tensor) -> Tensor:
    """KL(p, q) + KL(q, p) between the two halves of the rows, as a mean over `real` tokens."""
    one, other = tf.split(logits, 2)
    # The sum of (p - q)(log p - log q). Logits do for the logarithms, since p - q sums to zero.
    each = ops.sum((tf.nn.softmax(one) - tf.nn.softmax(other)) * (one - other), axis=-1)
    real = ops.cast(tf.split(real, 2)[0], each.dtype)
    return ops.sum(each * real) / ops.maximum(ops.sum(real), 1)
