"""The key/value cache, with which a decoding step runs only the newest token.

The causal mask keeps earlier tokens from changing, so their keys and values can be kept. Those of
the source are made once. A model's `step` makes a `CacheStep` from the `Cache`, passes it down to
its attentions as their `cache`, and reads the grown `Cache` back.

The hypotheses of a beam share one cache. Each step adds a slot for each of them, and a hypothesis
sees only the slots that its ancestors wrote. So when the search reorders its hypotheses, only the
small mask `ancestors` moves, never a key or a value.
"""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.layers.attention import MultiHeadAttention
from keras_transformer.layers.common import Tensor


class KeyValues(NamedTuple):
    """Each is (batch, heads, length, depth)."""

    keys: Tensor
    values: Tensor


class Cache(NamedTuple):
    """All that is remembered between steps. A language model has none of the first three.

    A model that cannot use the cache keeps only the ids, and its `target` is empty.
    """

    source_ids: tuple[Tensor, ...]  # (batch, beam, source_len)
    context: tuple[Tensor, ...]  # The encoder's output: (batch, 1, source_len, d_model)
    source: tuple[KeyValues, ...]  # For each layer's cross-attention.
    target_ids: Tensor  # (batch, beam, length)
    target: tuple[KeyValues, ...]  # For each layer's self-attention, with length * beam slots.
    ancestors: Tensor  # (batch, beam, slots)


def empty_cache(
    source_ids: Tensor | None, batch: Tensor, beam: Tensor, room: Tensor, pad_id: int
) -> Cache:
    """One that holds only ids. It has `room` for so many tokens or, if that is 0, it grows."""
    sources = () if source_ids is None else (tf.tile(source_ids[:, None], [1, beam, 1]),)
    target_ids = tf.fill([batch, beam, room], pad_id)
    return Cache(sources, (), (), target_ids, (), tf.zeros([batch, beam, room * beam], tf.bool))


def with_slots(cache: Cache, stack: keras.layers.Layer) -> Cache:
    """Add a place for the keys and values of each of the stack's self-attentions."""
    with tf.init_scope():  # One token shows the shapes. This keeps it out of any graph.
        token = tf.zeros([1, 1, stack.d_model], stack.compute_dtype)
        one = tuple(KeyValues(*block.self_attention.project(token)) for block in stack.blocks)
    batch, _, slots = ops.shape(cache.ancestors)
    empty = tf.nest.map_structure(
        lambda x: tf.zeros([batch, x.shape[1], slots, x.shape[3]], x.dtype), one
    )
    return cache._replace(target=empty)


def with_source(cache: Cache, decoder: keras.layers.Layer, context: Tensor) -> Cache:
    """Add the encoder's output, and the keys and values that each cross-attention makes of it."""
    source = tuple(KeyValues(*block.cross_attention.project(context)) for block in decoder.blocks)
    return cache._replace(context=(context[:, None],), source=source)


class CacheStep:
    """The cache during one step, which adds `ids` to each hypothesis from position `index` on.

    Args:
        blocks: The layers whose keys and values the cache holds.
        ids: (batch, beam). A growing cache with a beam of one also takes several tokens at once,
            such as a prompt, as (batch, 1, count).
        parents: (batch, beam). Which hypothesis of the last step each one continues.
        grow: Whether the cache grows, or else its room is filled.
    """

    def __init__(
        self,
        cache: Cache,
        blocks: Sequence[keras.layers.Layer],
        ids: Tensor,
        parents: Tensor,
        index: Tensor,
        grow: bool,
    ) -> None:
        ids = tf.cast(ids, tf.int32)
        ids = ids[..., None] if len(ids.shape) == 2 else ids
        self.batch, self.beam, self.count = batch, beam, count = ops.shape(ids)
        self.last = index + count - 1
        self._at = at = None if grow else index

        own_slots = tf.range(beam * count) % beam == tf.range(beam)[:, None]
        own_slots = tf.broadcast_to(own_slots, [batch, beam, beam * count])
        self._cache = cache = cache._replace(
            target_ids=_append(tf.gather(cache.target_ids, parents, batch_dims=1), ids, at),
            ancestors=_append(tf.gather(cache.ancestors, parents, batch_dims=1), own_slots, at),
        )
        # What the model's `call` would be given: all ids so far, in a row for each hypothesis.
        self.inputs = tuple(
            tf.reshape(x, [batch * beam, tf.shape(x)[2]])
            for x in (*cache.source_ids, cache.target_ids)
        )
        # What its decoder is given instead: a sentence's new tokens, side by side in one row.
        self.ids = tf.reshape(ids, [batch, beam * count])
        self.positions = index + tf.range(count)[None]
        self.key_positions = tf.range(tf.shape(cache.ancestors)[2])[None] // beam
        self.context = tf.squeeze(cache.context[0], 1) if cache.context else None
        self._target = {blocks[n].self_attention: kept for n, kept in enumerate(cache.target)}
        self._source = {blocks[n].cross_attention: kept for n, kept in enumerate(cache.source)}

    def cross_mask(self, rows: Tensor) -> Tensor:
        """The new tokens' rows of a mask, (batch * beam, count, key_len), side by side as `ids`."""
        key_len = ops.shape(rows)[-1]
        rows = tf.broadcast_to(rows, [self.batch * self.beam, self.count, key_len])
        return tf.reshape(rows, [self.batch, self.beam * self.count, key_len])

    def self_mask(self, rows: Tensor) -> Tensor:
        """Likewise. A hypothesis sees a slot if an ancestor wrote it, and its row allows it."""
        allowed = tf.gather(self.cross_mask(rows), self.key_positions[0], axis=2)
        return allowed & self._cache.ancestors

    def project(self, attention: MultiHeadAttention, context: Tensor) -> tuple[Tensor, Tensor]:
        """`attention.project(context)`. A subclass may have changed the context on its way here."""
        if attention in self._source and context is self.context:
            return self._source[attention]
        return attention.project(context)

    def extend(self, attention: MultiHeadAttention, keys: Tensor, values: Tensor) -> KeyValues:
        """In self-attention, keep these, and give them with those of the earlier tokens."""
        if attention not in self._target:
            return KeyValues(keys, values)
        earlier = self._target[attention]
        self._target[attention] = KeyValues(
            _append(earlier.keys, keys, self._at), _append(earlier.values, values, self._at)
        )
        return self._target[attention]

    def newest(self, x: Tensor) -> Tensor:
        """Of the decoder's output, each hypothesis's last vector. -> (batch * beam, 1, d_model)"""
        x = tf.reshape(x, [self.batch * self.beam, self.count, x.shape[-1]])
        return x if x.shape[1] == 1 else x[:, -1:]

    def finish(self, logits: Tensor) -> tuple[Tensor, Cache]:
        """Each hypothesis's logits as (batch, beam, vocab_size), and the next step's cache."""
        logits = tf.reshape(logits, [self.batch, self.beam, logits.shape[-1]])
        return logits, self._cache._replace(target=tuple(self._target.values()))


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
