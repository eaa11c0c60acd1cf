"""The Conformer block (Gulati et al., 2020): attention for what is far, convolution for the near.

The paper's layer:    attention, feed-forward
Here:                 half a feed-forward, attention, convolution, half a feed-forward, a norm

The Conformer has batch normalisation inside its convolution module. We have LayerNorm, so that a
recording's result never depends on the others in its batch.
"""

from typing import Any

import keras
from keras import ops

from keras_transformer.keras_private import keras_mask
from keras_transformer.layers import EncoderLayer
from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.kernels.norm import LayerNorm
from keras_transformer.layers.parts import Composite


@serializable
class ConvolutionModule(Composite):
    """A gate, then a filter along time for each channel alone, then a mix of the channels."""

    suits_cache = False  # Tokens meet outside attention.

    def __init__(self, d_model: int, width: int = 7, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.d_model, self.width = d_model, width
        self.gate = self.make("gate", keras.layers.Dense, 2 * d_model, "glu")
        self.norm = self.make("norm", LayerNorm, epsilon=1e-5)
        self.mix = self.make("mix", keras.layers.Dense, d_model)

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


@serializable
class ConformerLayer(EncoderLayer):
    """Give it as an encoder's `layer_class`, with `norm_first=True` and `activation="silu"`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        d_model, dff, like = self.ffn.d_model, self.ffn.dff, self.add_ffn
        activation = self.ffn.widen.activation
        self.first_ffn = self.make("first_ffn", type(self.ffn), d_model, dff, activation=activation)
        self.convolution = self.make("convolution", ConvolutionModule, d_model)
        self.add_first, self.add_convolution = (
            self.make(name, type(like), like.dropout.rate, like.norm_first, like.norm.epsilon)
            for name in ("add_first", "add_convolution")
        )
        self.norm = self.make("norm", LayerNorm, epsilon=like.norm.epsilon)

    def build(self, x_shape: Shape) -> None:
        super().build(x_shape)
        for part in (self.first_ffn, self.add_first, self.convolution, self.add_convolution):
            part.build(x_shape)
        self.norm.build(x_shape)

    def call(
        self,
        x: Tensor,
        attention_mask: Tensor | None = None,
        training: bool = False,
        return_attention: bool = False,
    ) -> Tensor:
        mask = keras_mask(x) if attention_mask is None else attention_mask
        real = None if mask is None else ops.any(mask, axis=1)

        update = self.first_ffn(self.add_first.before(x))
        x = self.add_first(x, update / 2, training=training)
        update, weights = self.self_attention(
            self.add_self.before(x), attention_mask=mask, return_attention=True
        )
        x = self.add_self(x, update, training=training)
        update = self.convolution(self.add_convolution.before(x), real)
        x = self.add_convolution(x, update, training=training)
        update = self.ffn(self.add_ffn.before(x))
        x = self.norm(self.add_ffn(x, update / 2, training=training))
        return (x, weights) if return_attention else x
