"""Products of one token's vector with a large matrix, which are most of a language model's step.

TensorFlow gives such a product to one core, and shares out a batch of them. So it is cut in parts.
"""

import math
from functools import partial

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.keras_private import all_layers
from keras_transformer.layers.common import Tensor
from keras_transformer.layers.kernels.products import times, times_keys
from keras_transformer.layers.kernels.shortcuts import Shortcuts

_PARTS = 8  # At most.
_LEAST = 150_000  # Weights in a part. With fewer, waking another core costs more than it saves.


def for_one_row(model: keras.Model) -> Shortcuts:
    denses = (layer for layer in all_layers(model) if type(layer) is keras.layers.Dense)
    products: Shortcuts = {times: row_times, times_keys: _keys_times}
    return {**products, **{dense: partial(_dense, dense) for dense in denses}}


def row_times(row: Tensor, matrix: Tensor) -> Tensor:
    """`row @ matrix`, as the sum of what each run of the matrix's rows gives."""
    if (count := _parts(matrix)) == 1 or row.shape[0] != 1:
        return times(row, matrix)
    runs = tf.reshape(matrix, (count, -1, matrix.shape[1]))
    return tf.reduce_sum(tf.matmul(tf.reshape(row, (count, 1, -1)), runs), axis=0)


def table_times(row: Tensor, embedding: keras.layers.Embedding) -> Tensor:
    """x E^T as (E x^T)^T, which spares transposing the large table."""
    table = ops.cast(embedding.embeddings, row.dtype)
    runs = tf.reshape(table, (_parts(table), -1, table.shape[1]))
    return tf.reshape(tf.matmul(runs, tf.reshape(row, (1, -1, 1))), (1, -1))


def _keys_times(queries: Tensor, keys: Tensor) -> Tensor:
    """Q K^T as (K Q^T)^T, which spares transposing the cache."""
    return tf.linalg.matrix_transpose(tf.matmul(keys, tf.linalg.matrix_transpose(queries)))


def _dense(dense: keras.layers.Dense, row: Tensor) -> Tensor:
    y = row_times(row, ops.cast(dense.kernel, row.dtype))
    return dense.activation(y if dense.bias is None else y + ops.cast(dense.bias, row.dtype))


def _parts(matrix: Tensor) -> int:
    """A power of two that divides the number of rows."""
    rows, columns = matrix.shape
    most = min(_PARTS, max(rows * columns // _LEAST, 1))
    return math.gcd(rows, 2 ** int(math.log2(most)))
