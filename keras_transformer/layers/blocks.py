"""The two grey boxes of the paper's Figure 1 (section 3.1)."""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers.attention import MultiHeadAttention
from keras_transformer.layers.cache import KeyValues
from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.feed_forward import FeedForward
from keras_transformer.layers.masks import causal_mask, keras_mask
from keras_transformer.layers.residual import AddAndNorm


class Block(keras.layers.Layer):
    """Self-attention and a feed-forward network: the parts that both kinds of layer have.

    To try another kind of part, subclass a layer and set one of the three classes below.
    """

    attention_class = MultiHeadAttention
    feed_forward_class = FeedForward
    add_and_norm_class = AddAndNorm
    has_cross_attention = False

    def __init__(
        self,
        *,
        d_model: int,
        num_heads: int,
        dff: int,
        dropout_rate: float = 0.1,
        norm_first: bool = False,
        activation: str = "relu",
        epsilon: float = 1e-5,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        dtype = self.dtype_policy.name

        def attention(name: str) -> MultiHeadAttention:
            return self.attention_class(d_model, num_heads, dtype=dtype, name=name)

        def add(name: str) -> AddAndNorm:
            return self.add_and_norm_class(
                dropout_rate, norm_first, epsilon, dtype=dtype, name=name
            )

        self.self_attention, self.add_self = attention("self_attention"), add("add_self")
        if self.has_cross_attention:
            self.cross_attention, self.add_cross = attention("cross_attention"), add("add_cross")
        self.ffn = self.feed_forward_class(
            d_model, dff, activation=activation, dtype=dtype, name="ffn"
        )
        self.add_ffn = add("add_ffn")

    def build(self, x_shape: Shape) -> None:
        parts: list[keras.layers.Layer] = [
            self.self_attention,
            self.add_self,
            self.ffn,
            self.add_ffn,
        ]
        if self.has_cross_attention:
            parts += [self.cross_attention, self.add_cross]
        for part in parts:
            part.build(x_shape)


@serializable
class EncoderLayer(Block):
    """Each source token looks at the whole source, then is worked on alone."""

    def call(
        self,
        x: Tensor,
        attention_mask: Tensor | None = None,
        training: bool = False,
        return_attention: bool = False,
    ) -> Tensor:
        mask = keras_mask(x) if attention_mask is None else attention_mask
        update, weights = self.self_attention(
            self.add_self.before(x), attention_mask=mask, return_attention=True
        )
        x = self.add_self(x, update, training=training)
        x = self.add_ffn(x, self.ffn(self.add_ffn.before(x)), training=training)
        return (x, weights) if return_attention else x


@serializable
class DecoderLayer(Block):
    """Each target token looks at the target so far, then at the source, then is worked on alone."""

    has_cross_attention = True

    def call(
        self,
        x: Tensor,
        context: Tensor,
        self_mask: Tensor | None = None,
        cross_mask: Tensor | None = None,
        training: bool = False,
        return_attention: bool = False,
    ) -> Tensor:
        """Without masks, `x` is masked causally, and any Keras masks hide the padding."""
        if self_mask is None:
            self_mask = causal_mask(ops.shape(x)[1])
            if (padding := keras_mask(x)) is not None:
                self_mask &= padding
        if cross_mask is None:
            cross_mask = keras_mask(context)
        source = self.cross_attention.project(context)
        x, _, weights = self.forward(x, source, self_mask, cross_mask, training=training)
        return (x, weights) if return_attention else x

    def forward(
        self,
        x: Tensor,
        source: KeyValues,
        self_mask: Tensor,
        cross_mask: Tensor | None,
        past: KeyValues | None = None,
        at: Tensor | None = None,
        training: bool = False,
    ) -> tuple[Tensor, KeyValues, tuple[Tensor, Tensor]]:
        """Run a whole target or, given the `past` keys and values, only its newest tokens.

        Returns the output, the target's keys and values so far, and the two attentions' weights.
        """
        inputs = self.add_self.before(x)
        target = self.self_attention.project(inputs)
        if past is not None:
            target = past.append(target, at)
        update, self_weights = self.self_attention.attend(inputs, target, self_mask)
        x = self.add_self(x, update, training=training)

        # Queries come from the target; keys and values come from the encoder (section 3.2.3).
        inputs = self.add_cross.before(x)
        update, cross_weights = self.cross_attention.attend(inputs, source, cross_mask)
        x = self.add_cross(x, update, training=training)

        x = self.add_ffn(x, self.ffn(self.add_ffn.before(x)), training=training)
        return x, target, (self_weights, cross_weights)
