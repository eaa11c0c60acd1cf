"""Figure 1's "Add & Norm" (paper, sections 3.1 and 5.4)."""

from typing import Any

import keras

from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.kernels.dropout import Dropout
from keras_transformer.layers.parts import part_class


@serializable
class AddAndNorm(keras.layers.Layer):
    """The residual connection around a sublayer: `add(x, sublayer(add.before(x)))`.

    The paper's is LayerNorm(x + Sublayer(x)). With `norm_first` it is x + Sublayer(LayerNorm(x)):
    gradients then pass straight down the stack, which bears a higher learning rate.
    """

    def __init__(
        self,
        dropout_rate: float,
        norm_first: bool = False,
        epsilon: float = 1e-5,
        norm: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.norm_first = norm_first
        norm_class = keras.layers.LayerNormalization if norm is None else part_class("norm", norm)
        self.dropout = Dropout(dropout_rate, dtype=self.dtype_policy.name, name="dropout")
        self.norm = norm_class(epsilon=epsilon, dtype=self.dtype_policy.name, name="norm")

    def build(self, x_shape: Shape) -> None:
        self.norm.build(x_shape)

    def before(self, x: Tensor) -> Tensor:
        """What the sublayer reads. In the paper, that is x itself."""
        return self.norm(x) if self.norm_first else x

    def call(self, x: Tensor, update: Tensor, training: bool = False) -> Tensor:
        x = x + self.dropout(update, training=training)
        return x if self.norm_first else self.norm(x)
