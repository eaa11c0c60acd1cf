"""Training against a part of the vocabulary in each step (Jean et al., 2015).

With a large vocabulary and a small model, most of a step goes to logits of tokens that are nowhere
in the batch. So a step scores the batch's own tokens and a uniform sample of the rest. Each of the
sample counts for all that it stands for, which leaves the softmax's sum unbiased.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.layers.common import Tensor
from keras_transformer.layers.kernels.products import times_table
from keras_transformer.layers.kernels.shortcuts import shortcuts


@contextmanager
def sampled_logits(labels: Tensor, vocab_size: int, size: int, step: Tensor) -> Iterator[Tensor]:
    """Inside, tied logits have `size` columns. Gives the labels as numbers of those columns.

    Id 0, the padding, stays in column 0. Any label that finds no room counts as padding.
    """
    flat = tf.concat([[0], tf.reshape(tf.cast(labels, tf.int32), [-1])], axis=0)
    needed = tf.math.unsorted_segment_sum(tf.ones_like(flat), flat, vocab_size) > 0
    luck = tf.random.stateless_uniform([vocab_size], tf.stack([tf.cast(step, tf.int32), 0]))
    ids = tf.sort(tf.math.top_k(tf.where(needed, 2.0, luck), size).indices)
    count = ops.sum(ops.cast(needed, "float32"))
    weight = (vocab_size - count) / ops.maximum(size - count, 1)
    offsets = tf.where(tf.gather(needed, ids), 0.0, ops.log(weight))

    def times_sample(rows: Tensor, embedding: keras.layers.Embedding) -> Tensor:
        table = ops.cast(tf.gather(embedding.embeddings, ids), rows.dtype)
        return tf.matmul(rows, table, transpose_b=True) + ops.cast(offsets, rows.dtype)

    columns = tf.math.unsorted_segment_sum(tf.range(size), ids, vocab_size)
    with shortcuts({times_table: times_sample}):
        yield tf.gather(columns, labels)
