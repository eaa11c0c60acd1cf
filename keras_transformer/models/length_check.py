"""Refusing a sentence that is longer than the learned positions, before XLA can overlook it."""

import functools
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from keras_transformer.keras_private import all_layers
from keras_transformer.layers.common import Tensor
from keras_transformer.layers.positions import PositionTable, check_positions


def checking_lengths(method: Callable) -> Callable:
    """Wraps `fit`, `evaluate` or `predict`.

    In a packed row, a sentence's length shows only in the segments, and XLA checks no values.
    """

    @functools.wraps(method)
    def wrapper(model: keras.Model, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        tables = [layer for layer in all_layers(model) if isinstance(layer, PositionTable)]
        if tables:
            limit = min(table.input_dim for table in tables)
            x = _checked(x, limit, lambda inputs: inputs)
            if (valid := kwargs.get("validation_data")) is not None:
                kwargs["validation_data"] = _checked(valid, limit, lambda batch: batch[0])
        return method(model, x, *args, **kwargs)

    return wrapper


def _checked(data: Any, limit: int, inputs_of: Callable) -> Any:
    """Arrays are checked now, and a dataset as it is read."""

    def checks(inputs: Any) -> list:
        segments = inputs[2:] if isinstance(inputs, tuple | list) else []
        return [check_positions(_longest(each) - 1, limit) for each in segments]

    def check_batch(*batch: Any) -> Any:
        with tf.control_dependencies(checks(batch[0])):
            parts = [tf.identity(each) for each in tf.nest.flatten(batch)]
        return tf.nest.pack_sequence_as(data.element_spec, parts)

    if isinstance(data, tf.data.Dataset):
        return data.map(tf.autograph.experimental.do_not_convert(check_batch))
    if isinstance(data, tuple | list):
        checks(inputs_of(data))
    return data


def _longest(segments: Tensor) -> Tensor:
    counts = tf.math.bincount(tf.cast(segments, tf.int32), minlength=2, axis=-1)
    return tf.reduce_max(counts[:, 1:])
