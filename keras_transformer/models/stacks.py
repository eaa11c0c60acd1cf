"""The encoder and the decoder: an embedding, then N layers (paper, section 3.1)."""

from typing import Any

import keras

from keras_transformer.layers import DecoderLayer, EncoderLayer, PositionalEmbedding
from keras_transformer.layers.blocks import LayerSettings
from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.kernels.dropout import Dropout
from keras_transformer.layers.kernels.norm import LayerNorm
from keras_transformer.layers.kernels.positions import positioned
from keras_transformer.layers.parts import Composite, find_layer_class, find_part
from keras_transformer.models.architecture import StackSettings


class Stack(Composite):
    """What both have in common. With `vocab_size=None` a stack takes vectors in place of ids."""

    default_layer_class: type[keras.layers.Layer]

    @StackSettings.documents
    def __init__(
        self,
        *,
        vocab_size: int | None,
        embedding: keras.layers.Embedding | None = None,
        layer_class: type[keras.layers.Layer] | str | None = None,
        **kwargs: Any,
    ) -> None:
        s = StackSettings.take(kwargs)
        super().__init__(**kwargs)
        self.settings, self.d_model = s, s.d_model
        self.layer_class = find_layer_class(layer_class or self.default_layer_class)
        places = {"positions": s.positions, "max_positions": s.max_positions, "pad_id": s.pad_id}
        self.pos_embedding = self.make(
            "embedding", PositionalEmbedding, vocab_size, s.d_model, embedding=embedding, **places
        )
        self.dropout = self.make("dropout", Dropout, s.dropout_rate)
        self.blocks = [
            self.make(f"layer_{n}", self.layer_class, **s.arguments(LayerSettings))
            for n in range(s.num_layers)
        ]
        if s.norm_first:  # Such layers never normalise their sum, so the stack does it once.
            norm = find_part("norm", s.norm, default=LayerNorm)
            self.final_norm = self.make("final_norm", norm, epsilon=s.epsilon)
        else:
            self.final_norm = self.make("final_norm", keras.layers.Identity)

    def build(self, x_shape: Shape) -> None:
        self.pos_embedding.build(x_shape)
        for layer in (*self.blocks, self.final_norm):
            layer.build((None, None, self.d_model))

    def run(self, x: Tensor, positions: Tensor, layer_inputs: tuple, training: bool) -> tuple:
        """Embed, then run the layers in turn. Also gives each layer's attention weights."""
        x = self.dropout(self.pos_embedding(x, positions), training=training)
        attention = []
        with positioned(self.pos_embedding.encoding, positions):  # For rotary positions.
            for layer in self.blocks:
                x, weights = layer(x, *layer_inputs, training=training, return_attention=True)
                attention.append(weights)
        return self.final_norm(x), attention

    def compute_mask(self, ids: Tensor, previous_mask: Tensor | None = None) -> Tensor:
        return self.pos_embedding.compute_mask(ids, previous_mask)

    def get_config(self) -> dict[str, Any]:
        layer_class = keras.saving.get_registered_name(self.layer_class)
        own = {"vocab_size": self.pos_embedding.vocab_size, "layer_class": layer_class}
        return {**super().get_config(), **self.settings.arguments(), **own}


@serializable
class Encoder(Stack):
    """Source ids (batch, source_len) -> one vector for each (batch, source_len, d_model)."""

    default_layer_class = EncoderLayer

    def call(
        self,
        x: Tensor,
        attention_mask: Tensor | None = None,
        positions: Tensor | None = None,
        training: bool = False,
        return_attention: bool = False,
    ) -> Tensor:
        x, attention = self.run(x, positions, (attention_mask,), training)
        return (x, attention) if return_attention else x


@serializable
class Decoder(Stack):
    """Target ids and the encoder's output, `context` -> (batch, target_len, d_model)."""

    default_layer_class = DecoderLayer

    def call(
        self,
        x: Tensor,
        context: Tensor,
        self_mask: Tensor | None = None,
        cross_mask: Tensor | None = None,
        positions: Tensor | None = None,
        training: bool = False,
        return_attention: bool = False,
    ) -> Tensor:
        x, attention = self.run(x, positions, (context, self_mask, cross_mask), training)
        return (x, attention) if return_attention else x
