"""The encoder, the decoder and GPT's stack: an embedding, then N layers (paper, section 3.1)."""

from collections.abc import Sequence
from typing import Any

import keras

from keras_transformer.errors import InputError
from keras_transformer.layers import DecoderLayer, EncoderLayer, PositionalEmbedding
from keras_transformer.layers.attention import KeyValueCache
from keras_transformer.layers.common import Shape, Tensor, given, serializable, takes
from keras_transformer.layers.kernels.dropout import Dropout
from keras_transformer.layers.masks import decoder_mask
from keras_transformer.layers.parts import part_class
from keras_transformer.layers.positions import Positions, acts_in_attention, count_positions

LayerClass = type[keras.layers.Layer] | str  # A saved model holds the class's registered name.


class Stack(keras.layers.Layer):
    """The parts of an encoder or a decoder. `EncoderLayer` and `PositionalEmbedding` explain most.

    Args:
        vocab_size: None if the input is vectors, in place of ids.
        layer_class: A subclass of the stack's kind of layer, or a list with one for each layer.
        layer_arguments: Any further arguments that such a class takes.
    """

    embedding_class: Any = PositionalEmbedding
    default_layer_class: type[keras.layers.Layer]

    def __init__(
        self,
        *,
        vocab_size: int | None,
        num_layers: int,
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
        positions: Any = "sinusoidal",
        max_positions: int = 512,
        pad_id: int | None = 0,
        embedding: keras.layers.Embedding | None = None,
        layer_class: LayerClass | Sequence[LayerClass] | None = None,
        layer_arguments: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        dtype = self.dtype_policy.name
        self.d_model = d_model
        self.layer_arguments = layer_arguments or {}
        self.layer_settings = {
            "d_model": d_model,
            "num_heads": num_heads,
            "dff": dff,
            "dropout_rate": dropout_rate,
            "norm_first": norm_first,
            "activation": activation,
            "epsilon": epsilon,
            "head_dim": head_dim,
            "norm": norm,
            "feed_forward": feed_forward,
        }

        self.pos_embedding = self.embedding_class(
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
        classes = _layer_classes(layer_class or self.default_layer_class, num_layers)
        self.blocks = [
            each(**self.layer_settings, **self.layer_arguments, dtype=dtype, name=f"layer_{n}")
            for n, each in enumerate(classes)
        ]
        if norm_first:  # Such layers never normalise their sum, so the stack does it once.
            norm_class = part_class("norm", norm or "layer")
            self.final_norm = norm_class(epsilon=epsilon, dtype=dtype, name="final_norm")
        else:
            self.final_norm = keras.layers.Identity(dtype=dtype, name="final_norm")
        if acts_in_attention(self.pos_embedding.encoding):
            _check_all_take_positions(self.blocks)

    def build(self, x_shape: Shape) -> None:
        self.pos_embedding.build(x_shape)
        for layer in (*self.blocks, self.final_norm):
            layer.build((None, None, self.d_model))

    def for_attention(
        self, x: Tensor, positions: Tensor | None, cache: KeyValueCache | None = None
    ) -> dict[str, Any]:
        """The layers' further arguments. When the paper's model is trained, there are none."""
        encoding = self.pos_embedding.encoding
        if not acts_in_attention(encoding):
            return given(cache=cache)
        query_at = count_positions(x, encoding) if positions is None else positions
        key_at = query_at if cache is None else cache.key_positions
        return given(positions=Positions(encoding, query_at, key_at), cache=cache)

    def compute_mask(self, ids: Tensor, previous_mask: Tensor | None = None) -> Tensor:
        return self.pos_embedding.compute_mask(ids, previous_mask)

    def compute_output_shape(self, x_shape: Shape) -> Shape:
        """For `summary`."""
        return (*x_shape[:2], self.d_model)

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        """On a `keras.Input`, trace `call`: the shape above leaves out the attention weights."""
        return keras.Operation.compute_output_spec(self, *args, **kwargs)

    def get_config(self) -> dict[str, Any]:
        names = [keras.saving.get_registered_name(type(block)) for block in self.blocks]
        return {
            **super().get_config(),
            **self.layer_settings,
            "vocab_size": self.pos_embedding.vocab_size,
            "positions": self.pos_embedding.positions,
            "max_positions": self.pos_embedding.max_positions,
            "pad_id": self.pos_embedding.pad_id,
            "num_layers": len(self.blocks),
            "layer_class": names[0] if len(set(names)) == 1 else names,
            "layer_arguments": dict(self.layer_arguments),
        }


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
        """`positions`, (batch, source_len), are by default 0, 1, 2..."""
        more = self.for_attention(x, positions)
        x = self.dropout(self.pos_embedding(x, positions), training=training)
        attention = []
        for block in self.blocks:
            x, weights = block(x, attention_mask, training=training, return_attention=True, **more)
            attention.append(weights)
        x = self.final_norm(x)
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
        cache: KeyValueCache | None = None,
    ) -> Tensor:
        """With a `cache`, `x` has only the newest tokens, and the masks only their rows."""
        more = self.for_attention(x, positions, cache)
        x = self.dropout(self.pos_embedding(x, positions), training=training)
        attention = []
        for block in self.blocks:
            x, weights = block(
                x, context, self_mask, cross_mask, training=training, return_attention=True, **more
            )
            attention.append(weights)
        x = self.final_norm(x)
        return (x, attention) if return_attention else x


@serializable
class DecoderOnlyStack(Stack):
    """Ids (batch, length) -> one vector for each, which depends on no later id.

    A decoder's layer without cross-attention is an `EncoderLayer` under another mask.
    """

    default_layer_class = EncoderLayer

    def call(
        self,
        x: Tensor,
        attention_mask: Tensor | None = None,
        positions: Tensor | None = None,
        training: bool = False,
        return_attention: bool = False,
        cache: KeyValueCache | None = None,
    ) -> Tensor:
        """With a `cache`, `x` has only the newest tokens, and the mask only their rows."""
        more = self.for_attention(x, positions, cache)
        x = self.dropout(self.pos_embedding(x, positions), training=training)
        mask = decoder_mask(x) if attention_mask is None else attention_mask
        attention = []
        for block in self.blocks:
            x, weights = block(x, mask, training=training, return_attention=True, **more)
            attention.append(weights)
        x = self.final_norm(x)
        return (x, attention) if return_attention else x


def _layer_classes(chosen: LayerClass | Sequence[LayerClass], num_layers: int) -> list[Any]:
    listed: Any = chosen if isinstance(chosen, list | tuple) else [chosen] * num_layers
    if len(listed) != num_layers:
        raise InputError(f"layer_class lists {len(listed)} classes. Give one, or {num_layers}.")
    classes = [keras.saving.get_registered_object(x) if isinstance(x, str) else x for x in listed]
    if None in classes:
        raise InputError(
            f"Keras knows no layer {listed[classes.index(None)]}. Register it with "
            "keras.saving.register_keras_serializable, and import it before loading."
        )
    return classes


def _check_all_take_positions(blocks: Sequence[keras.layers.Layer]) -> None:
    for block in blocks:
        for layer in (block, getattr(block, "self_attention", block)):
            if not takes(layer, "positions"):
                raise InputError(
                    f"These positions act inside attention, but {type(layer).__name__}.call cannot "
                    "be given them. Add `positions=None` to its arguments and pass it on, or use "
                    'positions="sinusoidal" or "learned".'
                )
