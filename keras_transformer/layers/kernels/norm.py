"""Layer normalisation (Ba et al., 2016), with a gradient that takes fewer passes."""

from collections.abc import Callable

import keras
import tensorflow as tf

from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.parts import part


def _mean(x: Tensor) -> Tensor:
    return tf.reduce_mean(x, axis=-1, keepdims=True)


@part("norm", "layer")
@serializable
class LayerNorm(keras.layers.LayerNormalization):
    """`keras.layers.LayerNormalization` over the last axis."""

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        def standardise(x: Tensor) -> tuple[Tensor, Callable]:
            centred = x - _mean(x)
            scale = tf.math.rsqrt(_mean(centred * centred) + self.epsilon)
            y = centred * scale
            return y, lambda dy: (dy - _mean(dy) - y * _mean(dy * y)) * scale

        x = tf.cast(inputs, self.variable_dtype)
        # Only in training, because a SavedModel cannot hold a custom gradient.
        y = tf.custom_gradient(standardise)(x) if training else standardise(x)[0]
        return tf.cast(y * self.gamma + self.beta, self.compute_dtype)
