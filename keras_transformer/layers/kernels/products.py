"""Products of one token's vector with a large matrix, which are most of a language model's step.

TensorFlow gives such a product to one core, and shares out a batch of them. So it is cut in parts.
"""

import math

import keras
import tensorflow as tf

from keras_transformer.layers.common import Tensor

_PARTS = 8  # At most.
_LEAST = 150_000  # Weights in a part. With fewer, waking another core costs more than it saves.


def matmul(rows: Tensor, matrix: Tensor, transpose_b: bool = False) -> Tensor:
    """`tf.matmul` of two matrices. It differs only in speed, and only if `rows` is one row."""
    if rows.shape[0] != 1 or (count := _parts(matrix)) == 1:
        return tf.matmul(rows, matrix, transpose_b=transpose_b)
    parts = tf.reshape(matrix, (count, -1, matrix.shape[1]))
    if transpose_b:  # x M^T is (M x^T)^T, and each part gives some of its columns.
        return tf.reshape(tf.matmul(parts, tf.reshape(rows, (1, -1, 1))), (1, -1))
    return tf.reduce_sum(tf.matmul(tf.reshape(rows, (count, 1, -1)), parts), axis=0)


class Dense(keras.layers.Dense):
    """`keras.layers.Dense` on (rows, inputs), with that product."""

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if tuple(inputs.shape[:-1]) != (1,):
            return super().call(inputs)
        y = matmul(inputs, keras.ops.cast(self.kernel, inputs.dtype))
        return self.activation(y if self.bias is None else y + self.bias)


def _parts(matrix: Tensor) -> int:
    """A power of two that divides the number of rows."""
    rows, columns = matrix.shape
    most = min(_PARTS, max(rows * columns // _LEAST, 1))
    return math.gcd(rows, 2 ** int(math.log2(most)))
