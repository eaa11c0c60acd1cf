"""The two grey boxes of the paper's Figure 1 (section 3.1)."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from keras_transformer.keras_private import keras_mask
from keras_transformer.layers.attention import MultiHeadAttention
from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.feed_forward import FeedForward
from keras_transformer.layers.kernels.settings import Keywords
from keras_transformer.layers.masks import decoder_mask
from keras_transformer.layers.parts import Composite, chosen, find_part
from keras_transformer.layers.residual import AddAndNorm


@dataclass(frozen=True, kw_only=True)
class LayerSettings(Keywords):
    """The keyword arguments of a layer. The defaults are the paper's."""

    d_model: int  # The width of a token's vector.
    num_heads: int
    dff: int  # The width inside the feed-forward network.
    dropout_rate: float = 0.1
    norm_first: bool = False  # See `AddAndNorm`.
    activation: str = "relu"
    epsilon: float = 1e-5  # Keeps the norm from dividing by zero.
    head_dim: int | None = None  # In place of d_model / num_heads.
    norm: str | None = None  # The name of a part in variants/, such as "rms".
    feed_forward: str | None = None  # Likewise, such as "gated".


class Block(Composite):
    """Makes the parts of both kinds of layer. To try another part, subclass and set its class."""

    attention_class = MultiHeadAttention
    feed_forward_class = FeedForward
    add_and_norm_class = AddAndNorm
    has_cross_attention = False

    @LayerSettings.documents  # So that `help` lists them.
    def __init__(self, **kwargs: Any) -> None:
        s = LayerSettings.take(kwargs)  # What is left is Keras's, such as the name.
        super().__init__(**kwargs)

        def attention(name: str) -> Any:
            optional = chosen(head_dim=s.head_dim)
            return self.make(name, self.attention_class, s.d_model, s.num_heads, **optional)

        def add_and_norm(name: str) -> AddAndNorm:
            settings = s.dropout_rate, s.norm_first, s.epsilon
            return self.make(name, self.add_and_norm_class, *settings, **chosen(norm=s.norm))

        self.self_attention = attention("self_attention")
        self.add_self = add_and_norm("add_self")
        if self.has_cross_attention:
            self.cross_attention = attention("cross_attention")
            self.add_cross = add_and_norm("add_cross")
        ffn_class = find_part("feed_forward", s.feed_forward, default=self.feed_forward_class)
        self.ffn = self.make("ffn", ffn_class, s.d_model, s.dff, activation=s.activation)
        self.add_ffn = add_and_norm("add_ffn")

    def build(self, x_shape: Shape) -> None:
        cross = (self.cross_attention, self.add_cross) if self.has_cross_attention else ()
        for part in (self.self_attention, self.add_self, self.ffn, self.add_ffn, *cross):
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
        look = partial(self.self_attention, attention_mask=mask, return_attention=True)

        update, weights = look(self.add_self.before(x))  # Multi-Head Attention
        x = self.add_self(x, update, training=training)  # Add & Norm
        update = self.ffn(self.add_ffn.before(x))  # Feed Forward
        x = self.add_ffn(x, update, training=training)  # Add & Norm
        return (x, weights) if return_attention else x


@serializable
class DecoderLayer(Block):
    """Each target token looks back at the target, across at the source, then is worked on alone."""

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
        """`context` is the encoder's output. It gives the second attention its keys and values."""
        self_mask = decoder_mask(x) if self_mask is None else self_mask
        back = partial(self.self_attention, attention_mask=self_mask, return_attention=True)
        across = partial(self.cross_attention, attention_mask=cross_mask, return_attention=True)

        update, self_weights = back(self.add_self.before(x))  # Masked Multi-Head Attention
        x = self.add_self(x, update, training=training)  # Add & Norm
        update, cross_weights = across(self.add_cross.before(x), context)  # Multi-Head Attention
        x = self.add_cross(x, update, training=training)  # Add & Norm
        update = self.ffn(self.add_ffn.before(x))  # Feed Forward
        x = self.add_ffn(x, update, training=training)  # Add & Norm
        return (x, (self_weights, cross_weights)) if return_attention else x
