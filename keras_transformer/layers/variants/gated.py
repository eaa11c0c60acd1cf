"""A gated feed-forward network (Shazeer, 2020).

The paper's, equation 2:    f(x W1 + b1) W2 + b2
Gated:                      (f(x W1 + b1) * (x V + c)) W2 + b2

With activation="silu" it is known as SwiGLU, and with "gelu" as GEGLU.
"""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers import FeedForward
from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.kernels.shortcuts import cached
from keras_transformer.layers.parts import part


@part("feed_forward", "gated")
@serializable
class GatedFeedForward(FeedForward):
    def __init__(self, d_model: int, dff: int, *, activation: str = "relu", **kwargs: Any) -> None:
        super().__init__(d_model, dff, activation=activation, **kwargs)
        self.gated = self.make("gated", keras.layers.Dense, dff)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        self.gated.build((None, self.d_model))

    def call(self, x: Tensor) -> Tensor:
        rows = ops.reshape(x, (-1, self.d_model))
        widen, gated, narrow = map(cached, (self.widen, self.gated, self.narrow))
        hidden = widen(rows) * gated(rows)  # (batch * length, dff)
        return ops.reshape(narrow(hidden), ops.shape(x))
