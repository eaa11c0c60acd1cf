"""A gated feed-forward network (Shazeer, 2020).

The paper's, equation 2:    f(x W1 + b1) W2 + b2
Gated:                      (f(x W1 + b1) * (x V + c)) W2 + b2

With activation="silu" it is known as SwiGLU, and with "gelu" as GEGLU.
"""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.kernels.products import Dense


@serializable
class GatedFeedForward(keras.layers.Layer):
    def __init__(
        self,
        d_model: int,
        dff: int,
        *,
        activation: str = "relu",
        use_bias: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.d_model = d_model
        self.dff = dff
        dtype = self.dtype_policy.name
        self.widen = Dense(dff, activation, use_bias, dtype=dtype, name="widen")
        self.narrow = Dense(d_model, None, use_bias, dtype=dtype, name="narrow")
        self.gated = Dense(dff, None, use_bias, dtype=dtype, name="gated")

    def build(self, input_shape: Shape) -> None:
        self.widen.build((None, self.d_model))
        self.narrow.build((None, self.dff))
        self.gated.build((None, self.d_model))

    def call(self, x: Tensor) -> Tensor:
        rows = ops.reshape(x, (-1, self.d_model))
        hidden = self.widen(rows) * self.gated(rows)  # (batch * length, dff)
        return ops.reshape(self.narrow(hidden), ops.shape(x))
