"""`tf.math.top_k` for long rows and a small k, in about a tenth of its time on a CPU."""

import tensorflow as tf

from keras_transformer.layers.common import Tensor

_SHORT = 1024


def top_k(rows: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
    """The k largest of each row, and their indices. Among equals, the first wins.

    TensorFlow passes every element through a heap, but finds a maximum many elements at a time. So
    cut a row into blocks: its k largest lie in the k blocks that have the largest maxima.
    """
    length = rows.shape[1]
    if length is None or length < _SHORT:
        return tf.math.top_k(rows, k)
    width = next((each for each in range(64, 257) if length % each == 0), 128)
    if missing := -length % width:
        rows = tf.concat([rows, tf.fill([tf.shape(rows)[0], missing], float("-inf"))], axis=1)
    count = (length + missing) // width
    blocks = tf.reshape(rows, [-1, count, width])
    kept = tf.minimum(k, count)
    chosen = tf.math.top_k(tf.reduce_max(blocks, axis=2), kept).indices
    chosen = -tf.math.top_k(-chosen, kept).values  # In order, for the sake of ties.
    candidates = tf.gather(blocks, chosen, batch_dims=1)
    values, places = tf.math.top_k(tf.reshape(candidates, [-1, kept * width]), k)
    return values, tf.gather(chosen, places // width, batch_dims=1) * width + places % width
