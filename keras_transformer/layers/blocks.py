"""The two grey boxes of the paper's Figure 1 (section 3.1)."""

from typing import Any

import keras

from keras_transformer.keras_private import keras_mask
from keras_transformer.layers.attention import KeyValueCache, MultiHeadAttention
from keras_transformer.layers.common import Shape, Tensor, given, serializable
from keras_transformer.layers.feed_forward import FeedForward
from keras_transformer.layers.masks import decoder_mask
from keras_transformer.layers.parts import part_class
from keras_transformer.layers.positions import Positions
from keras_transformer.layers.residual import AddAndNorm


@serializable
class EncoderLayer(keras.layers.Layer):
    """Each source token looks at the whole source, then is worked on alone.

    Under a causal mask it is also GPT's layer, and only there is it given a `cache`. To try
    another part, subclass it and name that part's class.

    Args:
        d_model: The width of a token's vector.
        dff: The width inside the feed-forward network.
        norm_first: See `AddAndNorm`.
        epsilon: Keeps the norm from dividing by zero.
        head_dim: In place of d_model / num_heads.
        norm: "rms" for RMSNorm.
        feed_forward: "gated" for a gated network, in place of `feed_forward_class`.
    """

    attention_class: Any = MultiHeadAttention
    feed_forward_class: Any = FeedForward
    add_and_norm_class: Any = AddAndNorm
    use_bias = True

    def __init__(
        self,
        *,
        d_model: int,
        num_heads: int,
        dff: int,
        dropout_rate: float = 0.1,
        norm_first: bool = False,
        activation: Any = "relu",
        epsilon: float = 1e-5,
        head_dim: int | None = None,
        norm: str | None = None,
        feed_forward: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        dtype, use_bias = self.dtype_policy.name, self.use_bias
        heads = {"head_dim": head_dim, "use_bias": use_bias, "dtype": dtype}
        norms = {"norm_first": norm_first, "epsilon": epsilon, "norm": norm, "dtype": dtype}
        ffn_class = (
            part_class("feed_forward", feed_forward) if feed_forward else self.feed_forward_class
        )

        self.self_attention = self.attention_class(
            d_model, num_heads, **heads, name="self_attention"
        )
        self.add_self = self.add_and_norm_class(dropout_rate, **norms, name="add_self")
        self.ffn = ffn_class(
            d_model, dff, activation=activation, use_bias=use_bias, dtype=dtype, name="ffn"
        )
        self.add_ffn = self.add_and_norm_class(dropout_rate, **norms, name="add_ffn")

    def build(self, x_shape: Shape) -> None:
        for part in (self.self_attention, self.add_self, self.ffn, self.add_ffn):
            part.build(x_shape)

    def call(
        self,
        x: Tensor,
        attention_mask: Tensor | None = None,
        training: bool = False,
        return_attention: bool = False,
        positions: Positions | None = None,
        cache: KeyValueCache | None = None,
    ) -> Tensor:
        mask = keras_mask(x) if attention_mask is None else attention_mask

        # Multi-Head Attention, then Add & Norm. In the paper's model `before(x)` is x, and in
        # training neither `positions` nor a `cache` is given.
        update, weights = self.self_attention(
            self.add_self.before(x),
            attention_mask=mask,
            return_attention=True,
            **given(positions=positions, cache=cache),
        )
        x = self.add_self(x, update, training=training)

        # Feed Forward, then Add & Norm.
        update = self.ffn(self.add_ffn.before(x))
        x = self.add_ffn(x, update, training=training)
        return (x, weights) if return_attention else x


@serializable
class DecoderLayer(keras.layers.Layer):
    """Each target token looks back at the target, across at the source, then is worked on alone.

    Its arguments are those of `EncoderLayer`.
    """

    attention_class: Any = MultiHeadAttention
    cross_attention_class: Any = None  # If it differs from `attention_class`.
    feed_forward_class: Any = FeedForward
    add_and_norm_class: Any = AddAndNorm
    use_bias = True

    def __init__(
        self,
        *,
        d_model: int,
        num_heads: int,
        dff: int,
        dropout_rate: float = 0.1,
        norm_first: bool = False,
        activation: Any = "relu",
        epsilon: float = 1e-5,
        head_dim: int | None = None,
        norm: str | None = None,
        feed_forward: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        dtype, use_bias = self.dtype_policy.name, self.use_bias
        heads = {"head_dim": head_dim, "use_bias": use_bias, "dtype": dtype}
        norms = {"norm_first": norm_first, "epsilon": epsilon, "norm": norm, "dtype": dtype}
        ffn_class = (
            part_class("feed_forward", feed_forward) if feed_forward else self.feed_forward_class
        )
        cross_class = self.cross_attention_class or self.attention_class

        self.self_attention = self.attention_class(
            d_model, num_heads, **heads, name="self_attention"
        )
        self.add_self = self.add_and_norm_class(dropout_rate, **norms, name="add_self")
        self.cross_attention = cross_class(d_model, num_heads, **heads, name="cross_attention")
        self.add_cross = self.add_and_norm_class(dropout_rate, **norms, name="add_cross")
        self.ffn = ffn_class(
            d_model, dff, activation=activation, use_bias=use_bias, dtype=dtype, name="ffn"
        )
        self.add_ffn = self.add_and_norm_class(dropout_rate, **norms, name="add_ffn")

    def build(self, x_shape: Shape) -> None:
        for part in (self.self_attention, self.add_self, self.ffn, self.add_ffn):
            part.build(x_shape)
        self.cross_attention.build(x_shape)
        self.add_cross.build(x_shape)

    def call(
        self,
        x: Tensor,
        context: Tensor,
        self_mask: Tensor | None = None,
        cross_mask: Tensor | None = None,
        training: bool = False,
        return_attention: bool = False,
        positions: Positions | None = None,
        cache: KeyValueCache | None = None,
    ) -> Tensor:
        """`context` is the encoder's output. It gives the second attention its keys and values."""
        self_mask = decoder_mask(x) if self_mask is None else self_mask

        # Masked Multi-Head Attention, then Add & Norm. In the paper's model, `before(x)` is x.
        update, self_weights = self.self_attention(
            self.add_self.before(x),
            attention_mask=self_mask,
            return_attention=True,
            **given(positions=positions, cache=cache),
        )
        x = self.add_self(x, update, training=training)

        # Multi-Head Attention over the source, then Add & Norm.
        update, cross_weights = self.cross_attention(
            self.add_cross.before(x),
            context,
            attention_mask=cross_mask,
            return_attention=True,
            **given(cache=cache),
        )
        x = self.add_cross(x, update, training=training)

        # Feed Forward, then Add & Norm.
        update = self.ffn(self.add_ffn.before(x))
        x = self.add_ffn(x, update, training=training)
        return (x, (self_weights, cross_weights)) if return_attention else x
