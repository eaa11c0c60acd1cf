"""The Conformer block (Gulati et al., 2020): attention for what is far, convolution for the near.

The paper's layer:    attention, feed-forward
Here:                 half a feed-forward, attention, convolution, half a feed-forward, a norm
"""

from typing import Any

import keras
from keras import ops

from keras_transformer.keras_private import keras_mask
from keras_transformer.layers import EncoderLayer
from keras_transformer.layers.common import Shape, Tensor, given, serializable
from keras_transformer.layers.masks import for_each_head
from keras_transformer.layers.positions import Positions
from keras_transformer.layers.variants import ConvolutionModule


@serializable
class ConformerLayer(EncoderLayer):
    """Give it as an encoder's `layer_class`, with `norm_first=True` and `activation="silu"`."""

    def __init__(
        self,
        *,
        d_model: int,
        dff: int,
        dropout_rate: float = 0.1,
        norm_first: bool = False,
        activation: Any = "relu",
        epsilon: float = 1e-5,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            d_model=d_model,
            dff=dff,
            dropout_rate=dropout_rate,
            norm_first=norm_first,
            activation=activation,
            epsilon=epsilon,
            **kwargs,
        )
        dtype, ffn_class = self.dtype_policy.name, type(self.ffn)
        self.first_ffn = ffn_class(
            d_model, dff, activation=activation, dtype=dtype, name="first_ffn"
        )
        self.convolution = ConvolutionModule(d_model, dtype=dtype, name="convolution")
        self.add_first, self.add_convolution = (
            self.add_and_norm_class(dropout_rate, norm_first, epsilon, dtype=dtype, name=name)
            for name in ("add_first", "add_convolution")
        )
        self.norm = keras.layers.LayerNormalization(epsilon=epsilon, dtype=dtype, name="norm")

    def build(self, x_shape: Shape) -> None:
        super().build(x_shape)
        for part in (self.first_ffn, self.add_first, self.convolution, self.add_convolution):
            part.build(x_shape)
        self.norm.build(x_shape)

    def call(  # type: ignore[override]
        self,
        x: Tensor,
        attention_mask: Tensor | None = None,
        training: bool = False,
        return_attention: bool = False,
        positions: Positions | None = None,
    ) -> Tensor:
        """It takes no `cache`: its convolution needs more of the past than keys and values."""
        mask = keras_mask(x) if attention_mask is None else attention_mask

        update = self.first_ffn(self.add_first.before(x))
        x = self.add_first(x, update / 2, training=training)
        update, weights = self.self_attention(
            self.add_self.before(x),
            attention_mask=mask,
            return_attention=True,
            **given(positions=positions),
        )
        x = self.add_self(x, update, training=training)
        # Padding is what nobody looks at.
        real = None if mask is None else ops.any(for_each_head(mask, weights.shape), axis=(1, 2))
        update = self.convolution(self.add_convolution.before(x), real)
        x = self.add_convolution(x, update, training=training)
        update = self.ffn(self.add_ffn.before(x))
        x = self.norm(self.add_ffn(x, update / 2, training=training))
        return (x, weights) if return_attention else x
