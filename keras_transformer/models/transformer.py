"""The whole of the paper's Figure 1."""

from dataclasses import asdict
from typing import Any, NamedTuple, Self

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.layers import DecoderLayer, EncoderLayer
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.masks import (
    causal_mask,
    padding_mask,
    segment_mask,
    segment_positions,
)
from keras_transformer.models.presets import find_preset
from keras_transformer.models.sequence_model import SequenceModel
from keras_transformer.models.stacks import Decoder, DecoderCache, Encoder


class ThreeAttentions(NamedTuple):
    """One tensor for each of the three places where the model attends (section 3.2.3)."""

    encoder: Tensor  # The source looks at the source.
    decoder: Tensor  # The target looks at the target so far.
    cross: Tensor  # The target looks at the source.


@serializable
class Transformer(SequenceModel):
    """`model((source_ids, target_ids))` gives the logits of each next target token.

    A packed input, with several sentences in a row, is `(source_ids, target_ids, source_segments,
    target_segments)`. The defaults are the paper's.

    Args:
        norm_first: Pre-norm instead of the paper's post-norm.
        tie_embeddings: One matrix for the source, the target and the logits (section 3.4).
        logits_bias: Give tied logits a bias, as Marian does. Untied ones always have one.
        positions: "sinusoidal", or "learned" for up to `max_positions` tokens.
    """

    encoder_layer_class = EncoderLayer
    decoder_layer_class = DecoderLayer

    def __init__(
        self,
        *,
        num_layers: int,
        d_model: int,
        num_heads: int,
        dff: int,
        input_vocab_size: int,
        target_vocab_size: int,
        dropout_rate: float = 0.1,
        norm_first: bool = False,
        tie_embeddings: bool = False,
        logits_bias: bool = False,
        activation: str = "relu",
        epsilon: float = 1e-5,
        positions: str = "sinusoidal",
        max_positions: int = 512,
        pad_id: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(pad_id=pad_id, **kwargs)
        if tie_embeddings and input_vocab_size != target_vocab_size:
            raise InputError(
                f"Tied embeddings need one vocabulary, but the sizes are {input_vocab_size} and "
                f"{target_vocab_size}. Share a tokenizer, or set tie_embeddings=False."
            )
        stack: dict[str, Any] = {
            "num_layers": num_layers,
            "d_model": d_model,
            "num_heads": num_heads,
            "dff": dff,
            "dropout_rate": dropout_rate,
            "norm_first": norm_first,
            "activation": activation,
            "epsilon": epsilon,
            "positions": positions,
            "max_positions": max_positions,
            "pad_id": pad_id,
        }
        self.settings = {
            **stack,
            "input_vocab_size": input_vocab_size,
            "target_vocab_size": target_vocab_size,
            "tie_embeddings": tie_embeddings,
            "logits_bias": logits_bias,
        }
        self.d_model = d_model
        dtype = stack["dtype"] = self.dtype_policy.name
        self.encoder = Encoder(
            vocab_size=input_vocab_size,
            layer_class=self.encoder_layer_class,
            name="encoder",
            **stack,
        )
        self.decoder = Decoder(
            vocab_size=target_vocab_size,
            embedding=self.encoder.pos_embedding.embedding if tie_embeddings else None,
            layer_class=self.decoder_layer_class,
            name="decoder",
            **stack,
        )
        self.final_layer = (
            None
            if tie_embeddings
            else keras.layers.Dense(target_vocab_size, dtype=dtype, name="logits")
        )
        self.logits_bias = (
            self.add_weight((target_vocab_size,), "zeros", name="logits_bias")
            if tie_embeddings and logits_bias
            else None
        )

    @classmethod
    def from_preset(cls, name: str, vocab_size: int, **changes: Any) -> Self:
        """A built `tiny`, `small`, `base` or `big`, with tied embeddings and any `changes`."""
        sizes = {"input_vocab_size": vocab_size, "target_vocab_size": vocab_size}
        model = cls(**{**asdict(find_preset(name)), **sizes, "tie_embeddings": True, **changes})
        model.build()
        return model

    def build(self, input_shape: Any = None) -> None:
        self.encoder.build((None, None))
        self.decoder.build((None, None))
        if self.final_layer is not None:
            self.final_layer.build((None, self.d_model))

    def call(
        self, inputs: tuple[Tensor, ...], training: bool = False, return_attention: bool = False
    ) -> Tensor:
        """With `return_attention`, also all weights: (batch, layers, heads, query_len, key_len)."""
        source_ids, target_ids, *segments = inputs
        masks = self.masks(*inputs)
        source_at, target_at = map(segment_positions, segments) if segments else (None, None)
        context, encoder_weights = self.encoder(
            source_ids, masks.encoder, source_at, training=training, return_attention=True
        )  # (batch, source_len, d_model)
        x, decoder_weights = self.decoder(
            target_ids,
            context,
            masks.decoder,
            masks.cross,
            target_at,
            training=training,
            return_attention=True,
        )  # (batch, target_len, d_model)
        if not return_attention:
            return self.logits(x)
        weights = (encoder_weights, *zip(*decoder_weights, strict=True))
        return self.logits(x), ThreeAttentions(*(ops.stack(list(w), axis=1) for w in weights))

    def masks(self, source_ids: Tensor, target_ids: Tensor, *segments: Tensor) -> ThreeAttentions:
        past = causal_mask(ops.shape(target_ids)[1])
        if segments:
            source, target = segments
            return ThreeAttentions(
                encoder=segment_mask(source, source),
                decoder=segment_mask(target, target) & past,
                cross=segment_mask(target, source),
            )
        source_mask = padding_mask(source_ids, self.pad_id)
        target_mask = self.real_targets(source_ids, target_ids)[:, None, :]
        return ThreeAttentions(encoder=source_mask, decoder=target_mask & past, cross=source_mask)

    def logits(self, x: Tensor, transposed: Tensor | None = None) -> Tensor:
        """A score for every token of the vocabulary. (..., d_model) -> (..., vocab_size)."""
        flat = ops.reshape(x, (-1, self.d_model))
        if self.final_layer is None:
            table = self._table() if transposed is None else transposed
            logits = tf.matmul(flat, table, transpose_b=transposed is None)
            if self.logits_bias is not None:
                logits = tf.nn.bias_add(logits, ops.cast(self.logits_bias, x.dtype))
        else:
            logits = self.final_layer(flat)
        return ops.cast(ops.reshape(logits, (*ops.shape(x)[:-1], logits.shape[-1])), "float32")

    def _table(self) -> Tensor:
        return ops.cast(self.decoder.pos_embedding.embedding.embeddings, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **self.settings}

    # Translating: `encode` once, then `step` for each token.

    def encode(self, source_ids: Tensor, beam: Tensor = 1, room: Tensor = 0) -> DecoderCache:
        mask = padding_mask(source_ids, self.pad_id)
        return self.decoder.start(self.encoder(source_ids, mask), mask, beam, room)

    def transposed_table(self) -> Tensor | None:
        """Tied embeddings as (d_model, vocab_size), to make once and give to every `step`.

        Without XLA, a product that must transpose a large table takes up to ten times as long.
        """
        return tf.transpose(self._table()) if self.final_layer is None else None

    def step(
        self,
        ids: Tensor,
        parents: Tensor,
        index: Tensor,
        cache: DecoderCache,
        grow: bool = True,
        transposed: Tensor | None = None,
    ) -> tuple[Tensor, DecoderCache]:
        """The logits that follow `ids`, (batch, beam, vocab_size). See `Decoder.step`."""
        x, cache = self.decoder.step(ids, parents, index, cache, grow)
        return self.logits(x, transposed), cache
