"""The Conformer's convolution module (Gulati et al., 2020), a sublayer that the paper lacks.

The Conformer has batch normalisation inside it. We have LayerNorm, so that a recording's result
never depends on the others in its batch.
"""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers.common import Shape, Tensor, serializable


@serializable
class ConvolutionModule(keras.layers.Layer):
    """A gate, then a filter along time for each channel alone, then a mix of the channels."""

    def __init__(self, d_model: int, width: int = 7, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.d_model, self.width = d_model, width
        dtype = self.dtype_policy.name
        self.gate = keras.layers.Dense(2 * d_model, "glu", dtype=dtype, name="gate")
        self.norm = keras.layers.LayerNormalization(epsilon=1e-5, dtype=dtype, name="norm")
        self.mix = keras.layers.Dense(d_model, dtype=dtype, name="mix")

    def build(self, x_shape: Shape) -> None:
        self.filters = self.add_weight((self.width, self.d_model), name="filters")
        for layer in (self.gate, self.norm, self.mix):
            layer.build((None, None, self.d_model))

    def call(self, x: Tensor, real: Tensor | None = None) -> Tensor:
        """`real`, (batch, length), is False for padding, which must not reach its neighbours."""
        x, length = self.gate(x), ops.shape(x)[1]
        if real is not None:
            x *= ops.cast(real, x.dtype)[..., None]
        x = ops.pad(x, [(0, 0), ((self.width - 1) // 2, self.width // 2), (0, 0)])
        # A depthwise convolution: each frame becomes a weighted sum of those around it.
        x = sum(x[:, n : n + length] * self.filters[n] for n in range(self.width))
        return self.mix(ops.silu(self.norm(x)))
