"""The encoder and the decoder: an embedding, then N layers (paper, section 3.1)."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.layers import DecoderLayer, EncoderLayer, PositionalEmbedding
from keras_transformer.layers.cache import KeyValues, append
from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.dropout import Dropout
from keras_transformer.layers.norm import LayerNorm


class Stack(keras.layers.Layer):
    """What the encoder and the decoder have in common. `layer_class` replaces the kind of layer."""

    default_layer_class: type[keras.layers.Layer]

    def __init__(
        self,
        *,
        num_layers: int,
        d_model: int,
        num_heads: int,
        dff: int,
        vocab_size: int,
        dropout_rate: float = 0.1,
        norm_first: bool = False,
        activation: str = "relu",
        epsilon: float = 1e-5,
        positions: str | keras.layers.Layer = "sinusoidal",
        max_positions: int = 512,
        pad_id: int = 0,
        embedding: keras.layers.Embedding | None = None,
        layer_class: type[keras.layers.Layer] | str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.d_model = d_model
        dtype = self.dtype_policy.name
        self.pos_embedding = PositionalEmbedding(
            vocab_size,
            d_model,
            positions=positions,
            max_positions=max_positions,
            pad_id=pad_id,
            embedding=embedding,
            dtype=dtype,
            name="embedding",
        )
        self.dropout = Dropout(dropout_rate, dtype=dtype, name="dropout")
        block = {
            "d_model": d_model,
            "num_heads": num_heads,
            "dff": dff,
            "dropout_rate": dropout_rate,
            "norm_first": norm_first,
            "activation": activation,
            "epsilon": epsilon,
        }
        make: Any = layer_class or self.default_layer_class
        if isinstance(make, str):  # As a saved model names it.
            make = keras.saving.get_registered_object(make)
            if make is None:
                raise InputError(f"Keras knows no layer {layer_class}. Import it before loading.")
        self.blocks = [make(**block, dtype=dtype, name=f"layer_{n}") for n in range(num_layers)]
        self.settings = {
            **block,
            "num_layers": num_layers,
            "layer_class": keras.saving.get_registered_name(make),
        }
        # Pre-norm layers never normalise their sum, so the stack does it once at the end.
        self.final_norm = (
            LayerNorm(epsilon=epsilon, dtype=dtype, name="final_norm")
            if norm_first
            else keras.layers.Identity(dtype=dtype, name="final_norm")
        )

    def build(self, x_shape: Shape) -> None:
        self.pos_embedding.build(x_shape)
        for layer in (*self.blocks, self.final_norm):
            layer.build((None, None, self.d_model))

    def compute_mask(self, ids: Tensor, previous_mask: Tensor | None = None) -> Tensor:
        return self.pos_embedding.compute_mask(ids)

    def get_config(self) -> dict[str, Any]:
        return {**self.pos_embedding.get_config(), **super().get_config(), **self.settings}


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
        x = self.dropout(self.pos_embedding(x, positions), training=training)
        attention = []
        for layer in self.blocks:
            x, weights = layer(x, attention_mask, training=training, return_attention=True)
            attention.append(weights)
        x = self.final_norm(x)
        return (x, attention) if return_attention else x


class DecoderCache(NamedTuple):
    """All that the decoder remembers between steps.

    The hypotheses of a beam share one cache. Each step adds a slot for each of them, and a
    hypothesis sees only the slots that its ancestors wrote. So when the search reorders its
    hypotheses, only the small mask `ancestors` moves, never a key or a value.
    """

    source: tuple[KeyValues, ...]  # One for each layer: (batch, heads, source_len, depth)
    source_mask: Tensor  # (batch, 1, source_len)
    target: tuple[KeyValues, ...]  # One for each layer: (batch, heads, slots, depth)
    ancestors: Tensor  # (batch, beam, slots)


@serializable
class Decoder(Stack):
    """Target ids and the encoder's output -> (batch, target_len, d_model)."""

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
        x = self.dropout(self.pos_embedding(x, positions), training=training)
        attention = []
        for layer in self.blocks:
            x, weights = layer(
                x, context, self_mask, cross_mask, training=training, return_attention=True
            )
            attention.append(weights)
        x = self.final_norm(x)
        return (x, attention) if return_attention else x

    def start(
        self, context: Tensor, source_mask: Tensor, beam: Tensor, room: Tensor
    ) -> DecoderCache:
        """Project the source once, and make an empty cache with `room` for that many steps."""
        source = tuple(layer.cross_attention.project(context) for layer in self.blocks)
        batch, heads, _, depth = ops.shape(source[0].keys)
        empty = tf.zeros((batch, heads, room * beam, depth), context.dtype)
        target = tuple(KeyValues(empty, empty) for _ in self.blocks)
        return DecoderCache(
            source, source_mask, target, tf.zeros((batch, beam, room * beam), "bool")
        )

    def step(
        self, ids: Tensor, parents: Tensor, index: Tensor, cache: DecoderCache, grow: bool
    ) -> tuple[Tensor, DecoderCache]:
        """Run token number `index` of each hypothesis. (batch, beam) -> (batch, beam, d_model).

        `parents` says which hypothesis of the last step each one continues. With `grow`, the cache
        gets longer; otherwise its room is filled.
        """
        batch, beam = ops.shape(ids)
        at = None if grow else index
        itself = tf.eye(beam, batch_shape=[batch], dtype="bool")
        ancestors = append(tf.gather(cache.ancestors, parents, batch_dims=1), itself, at)
        x = self.pos_embedding(ids, ops.reshape(index, (1, 1)))
        target = []
        for layer, source, past in zip(self.blocks, cache.source, cache.target, strict=True):
            x, so_far, _ = layer.forward(x, source, ancestors, cache.source_mask, past, at)
            target.append(so_far)
        return self.final_norm(x), cache._replace(target=tuple(target), ancestors=ancestors)
