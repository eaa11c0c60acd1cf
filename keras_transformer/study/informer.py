"""Informer (Zhou et al., 2021): our two stacks, reading measurements and writing a forecast."""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers import DecoderLayer, EncoderLayer, MultiHeadAttention
from keras_transformer.layers.common import Shape, Tensor
from keras_transformer.layers.variants import Distilling, ProbSparseAttention
from keras_transformer.layers.variants.distilling import with_neighbours
from keras_transformer.models import Decoder, Encoder
from keras_transformer.study.ablations import with_parts

SIZES = {"d_model": 32, "num_heads": 4, "dff": 64, "dropout_rate": 0.05, "activation": "gelu"}


class DistilledLayer(EncoderLayer):
    """An encoder layer that first halves what it is given."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.distil = Distilling(self.ffn.d_model, dtype=self.dtype_policy.name, name="distil")

    def build(self, x_shape: Shape) -> None:
        super().build(x_shape)
        self.distil.build(x_shape)

    def call(  # type: ignore[override]
        self,
        x: Tensor,
        attention_mask: Tensor | None = None,
        training: bool = False,
        return_attention: bool = False,
    ) -> Tensor:
        return super().call(self.distil(x), attention_mask, training, return_attention)


class Informer(keras.Model):
    """`(past, calendar)` -> (batch, horizon, series), for as far ahead as the calendar goes.

    Args:
        sparse: ProbSparse self-attention, or else the full one.
        distil: Halve the sequence between the encoder's layers.
        centred: Take each series' mean off the past and add it to the forecast. Not in the paper.
        start: How many of the past's last hours the decoder is given.
        changes: Arguments of both stacks.
    """

    def __init__(
        self,
        num_series: int = 7,
        *,
        sparse: bool = True,
        distil: bool = True,
        centred: bool = False,
        start: int = 24,
        num_layers: int = 2,
        **changes: Any,
    ) -> None:
        super().__init__()
        self.num_series, self.centred, self.start = num_series, centred, start
        settings: dict[str, Any] = SIZES | changes | {"vocab_size": None}
        parts = {
            "attention_class": ProbSparseAttention if sparse else MultiHeadAttention,
            "cross_attention_class": MultiHeadAttention,
        }
        first = with_parts(EncoderLayer, **parts)
        later = with_parts(DistilledLayer, **parts) if distil else first
        classes = [first, *[later] * (num_layers - 1)]
        self.encoder = Encoder(num_layers=num_layers, layer_class=classes, **settings)
        self.decoder = Decoder(
            num_layers=1, layer_class=with_parts(DecoderLayer, **parts), **settings
        )
        self.embedding = keras.layers.Dense(settings["d_model"], name="embedding")
        self.final_layer = keras.layers.Dense(num_series, name="logits")
        self.build()

    def build(self, input_shape: Any = None) -> None:
        self.embedding.build((None, None, 3 * self.num_series + 4))
        for layer in (self.encoder, self.decoder, self.final_layer):
            layer.build((None, None, self.encoder.d_model))

    def embed(self, values: Tensor, calendar: Tensor) -> Tensor:
        """An hour's token is made of its values, its two neighbours', and its time."""
        return self.embedding(ops.concatenate([*with_neighbours(values), calendar], axis=-1))

    def call(self, inputs: tuple[Tensor, Tensor], training: bool = False) -> Tensor:
        past, calendar = inputs
        length, horizon = past.shape[1], calendar.shape[1] - past.shape[1]
        level = ops.mean(past, axis=1, keepdims=True) if self.centred else 0.0
        past = past - level
        context = self.encoder(self.embed(past, calendar[:, :length]), training=training)

        # One pass: the decoder gets the last hours, then zeros where the forecast will be.
        first = max(length - self.start, 0)
        blanks = ops.pad(past[:, first:], [(0, 0), (0, horizon), (0, 0)])
        x = self.decoder(self.embed(blanks, calendar[:, first:]), context, training=training)
        return self.final_layer(x[:, -horizon:]) + level
