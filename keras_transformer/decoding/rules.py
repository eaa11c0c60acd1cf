"""Rules on logits: which tokens may not come next. Search and sampling obey the same ones."""

import functools
import operator
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from keras_transformer.decoding.search import IMPOSSIBLE
from keras_transformer.layers.common import Tensor

# rule(ids, index) -> which tokens are forbidden; it broadcasts to (batch, beam, vocab_size).
# `ids` are (batch, beam, length). The newest is at `index`, and any after it are padding.
Rule = Callable[[Tensor, Tensor], Tensor]


def obey(rules: Sequence[Rule], logits: Tensor, ids: Tensor, index: Tensor) -> Tensor:
    """The logits, or log-probabilities, with minus infinity for what any rule forbids."""
    if not rules:
        return logits
    forbidden = functools.reduce(operator.or_, (rule(ids, index) for rule in rules))
    return logits + tf.where(forbidden, IMPOSSIBLE, 0.0)


def never(token_ids: Sequence[int], vocab_size: int) -> Rule:
    banned = tf.constant(np.isin(np.arange(vocab_size), token_ids))
    return lambda ids, index: banned


def at_least(count: Tensor, end_id: int, vocab_size: int) -> Rule:
    """No end mark until `count` tokens follow the start mark."""
    is_end = tf.range(vocab_size) == end_id
    return lambda ids, index: is_end & (index < count)


def opening_with(token_id: int, log_probs: Tensor, index: Tensor) -> Tensor:
    """The log-probabilities, changed so that the first token is certain to be this one."""
    certain = tf.where(tf.range(log_probs.shape[-1]) == token_id, 0.0, IMPOSSIBLE)
    return tf.where(index == 0, certain, log_probs)


def no_repeats(size: Tensor, vocab_size: int, largest: int | None = None) -> Rule:
    """No run of `size` tokens comes twice, which ends the loops of greedy search.

    If `size` is a tensor, say what the `largest` is that it may be.
    """

    def rule(ids: Tensor, index: Tensor) -> Tensor:
        batch, beam, length = tf.unstack(tf.shape(ids))
        places = tf.range(length)
        # Each earlier token is forbidden if the size - 1 before it are the newest size - 1.
        repeats = tf.broadcast_to((places >= size - 1) & (places <= index), tf.shape(ids))
        for back in range(1, largest or size):
            newest = tf.gather(ids, [tf.maximum(index + 1 - back, 0)], axis=2)
            repeats &= (tf.roll(ids, back, axis=2) == newest) | (back >= size)
        cells = tf.reshape(tf.range(batch * beam), [batch, beam, 1]) * vocab_size + ids
        counts = tf.math.unsorted_segment_sum(
            tf.cast(repeats, tf.int32), tf.where(repeats, cells, 0), batch * beam * vocab_size
        )
        return tf.reshape(counts > 0, [batch, beam, vocab_size])

    return rule
