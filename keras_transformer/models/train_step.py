"""The pieces of `SequenceModel`'s train step: padding, R-Drop, sampled softmax, micro-batches."""

import math
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.keras_private import all_layers, set_keras_mask
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.positions import LearnedPositions, check_positions


def is_real(labels: Tensor, pad_id: int | None) -> Tensor:
    """Which labels are not padding."""
    return ops.ones_like(labels, "bool") if pad_id is None else ops.not_equal(labels, pad_id)


class SkipsPadding:
    """A base for a loss or a metric, by which it learns the id that its model pads with."""

    pad_id: int | None

    def skip(self, pad_id: int | None) -> None:
        """None leaves the choice to the model. Without a model, it is 0."""
        self.pad_id, self._is_chosen = pad_id or 0, pad_id is not None

    def follow_model(self, pad_id: int | None) -> None:
        """A model's `compile` calls this, with None if it has no padding."""
        if not self._is_chosen:
            self.pad_id = pad_id


@serializable
class FunctionMetric(keras.metrics.MeanMetricWrapper):
    """Keras weighs a metric by the logits' mask, so it needs a value for each token.

    A function that gives one for the whole batch, like the tutorial's `masked_accuracy`, has
    skipped the padding itself. Here that value counts for each real token.
    """

    def __init__(self, fn: Callable, name: str | None = None, dtype: str | None = None) -> None:
        def for_each_token(labels: Tensor, logits: Tensor) -> Tensor:
            value = fn(labels, logits)
            return value if len(value.shape) else ops.broadcast_to(value, ops.shape(logits)[:2])

        super().__init__(for_each_token, name=name or fn.__name__, dtype=dtype)
        self.fn = fn

    def get_config(self) -> dict[str, Any]:
        function = keras.saving.serialize_keras_object(self.fn)
        return {"fn": function, "name": self.name, "dtype": self.dtype}


# R-Drop (Liang et al., 2021) asks two passes, with different dropout, to agree.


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


def sampled_logits(
    x: Tensor,
    labels: Tensor,
    embedding: keras.layers.Embedding,
    size: int,
    step: Tensor,
    pad_id: int | None,
) -> tuple[Tensor, Tensor]:
    """Tied logits with only `size` columns, and the labels as numbers of those (Jean et al., 2015).

    With a large vocabulary and a small model, most of a step goes to logits of tokens that are
    nowhere in the batch. So the columns are the batch's own tokens and a uniform sample of the
    rest. Each of the sample counts for all that it stands for, so the softmax's sum is unbiased.

    Id 0, which may be the padding, stays in column 0. Any label that finds no room is masked.
    """
    vocab_size, labels = embedding.input_dim, tf.cast(labels, tf.int32)
    size = min(size, vocab_size)
    flat = tf.concat([[0], tf.reshape(labels, [-1])], axis=0)
    needed = tf.math.unsorted_segment_sum(tf.ones_like(flat), flat, vocab_size) > 0
    luck = tf.random.stateless_uniform([vocab_size], tf.stack([tf.cast(step, tf.int32), 0]))
    ids = tf.sort(tf.math.top_k(tf.where(needed, 2.0, luck), size).indices)
    count = ops.sum(ops.cast(needed, "float32"))
    weight = (vocab_size - count) / ops.maximum(size - count, 1)
    offsets = tf.where(tf.gather(needed, ids), 0.0, ops.log(weight))

    table = ops.cast(tf.gather(embedding.embeddings, ids), x.dtype)
    logits = tf.matmul(tf.reshape(x, (-1, x.shape[-1])), table, transpose_b=True)
    logits += ops.cast(offsets, x.dtype)
    logits = ops.cast(tf.reshape(logits, (*ops.shape(x)[:-1], size)), "float32")
    columns = tf.gather(tf.math.unsorted_segment_sum(tf.range(size), ids, vocab_size), labels)
    set_keras_mask(logits, is_real(labels, pad_id) & ((columns > 0) | (labels == 0)))
    return logits, columns


def micro_batches(batch: tuple, count: int, pad_id: int | None) -> tuple[tuple, Tensor]:
    """Cut a batch into pieces of at most 1 / count of its rows. Also gives how many there are.

    Each tensor goes from (rows, ...) to (pieces, height, ...). Rows of padding fill the last piece.
    Where there is no padding, the pieces are as high as they can be while they divide the rows.
    """
    inputs, labels, weights = batch
    rows = tf.shape(labels)[0]
    height = (rows - 1) // count + 1
    if pad_id is None:
        heights = tf.range(1, height + 1)
        height = tf.reduce_max(tf.where(rows % heights == 0, heights, 1))
    pieces = (rows - 1) // height + 1

    def cut(x: Tensor, filler: int | None) -> Tensor:
        missing = [[0, pieces * height - rows]] + [[0, 0]] * (x.ndim - 1)
        x = tf.pad(x, missing, constant_values=filler or 0)
        return tf.reshape(x, [pieces, height, *ops.shape(x)[1:]])

    # Two tensors of ids may be followed by their segments.
    parts = zip(tf.nest.flatten(inputs), (pad_id, pad_id, 0, 0), strict=False)
    inputs = tf.nest.pack_sequence_as(inputs, [cut(x, filler) for x, filler in parts])
    return (inputs, cut(labels, pad_id), None if weights is None else cut(weights, 0)), pieces


def check_lengths(model: keras.Model, data: Any, has_labels: bool = False) -> Any:
    """Refuse a sentence that is longer than the learned positions, before XLA can overlook it.

    In a packed row, a sentence's length shows only in the segments, and XLA checks no values.
    Arrays are checked now, and the dataset that is returned is checked as it is read.
    """
    limits = [x.input_dim for x in all_layers(model) if isinstance(x, LearnedPositions)]

    def checks(inputs: Any) -> list:
        segments = inputs[2:] if isinstance(inputs, tuple | list) else []
        return [check_positions(_longest(each) - 1, min(limits)) for each in segments]

    def check_batch(*batch: Any) -> Any:
        with tf.control_dependencies(checks(batch[0])):
            parts = [tf.identity(each) for each in tf.nest.flatten(batch)]
        return tf.nest.pack_sequence_as(data.element_spec, parts)

    if limits and isinstance(data, tf.data.Dataset):
        return data.map(tf.autograph.experimental.do_not_convert(check_batch))
    if limits and isinstance(data, tuple | list):
        checks(data[0] if has_labels else data)
    return data


def _longest(segments: Tensor) -> Tensor:
    counts = tf.math.bincount(tf.cast(segments, tf.int32), minlength=2, axis=-1)
    return tf.reduce_max(counts[:, 1:])
