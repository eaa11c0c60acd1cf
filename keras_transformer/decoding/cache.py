"""The key/value cache: decoding through the model's own `call`, without repeating its work.

At each step the model is called just as in training, on the source and the whole target so far. So
its masks, and whatever else a subclass changes, act here too. But where the model says `cached`:

- the encoder is not run, for its output was kept;
- the decoder is run on the newest tokens only;
- an attention gets the keys and values that were kept, with those of the newest tokens added.

The hypotheses of a beam share one cache. Each step adds a slot for each of them, and a hypothesis
sees only the slots that its ancestors wrote. So when the search reorders its hypotheses, only the
small mask `ancestors` moves, never a key or a value.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NamedTuple

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.layers.common import Tensor
from keras_transformer.layers.kernels.positions import key_positions
from keras_transformer.layers.kernels.products import times_table
from keras_transformer.layers.kernels.shortcuts import shortcuts


class KeyValues(NamedTuple):
    """Each is (batch, heads, length, depth)."""

    keys: Tensor
    values: Tensor


class Cache(NamedTuple):
    """All that is remembered between steps. A language model has none of the first three."""

    source_ids: tuple[Tensor, ...]  # (batch, beam, source_len)
    context: tuple[Tensor, ...]  # The encoder's output: (batch, 1, source_len, d_model)
    source: tuple[KeyValues, ...]  # For each layer's cross-attention.
    target_ids: Tensor  # (batch, beam, length)
    target: tuple[KeyValues, ...]  # For each layer's self-attention, with length * beam slots.
    ancestors: Tensor  # (batch, beam, slots)


def stacks_of(model: keras.Model) -> list[Any]:
    """An encoder, if the model has one, and then the stack that writes."""
    return [layer for layer in model.layers if hasattr(layer, "blocks")]


def start_without_keeping(
    model: keras.Model, source_ids: Tensor | None, batch: Tensor, beam: Tensor, room: Tensor
) -> Cache:
    """A cache that holds only ids. With it, `advance` runs the whole model for each token."""
    sources = () if source_ids is None else (tf.tile(source_ids[:, None], [1, beam, 1]),)
    target_ids = tf.fill([batch, beam, room], model.pad_id)
    return Cache(sources, (), (), target_ids, (), tf.zeros([batch, beam, room * beam], tf.bool))


def start(
    model: keras.Model, source_ids: Tensor | None, batch: Tensor, beam: Tensor, room: Tensor
) -> Cache:
    """Encode and project the source, once. The cache has `room` for so many tokens, or grows."""
    cache = start_without_keeping(model, source_ids, batch, beam, room)
    decoder = stacks_of(model)[-1]
    if source_ids is not None:
        context = _context(model, decoder, source_ids)
        source = tuple(KeyValues(*each.cross_attention.project(context)) for each in decoder.blocks)
        cache = cache._replace(context=(context[:, None],), source=source)

    with tf.init_scope():  # One token shows the shapes. This keeps it out of any graph.
        token = tf.zeros([1, 1, decoder.d_model], decoder.compute_dtype)
        one = tuple(KeyValues(*each.self_attention.project(token)) for each in decoder.blocks)
    slots = room * beam
    empty = tf.nest.map_structure(
        lambda x: tf.zeros([batch, x.shape[1], slots, x.shape[3]], x.dtype), one
    )
    return cache._replace(target=empty)


def _context(model: keras.Model, decoder: keras.layers.Layer, source_ids: Tensor) -> Tensor:
    """What the model's `call` hands to its decoder."""
    handed = []

    def note(target_ids: Tensor, context: Tensor, *_: Any, **__: Any) -> tuple[Tensor, list]:
        handed.append(context)
        return context[:, :1], []

    with shortcuts({decoder: note}):
        model((source_ids, tf.zeros_like(source_ids[:, :1])))
    return handed[0]


def advance(
    model: keras.Model, cache: Cache, ids: Tensor, parents: Tensor, index: Tensor, grow: bool
) -> tuple[Tensor, Cache]:
    """Add `ids`, (batch, beam, count), from position `index` on. Gives the logits that follow.

    `parents` says which hypothesis of the last step each one continues. Only a growing cache with a
    beam of one takes several tokens at once, such as a prompt.
    """
    batch, beam, count = ops.shape(ids)
    at = None if grow else index
    own_slots = tf.range(beam * count) % beam == tf.range(beam)[:, None]
    own_slots = tf.broadcast_to(own_slots, [batch, beam, beam * count])
    cache = cache._replace(
        target_ids=_append(tf.gather(cache.target_ids, parents, batch_dims=1), ids, at),
        ancestors=_append(tf.gather(cache.ancestors, parents, batch_dims=1), own_slots, at),
    )
    *sources, targets = (
        tf.reshape(x, [batch * beam, tf.shape(x)[2]]) for x in (*cache.source_ids, cache.target_ids)
    )
    inputs = (*sources, targets) if sources else targets
    if not cache.target:
        return tf.reshape(model(inputs)[:, index + count - 1], [batch, beam, -1]), cache
    step = _Step(model, cache, ids, index, at)
    with shortcuts(step.shortcuts):
        logits = model(inputs)
    # Squeezing, unlike slicing, copies nothing. It also fails if the model ignored the shortcuts.
    logits = tf.reshape(tf.squeeze(logits, 1), [batch, beam, logits.shape[-1]])
    return logits, cache._replace(target=tuple(step.target))


class _Step:
    """What stands in for the model's parts during one call. `target` gains the new keys."""

    def __init__(
        self, model: keras.Model, cache: Cache, ids: Tensor, index: Tensor, at: Tensor | None
    ) -> None:
        *encoders, self.decoder = stacks_of(model)
        self.cache, self.at, self.target = cache, at, list(cache.target)
        self.batch, self.beam, self.count = ops.shape(ids)
        self.positions = index + tf.range(self.count)
        self.slot_positions = tf.range(tf.shape(cache.ancestors)[2]) // self.beam
        self.context = tf.squeeze(cache.context[0], 1) if cache.context else None
        self.shortcuts: dict[Callable, Callable] = {
            self.decoder: self.decode_newest,
            key_positions: lambda _: self.slot_positions[None],
            **dict.fromkeys(encoders, lambda *_, **__: (self.context, [])),
        }
        for layer, block in enumerate(self.decoder.blocks):
            own = block.self_attention.project
            self.shortcuts[own] = partial(self.with_earlier, layer, own)
            if cache.source:
                cross = block.cross_attention.project
                self.shortcuts[cross] = partial(self.of_source, layer, cross)

    def decode_newest(self, target_ids: Tensor, *arguments: Tensor, **options: Any) -> tuple:
        """A sentence's hypotheses go side by side in one row, and the mask keeps them apart."""
        if self.cache.context:
            context, self_mask, cross_mask, _ = arguments
            others = [context, self.over_slots(self_mask), self.newest_rows(cross_mask)]
        else:
            others = [self.over_slots(arguments[0])]
        newest = tf.gather(target_ids, self.positions, axis=1)
        newest = tf.reshape(newest, [self.batch, self.beam * self.count])
        x, weights = self.decoder(newest, *others, self.positions[None], **options)
        x = tf.reshape(x, [self.batch * self.beam, self.count, x.shape[-1]])
        return x if x.shape[1] == 1 else x[:, -1:], weights

    def newest_rows(self, mask: Tensor) -> Tensor:
        """Of one of the model's masks. -> (batch, beam * count, key_len)."""
        _, queries, keys = ops.shape(mask)
        rows = tf.gather(mask, tf.minimum(self.positions, queries - 1), axis=1)
        rows = tf.broadcast_to(rows, [self.batch * self.beam, self.count, keys])
        return tf.reshape(rows, [self.batch, self.beam * self.count, keys])

    def over_slots(self, mask: Tensor) -> Tensor:
        """A hypothesis sees a slot if an ancestor wrote it, and the model's mask allows it."""
        allowed = tf.gather(self.newest_rows(mask), self.slot_positions, axis=2)
        return allowed & self.cache.ancestors

    def with_earlier(self, layer: int, project: Callable, newest: Tensor) -> KeyValues:
        pairs = zip(self.cache.target[layer], project(newest), strict=True)
        self.target[layer] = KeyValues(*(_append(kept, new, self.at) for kept, new in pairs))
        return self.target[layer]

    def of_source(self, layer: int, project: Callable, context: Tensor) -> KeyValues:
        """A subclass may have changed the context on its way here."""
        return self.cache.source[layer] if context is self.context else project(context)


def _append(past: Tensor, new: Tensor, at: Tensor | None) -> Tensor:
    """Put `new` after `past` along axis 2, the axis of tokens.

    With `at=None` the result grows. XLA needs fixed shapes, so there `past` is made at its full
    size, a whole number of times that of `new`, and `new` replaces part number `at`.
    """
    if at is None:
        return tf.concat([past, new], axis=2)
    # Not a slice update, which would put an operation that only XLA has into every export.
    rank, size, slots = len(past.shape), ops.shape(new)[2], ops.shape(past)[2]
    here = tf.reshape(tf.range(slots) // size == at, [1, 1, slots, 1][:rank])
    return tf.where(here, tf.tile(new, [1, 1, slots // size, 1][:rank]), past)


def transposed_once(model: keras.Model) -> AbstractContextManager[None]:
    """Search inside this, and tied embeddings are transposed now, not at every step.

    A product that must transpose a large table takes up to ten times as long.
    """
    stacks = stacks_of(model)
    if not stacks:
        return shortcuts({})
    tied = stacks[-1].pos_embedding.embedding
    table = tf.transpose(ops.cast(tied.embeddings, tied.compute_dtype))

    def product(rows: Tensor, embedding: keras.layers.Embedding) -> Tensor:
        return tf.matmul(rows, table) if embedding is tied else times_table(rows, embedding)

    return shortcuts({times_table: product})
