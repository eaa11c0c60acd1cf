"""Gradients as a `GradientTape` gives them, but in bfloat16 throughout where a CPU has it.

A kernel's gradient is x^T dy. XLA's bfloat16 product for CPUs cannot transpose its left side, so it
would compute this third of a step's products in float32, at half the speed.
"""

import math
from collections.abc import Callable, Sequence

import keras
import tensorflow as tf

from keras_transformer.layers.common import Tensor

_PRODUCT = "KerasTransformerMatMul"


def gradients(loss: Callable[[], Tensor], model: keras.Model) -> Sequence[Tensor | None]:
    """Of `loss()`, for each of the model's trainable weights."""
    on_one_cpu = len(tf.config.list_logical_devices()) == 1 and not tf.distribute.has_strategy()
    if model.compute_dtype == "bfloat16" and on_one_cpu and not tf.executing_eagerly():
        with tf.compat.v1.get_default_graph().gradient_override_map({"MatMul": _PRODUCT}):
            value = loss()
        return tf.gradients(value, [weight.value for weight in model.trainable_weights])
    with tf.GradientTape() as tape:
        value = loss()
    return tape.gradient(value, model.trainable_weights)


@tf.RegisterGradient(_PRODUCT)
def _of_product(op: tf.Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
    (x, kernel), flip_x, flip = op.inputs, op.get_attr("transpose_a"), op.get_attr("transpose_b")
    dx = tf.matmul(dy, kernel, transpose_b=not flip)
    if flip_x:
        x, dx = tf.transpose(x), tf.transpose(dx)
    left, right = (dy, x) if flip else (x, dy)
    if (left.shape[1] or 0) > 2 * (right.shape[1] or math.inf):  # Transpose the smaller.
        return dx, _transposed(tf.matmul(_transposed(right), left))
    return dx, tf.matmul(_transposed(left), right)


def _transposed(x: Tensor) -> Tensor:
    """By way of three axes, since XLA would fold a plain transpose back into the product."""
    rows, columns = keras.ops.shape(x)
    if not isinstance(columns, int) or columns % 2:
        return tf.transpose(x)
    halves = tf.transpose(tf.reshape(x, [rows, 2, columns // 2]), (1, 2, 0))
    return tf.reshape(halves, [columns, rows])
