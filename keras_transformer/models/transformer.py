"""The whole of the paper's Figure 1."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.decoding.cache import Cache, CacheStep, empty_cache, with_slots, with_source
from keras_transformer.errors import InputError
from keras_transformer.layers import DecoderLayer, EncoderLayer
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.embedding import tied_logits
from keras_transformer.layers.masks import causal_mask, padding_mask, segment_mask
from keras_transformer.layers.positions import segment_positions
from keras_transformer.models.architecture import Architecture, find_preset
from keras_transformer.models.cache_check import can_use_cache, is_overridden
from keras_transformer.models.sequence_model import IDS, SequenceModel, has_unbuilt_parts
from keras_transformer.models.stacks import Decoder, Encoder


class ThreeAttentions(NamedTuple):
    """One tensor for each of the three places where the model attends (section 3.2.3)."""

    encoder: Tensor  # The source looks at the source.
    decoder: Tensor  # The target looks at the target so far.
    cross: Tensor  # The target looks at the source.


@serializable
class Transformer(SequenceModel):
    """`model((source_ids, target_ids))` gives the logits of each next target token.

    The defaults are the paper's. `EncoderLayer` and `PositionalEmbedding` explain most arguments.

    Args:
        num_decoder_layers: In place of num_layers.
        tie_embeddings: One matrix for the source, the target and the logits (section 3.4).
        logits_bias: Give tied logits a bias. Untied ones always have one.
    """

    encoder_class: Any = Encoder
    decoder_class: Any = Decoder
    encoder_layer_class = EncoderLayer
    decoder_layer_class = DecoderLayer
    ids_spec = (IDS, IDS)
    pad_id: int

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
        num_decoder_layers: int | None = None,
        tie_embeddings: bool = False,
        logits_bias: bool = False,
        norm_first: bool = False,
        activation: Any = "relu",
        epsilon: float = 1e-5,
        head_dim: int | None = None,
        norm: str | None = None,
        feed_forward: str | None = None,
        positions: Any = "sinusoidal",
        max_positions: int = 512,
        pad_id: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(pad_id=pad_id, **kwargs)
        dtype = self.dtype_policy.name
        self.d_model = d_model
        self.positions = positions  # If it is a layer, the two stacks share it.
        for_both_stacks: dict[str, Any] = {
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
            "positions": positions,
            "max_positions": max_positions,
            "pad_id": pad_id,
        }
        self.architecture = Architecture(
            num_layers=num_layers,
            num_decoder_layers=num_decoder_layers,
            input_vocab_size=input_vocab_size,
            target_vocab_size=target_vocab_size,
            tie_embeddings=tie_embeddings,
            logits_bias=logits_bias,
            **for_both_stacks,
        )

        self.encoder = self.encoder_class(
            vocab_size=input_vocab_size,
            num_layers=num_layers,
            layer_class=self.encoder_layer_class,
            dtype=dtype,
            name="encoder",
            **for_both_stacks,
        )
        self.decoder = self.decoder_class(
            vocab_size=target_vocab_size,
            num_layers=num_layers if num_decoder_layers is None else num_decoder_layers,
            layer_class=self.decoder_layer_class,
            embedding=self.encoder.pos_embedding.embedding if tie_embeddings else None,
            dtype=dtype,
            name="decoder",
            **for_both_stacks,
        )
        self.final_layer = self.logits_bias = None
        if not tie_embeddings:
            use_bias = getattr(self.decoder_layer_class, "use_bias", True)  # T5 has none anywhere.
            self.final_layer = keras.layers.Dense(
                target_vocab_size, use_bias=use_bias, dtype=dtype, name="logits"
            )
        elif logits_bias:
            self.logits_bias = self.add_weight((target_vocab_size,), "zeros", name="logits_bias")

    @classmethod
    def from_preset(cls, name: str, vocab_size: int, **changes: Any) -> Self:
        """A built `tiny`, `small`, `base` or `big`, with tied embeddings and any `changes`."""
        sizes = {"input_vocab_size": vocab_size, "target_vocab_size": vocab_size}
        model = cls(**{**vars(find_preset(name)), **sizes, "tie_embeddings": True, **changes})
        model.build()
        return model

    def build(self, input_shape: Any = None) -> None:
        self.encoder.build((None, None))
        self.decoder.build((None, None))
        if self.final_layer is not None:
            self.final_layer.build((None, None, self.d_model))
        if has_unbuilt_parts(self.encoder, self.decoder):
            token = ops.ones((1, 1), "int32")
            self.decoder(token, self.encoder(token))

    def call(
        self,
        inputs: tuple[Tensor, ...],
        training: bool = False,
        return_attention: bool = False,
        return_hidden: bool = False,
    ) -> Tensor:
        """The logits, (batch, target_len, vocab_size).

        Args:
            inputs: The source's and the target's ids. If rows hold several sentences, as those of
                `make_batches` do, the two sides' segments follow, which tell them apart.
            return_attention: Also give all weights, as (batch, layers, heads, query_len, key_len).
            return_hidden: Give the decoder's output in place of the logits.
        """
        source_ids, target_ids, *segments = _checked(inputs)
        masks = self.masks(source_ids, target_ids, *segments)
        # Without segments, the stacks count their tokens from 0.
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
        output = x if return_hidden else self.logits(x)

        if not return_attention:
            return output
        return output, ThreeAttentions(
            encoder=ops.stack(encoder_weights, axis=1),
            decoder=ops.stack([own for own, _ in decoder_weights], axis=1),
            cross=ops.stack([cross for _, cross in decoder_weights], axis=1),
        )

    def masks(self, source_ids: Tensor, target_ids: Tensor, *segments: Tensor) -> ThreeAttentions:
        """Nobody looks at padding, and the decoder never looks ahead (section 3.2.3)."""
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

    def real_targets(self, source_ids: Tensor, target_ids: Tensor, *segments: Tensor) -> Tensor:
        """Which target positions are not padding. -> (batch, target_len)."""
        if segments:
            return segments[1] > 0
        # A sentence opens with the start mark, even in a model that uses the padding id for that.
        has_sentence = ops.any(ops.not_equal(source_ids, self.pad_id), axis=1, keepdims=True)
        is_first = ops.equal(ops.cumsum(ops.ones_like(target_ids, "int32"), axis=1), 1)
        return ops.not_equal(target_ids, self.pad_id) | (is_first & has_sentence)

    def logits(self, x: Tensor) -> Tensor:
        """Figure 1's "Linear". Its softmax is left to the loss and to the search (section 3.4)."""
        rows = ops.reshape(x, (-1, self.d_model))
        if self.final_layer is not None:
            logits = self.final_layer(rows)
        else:
            logits = tied_logits(rows, self.decoder.pos_embedding.embedding)
        if self.logits_bias is not None:
            logits = tf.nn.bias_add(logits, ops.cast(self.logits_bias, logits.dtype))
        logits = ops.reshape(logits, (*ops.shape(x)[:-1], logits.shape[-1]))
        return ops.cast(logits, "float32")  # Whatever the precision of the layers.

    # Decoding (section 6.1): `encode` once, then `step` for each token.

    def encode(self, source_ids: Tensor, beam: Tensor = 1, room: Tensor = 0) -> Cache:
        """Run the encoder, and make the cache. XLA needs `room` for a fixed number of steps."""
        source_ids = ops.cast(source_ids, "int32")
        cache = empty_cache(source_ids, ops.shape(source_ids)[0], beam, room, self.pad_id)
        if not can_use_cache(self, Transformer, self.decoder):
            return cache
        mask = self.masks(source_ids, ops.zeros_like(source_ids[:, :1])).encoder
        context, _ = self.encoder(source_ids, mask, None, training=False, return_attention=True)
        return with_slots(with_source(cache, self.decoder, context), self.decoder)

    def step(
        self,
        ids: Tensor,
        parents: Tensor,
        index: Tensor,
        cache: Cache,
        grow: bool = True,
        to_logits: Callable[[Tensor], Tensor] | None = None,
    ) -> tuple[Tensor, Cache]:
        """Add token number `index` to each hypothesis. Gives the next one's logits, and the cache.

        `ids` and `parents`, which says what hypothesis each continues, are (batch, beam). The
        logits are (batch, beam, vocab_size). Without `grow`, the cache's room is filled. A search
        may give `to_logits`, a faster form of `logits`.
        """
        step = CacheStep(cache, self.decoder.blocks, ids, parents, index, grow)
        if not cache.target:  # This model cannot use the cache, so all of it runs on all tokens.
            return step.finish(self(step.inputs)[:, step.last])
        source_ids, target_ids = step.inputs
        self_rows, cross_rows = self.mask_rows(source_ids, target_ids, step.positions[0])
        x, _ = self.decoder(
            step.ids,
            step.context,
            step.self_mask(self_rows),
            step.cross_mask(cross_rows),
            step.positions,
            training=False,
            return_attention=True,
            cache=step,
        )
        return step.finish((to_logits or self.logits)(step.newest(x)))

    def mask_rows(self, source_ids: Tensor, target_ids: Tensor, rows: Tensor) -> tuple:
        """These rows of the decoder's two `masks`, without making the length x length whole."""
        if is_overridden(self.masks, Transformer.masks):  # A subclass's can only be made whole.
            masks = self.masks(source_ids, target_ids)
            return tuple(
                tf.gather(mask, tf.minimum(rows, tf.shape(mask)[-2] - 1), axis=-2)
                for mask in (masks.decoder, masks.cross)
            )
        past = rows[:, None] >= ops.arange(ops.shape(target_ids)[1])
        target_mask = self.real_targets(source_ids, target_ids)[:, None, :]
        return target_mask & past, padding_mask(source_ids, self.pad_id)

    # What Keras and `SequenceModel` ask.

    def compute_mask(self, inputs: tuple[Tensor, ...], previous_mask: Any = None) -> Tensor:
        """The logits carry this mask, so that Keras's own losses and metrics skip padding."""
        return self.real_targets(*inputs)

    def tied_embedding(self) -> keras.layers.Embedding | None:
        if self.final_layer is not None or is_overridden(self.logits, Transformer.logits):
            return None
        if is_overridden(self.call, Transformer.call):
            return None
        return self.decoder.pos_embedding.embedding

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **vars(self.architecture)}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        if isinstance(positions := config.get("positions"), dict):  # One layer, for both stacks.
            config = config | {"positions": keras.layers.deserialize(positions, custom_objects)}
        return super().from_config(config, custom_objects)


def _checked(inputs: Any) -> tuple[Tensor, ...]:
    if not isinstance(inputs, tuple | list) or len(inputs) not in (2, 4):
        found = f"a {type(inputs).__name__}" if keras.tree.is_nested(inputs) else "one array"
        count = f" of {len(inputs)}" if isinstance(inputs, tuple | list) else ""
        raise InputError(
            f"A Transformer takes a tuple of two arrays of ids, not {found}{count}. Call "
            "model((source_ids, target_ids)), or model.fit((source_ids, target_ids), labels)."
        )
    return tuple(inputs)
