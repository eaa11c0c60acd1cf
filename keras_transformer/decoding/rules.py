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


def never_saying(words: Sequence[Sequence[int]], vocab_size: int) -> list[Rule]:
    """No word, which is a run of tokens, may be completed."""
    alone, longer = [w[0] for w in words if len(w) == 1], [w for w in words if len(w) > 1]
    width = max(map(len, longer), default=1) - 1
    # (words, width). What comes before a short word does not matter, and is -1.
    openings = np.array([[-1] * (width + 1 - len(w)) + [*w[:-1]] for w in longer], "int32")

    def rule(ids: Tensor, index: Tensor) -> Tensor:
        places = index + 1 - width + tf.range(width)
        newest = tf.where(places >= 0, tf.gather(ids, tf.maximum(places, 0), axis=2), -1)
        is_begun = tf.reduce_all(tf.equal(newest[:, :, None], openings) | (openings < 0), axis=3)
        return _among(tf.constant([word[-1] for word in longer]), is_begun, vocab_size)

    return [never(alone, vocab_size)] * bool(alone) + [rule] * bool(longer)


def at_least(count: Tensor, end_id: int, vocab_size: int) -> Rule:
    """No end mark until `count` tokens follow the start mark."""
    is_end = tf.range(vocab_size) == end_id
    return lambda ids, index: is_end & (index < count)


def forced(token_id: int, log_probs: Tensor, when: Tensor) -> Tensor:
    """The log-probabilities or, `when` that is true, those that make this token certain."""
    certain = tf.where(tf.range(log_probs.shape[-1]) == token_id, 0.0, IMPOSSIBLE)
    return tf.where(when, certain, log_probs)


def penalized(penalty: float, logits: Tensor, ids: Tensor, index: Tensor) -> Tensor:
    """Above 1, a penalty lowers the logit of each token that has come (Keskar et al., 2019)."""
    if penalty == 1:
        return logits
    has_come = no_repeats(1, logits.shape[-1])(ids, index)
    return tf.where(has_come, tf.where(logits < 0, logits * penalty, logits / penalty), logits)


def no_repeats(size: Tensor, vocab_size: int, largest: int | None = None) -> Rule:
    """No run of `size` tokens comes twice, which ends the loops of greedy search.

    If `size` is a tensor, say what the `largest` is that it may be.
    """

    def rule(ids: Tensor, index: Tensor) -> Tensor:
        places = tf.range(tf.shape(ids)[2])
        # Each earlier token is forbidden if the size - 1 before it are the newest size - 1.
        repeats = tf.broadcast_to((places >= size - 1) & (places <= index), tf.shape(ids))
        for back in range(1, largest or size):
            newest = tf.gather(ids, [tf.maximum(index + 1 - back, 0)], axis=2)
            repeats &= (tf.roll(ids, back, axis=2) == newest) | (back >= size)
        return _among(ids, repeats, vocab_size)

    return rule


def _among(ids: Tensor, chosen: Tensor, vocab_size: int) -> Tensor:
    """Which tokens are among the `ids` that are `chosen`, (batch, beam, n). -> (..., vocab_size)"""
    batch, beam, _ = tf.unstack(tf.shape(chosen))
    cells = tf.reshape(tf.range(batch * beam), [batch, beam, 1]) * vocab_size + ids
    counts = tf.math.unsorted_segment_sum(
        tf.cast(chosen, tf.int32), tf.where(chosen, cells, 0), batch * beam * vocab_size
    )
    return tf.reshape(counts > 0, [batch, beam, vocab_size])
