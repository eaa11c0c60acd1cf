"""Figure 1's "Add & Norm" (paper, sections 3.1 and 5.4)."""

from typing import Any

import keras

from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.dropout import Dropout
from keras_transformer.layers.norm import LayerNorm


@serializable
class AddAndNorm(keras.layers.Layer):
    """The residual connection around a sublayer: `add(x, sublayer(add.before(x)))`.

    Post-norm, the paper's, is LayerNorm(x + Sublayer(x)). Pre-norm (`norm_first`) is
    x + Sublayer(LayerNorm(x)): gradients pass straight down the stack, so it bears a higher rate.
    """

    def __init__(
        self, dropout_rate: float, norm_first: bool = False, epsilon: float = 1e-5, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.norm_first = norm_first
        self.dropout = Dropout(dropout_rate, dtype=self.dtype_policy.name, name="dropout")
        self.norm = LayerNorm(epsilon=epsilon, dtype=self.dtype_policy.name, name="norm")

    def build(self, x_shape: Shape) -> None:
        self.norm.build(x_shape)

    def before(self, x: Tensor) -> Tensor:
        """What the sublayer reads."""
        return self.norm(x) if self.norm_first else x

    def call(self, x: Tensor, update: Tensor, training: bool = False) -> Tensor:
        x = x + self.dropout(update, training=training)
        return x if self.norm_first else self.norm(x)
