"""The decoder alone, as in GPT. With no source to look across at, it has no cross-attention."""

from typing import Any

import keras
from keras import ops

from keras_transformer.decoding.cache import Cache, CacheStep, empty_cache, with_slots
from keras_transformer.errors import InputError
from keras_transformer.keras_private import also_stored_at
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.embedding import tied_logits
from keras_transformer.layers.masks import causal_mask, padding_mask
from keras_transformer.models.cache_check import can_use_cache, is_overridden
from keras_transformer.models.sequence_model import IDS, SequenceModel, has_unbuilt_parts
from keras_transformer.models.stacks import DecoderOnlyStack


@also_stored_at("layers/encoder", lambda model: model.stack)  # In files from before version 0.4.
@serializable
class LanguageModel(SequenceModel):
    """Ids (batch, length) -> the logits of each next token. Its arguments are a `Stack`'s.

    Every id is a token that it may read and write, unless `pad_id` sets one aside for padding.
    """

    ids_spec = IDS

    def __init__(
        self,
        *,
        vocab_size: int,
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
        pad_id: int | None = None,
        layer_class: Any = None,
        layer_arguments: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(pad_id=pad_id, **kwargs)
        self.stack = DecoderOnlyStack(
            vocab_size=vocab_size,
            num_layers=num_layers,
            d_model=d_model,
            num_heads=num_heads,
            dff=dff,
            dropout_rate=dropout_rate,
            norm_first=norm_first,
            activation=activation,
            epsilon=epsilon,
            head_dim=head_dim,
            norm=norm,
            feed_forward=feed_forward,
            positions=positions,
            max_positions=max_positions,
            pad_id=pad_id,
            layer_class=layer_class,
            layer_arguments=layer_arguments,
            dtype=self.dtype_policy.name,
            name="stack",
        )

    def build(self, input_shape: Any = None) -> None:
        self.stack.build((None, None))
        if has_unbuilt_parts(self.stack):
            self.stack(ops.ones((1, 1), "int32"))

    def call(
        self,
        ids: Tensor,
        training: bool = False,
        return_attention: bool = False,
        return_hidden: bool = False,
    ) -> Tensor:
        """The logits, (batch, length, vocab_size). The two flags are those of `Transformer`."""
        if keras.tree.is_nested(ids):
            raise InputError(
                f"A LanguageModel takes one array of ids, not a {type(ids).__name__}. Call "
                "model(ids), or model.fit(ids[:, :-1], ids[:, 1:])."
            )
        mask = self.without_padding(causal_mask(ops.shape(ids)[1]), ids)
        x, weights = self.stack(ids, mask, training=training, return_attention=True)
        output = x if return_hidden else self.logits(x)
        return (output, ops.stack(weights, axis=1)) if return_attention else output

    def without_padding(self, mask: Tensor, ids: Tensor) -> Tensor:
        return mask if self.pad_id is None else mask & padding_mask(ids, self.pad_id)

    def logits(self, x: Tensor) -> Tensor:
        """The embedding's table serves as the last layer too (section 3.4)."""
        rows = ops.reshape(x, (-1, self.stack.d_model))
        logits = tied_logits(rows, self.stack.pos_embedding.embedding)
        return ops.cast(ops.reshape(logits, (*ops.shape(x)[:-1], logits.shape[-1])), "float32")

    # Decoding: `start` once, then `step` for the prompt and for each token.

    def start(self, batch: Tensor = 1, beam: Tensor = 1, room: Tensor = 0) -> Cache:
        """An empty cache. XLA needs `room` for a fixed number of steps."""
        cache = empty_cache(None, batch, beam, room, self.pad_id or 0)
        if not can_use_cache(self, LanguageModel, self.stack):
            return cache
        return with_slots(cache, self.stack)

    def step(
        self, ids: Tensor, parents: Tensor, index: Tensor, cache: Cache, grow: bool = True
    ) -> tuple[Tensor, Cache]:
        """As `Transformer.step`. A prompt goes in at once, as `ids` of (batch, 1, count)."""
        step = CacheStep(cache, self.stack.blocks, ids, parents, index, grow)
        [all_ids] = step.inputs
        if not cache.target:  # This model cannot use the cache, so all of it runs on all tokens.
            return step.finish(self(all_ids)[:, step.last])
        past = step.positions[..., None] >= ops.arange(ops.shape(all_ids)[1])  # The newest rows.
        mask = step.self_mask(self.without_padding(past, all_ids))
        x = self.stack(step.ids, mask, step.positions, training=False, cache=step)
        return step.finish(self.logits(step.newest(x)))

    # What Keras and `SequenceModel` ask.

    def compute_mask(self, ids: Tensor, previous_mask: Any = None) -> Tensor | None:
        """The logits carry this mask, so that Keras's own losses and metrics skip padding."""
        return None if self.pad_id is None else ops.not_equal(ids, self.pad_id)

    def tied_embedding(self) -> keras.layers.Embedding | None:
        if is_overridden(self.call, LanguageModel.call):
            return None
        if is_overridden(self.logits, LanguageModel.logits):
            return None
        return self.stack.pos_embedding.embedding

    def get_config(self) -> dict[str, Any]:
        return {**self.stack.get_config(), **super().get_config()}
