"""The position-wise feed-forward network (paper, section 3.3)."""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.kernels.products import Dense


@serializable
class FeedForward(keras.layers.Layer):
    """FFN(x) = max(0, x W1 + b1) W2 + b2: widen each position, then narrow it (equation 2)."""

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
        self.supports_masking = True  # Tokens do not mix here, so the mask still holds.
        self.d_model = d_model
        self.dff = dff
        dtype = self.dtype_policy.name
        self.widen = Dense(dff, activation, use_bias, dtype=dtype, name="widen")
        self.narrow = Dense(d_model, None, use_bias, dtype=dtype, name="narrow")

    def build(self, input_shape: Shape) -> None:
        self.widen.build((None, self.d_model))
        self.narrow.build((None, self.dff))

    def call(self, x: Tensor) -> Tensor:
        # One row for each token, which a CPU multiplies faster than a batch of sentences.
        hidden = self.widen(ops.reshape(x, (-1, self.d_model)))  # (batch * length, dff)
        return ops.reshape(self.narrow(hidden), ops.shape(x))  # (batch, length, d_model)
