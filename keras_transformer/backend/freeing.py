"""Freeing the memory of variables. Once a graph has used one, TensorFlow never frees it."""

from collections.abc import Iterable

import keras
import tensorflow as tf


def empty(variables: Iterable[keras.Variable]) -> None:
    """For variables that are done with: each is left with no values."""
    for variable in variables:
        nothing = tf.zeros([0], variable.dtype)
        tf.raw_ops.AssignVariableOp(resource=variable.value.handle, value=nothing)
