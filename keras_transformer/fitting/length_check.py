"""Refusing a sentence that is longer than the learned positions, before XLA can overlook it."""

from typing import Any

import keras
import tensorflow as tf

from keras_transformer.backend.keras_private import all_layers
from keras_transformer.backend.packed_rows import segment_positions
from keras_transformer.backend.tables import PositionTable, check_positions


def with_length_check(model: keras.Model, data: Any) -> Any:
    """In a packed row, a sentence's length shows only in the segments, and XLA checks no values."""
    limits = [layer.input_dim for layer in all_layers(model) if isinstance(layer, PositionTable)]
    if not limits or not isinstance(data, tf.data.Dataset):
        return data

    def checked(*batch: Any) -> Any:
        segments = tf.nest.flatten(batch[0])[2:4] if len(batch) > 1 else []
        checks = [check_positions(segment_positions(each), min(limits)) for each in segments]
        with tf.control_dependencies(checks):
            return tf.nest.map_structure(tf.identity, batch if len(batch) > 1 else batch[0])

    return data.map(tf.autograph.experimental.do_not_convert(checked))
