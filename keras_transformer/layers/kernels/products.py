"""Matrix products, in the two cases where decoding finds TensorFlow's own slow on a CPU.

One row times a large matrix is given to one core, whereas a batch of products is shared out. So
the matrix is cut in parts.

With a width such as 512 or 2,048, a matrix's rows all compete for the same sets of the CPU's cache,
which can halve the speed. So it gets a few columns of zeros.
"""

import math

import keras
import tensorflow as tf

from keras_transformer.layers.common import Tensor

_PARTS = 8  # At most.
_LEAST = 150_000  # Weights in a part. With fewer, waking another core costs more than it saves.
_ALIASED = 512  # Widths that are a multiple of this.
_FEWEST, _MOST = 24, 1000  # Rows. Fewer do not repay the copy, and for more TensorFlow makes one.


def matmul(rows: Tensor, matrix: Tensor, transpose_b: bool = False) -> Tensor:
    """`tf.matmul` of two matrices. It differs only in speed."""
    if rows.shape[0] == 1 and (count := _parts(matrix)) > 1:
        return _in_parts(rows, matrix, count, transpose_b)
    if rows.shape[0] is None and matrix.shape[1] % _ALIASED == 0 and not transpose_b:
        return _padded(rows, matrix)
    return tf.matmul(rows, matrix, transpose_b=transpose_b)


class Dense(keras.layers.Dense):
    """`keras.layers.Dense` on (rows, inputs), with that product."""

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if len(inputs.shape) != 2:
            return super().call(inputs)
        y = matmul(inputs, keras.ops.cast(self.kernel, inputs.dtype))
        return self.activation(y if self.bias is None else tf.nn.bias_add(y, self.bias))


def _parts(matrix: Tensor) -> int:
    """A power of two that divides the number of rows."""
    rows, columns = matrix.shape
    most = min(_PARTS, max(rows * columns // _LEAST, 1))
    return math.gcd(rows, 2 ** int(math.log2(most)))


def _in_parts(row: Tensor, matrix: Tensor, count: int, transpose_b: bool) -> Tensor:
    parts = tf.reshape(matrix, (count, -1, matrix.shape[1]))
    if transpose_b:  # x M^T is (M x^T)^T, and each part gives some of its columns.
        return tf.reshape(tf.matmul(parts, tf.reshape(row, (1, -1, 1))), (1, -1))
    return tf.reduce_sum(tf.matmul(tf.reshape(row, (count, 1, -1)), parts), axis=0)


def _padded(rows: Tensor, matrix: Tensor) -> Tensor:
    """For a graph that takes any number of rows. Padding by nothing costs nothing."""
    count, width = tf.shape(rows)[0], matrix.shape[1]
    extra = tf.where((count >= _FEWEST) & (count <= _MOST), 16, 0)
    wider = tf.matmul(rows, tf.pad(matrix, [[0, 0], [0, extra]]))
    return tf.ensure_shape(wider[:, :width], (None, width))
