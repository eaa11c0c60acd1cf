"""Beam search (paper, section 6.1). A beam of one is greedy search."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf
from keras import ops

from keras_transformer.decoding.top_k import top_k
from keras_transformer.layers.common import Tensor

# step(ids, parents, index, state) -> (log-probabilities (batch, beam, vocab_size), state).
# `ids` (batch, beam) are the newest tokens, and `parents` says which hypothesis each continues.
# Every tensor in the state has the batch as its first axis.
Step = Callable[[Tensor, Tensor, Tensor, Any], tuple[Tensor, Any]]

# watch(before, growing, gains, tokens, after) sees each step of a search that runs eagerly.
Watch = Callable[[Any, Tensor, Tensor, Tensor, Any], None]

IMPOSSIBLE = float("-inf")


class Beam(NamedTuple):
    """Each sentence's hypotheses, best first. Ids are (batch, beam, room); the rest lack `room`."""

    ids: Tensor  # Of the best that have ended. The end mark fills what is unused.
    scores: Tensor  # Their log-probabilities, divided by the length penalty.
    ended: Tensor  # (batch, 1). How many have.
    open_ids: Tensor  # Of those that go on.
    log_probs: Tensor
    newest: Tensor  # The last token.
    parents: Tensor


def beam_search(
    step: Step,
    state: Any,
    limits: Tensor,
    *,
    beam: Tensor,
    start_id: int,
    end_id: int,
    penalty: Callable[[Tensor], Tensor],
    patience: Tensor,
    n_best: Tensor,
    room: Tensor | None = None,
    watch: Watch | None = None,
) -> Beam:
    """Extend each sentence's `beam` likeliest hypotheses, and set aside those that end.

    A sentence is settled once `patience` times `beam` have ended. With a patience of 0 it is
    settled, as in transformers, once none that goes on beats the worst of those kept. Either way it
    leaves sooner if its `n_best` cannot be beaten, which changes none of those.

    `limits` (batch,) caps each sentence's tokens. Nothing that happens to one sentence depends on
    another. Settled sentences leave the state, unless `room`, a fixed number of steps, asks for the
    fixed shapes that XLA needs.
    """
    batch, limits = tf.shape(limits)[0], limits[:, None]
    longest = tf.reduce_max(limits) if room is None else room
    # No hypothesis can have more children that survive, besides one that is the end mark.
    children = beam + tf.cast(beam > 1, tf.int32)

    def advance(index: Tensor, now: Beam, growing: Tensor, rows: Tensor, state: Any) -> tuple:
        if room is not None:
            log_probs, state = step(now.newest, now.parents, index, state)
            gains, tokens = _best_tokens(log_probs, beam, children)
        else:
            rows, state = _drop_settled(rows, state, tf.reduce_any(growing, axis=1))
            newest, parents = tf.gather(now.newest, rows), tf.gather(now.parents, rows)
            log_probs, state = step(newest, parents, index, state)
            gains, tokens = (
                tf.scatter_nd(rows[:, None], x, [batch, beam, tf.shape(x)[2]])
                for x in _best_tokens(log_probs, beam, children)
            )
        gains = tf.where(growing[..., None], gains, IMPOSSIBLE)
        divisor = penalty(tf.cast(index + 1, tf.float32))
        after = _select(now, gains, tokens, index, divisor, end_id, is_last=index + 1 >= limits)
        if watch:
            watch(now, growing, gains, tokens, after)
        can_win = after.log_probs[:, :1] / divisor > after.scores[:, -1:]
        goes_on = tf.where(patience > 0, after.ended < patience * beam, can_win)
        # What the best would score if all its next tokens were certain.
        hope = after.log_probs[:, :1] / tf.maximum(penalty(tf.cast(limits, tf.float32)), divisor)
        goes_on &= hope > tf.gather(after.scores, [tf.minimum(n_best, beam) - 1], axis=1)
        return index + 1, after, goes_on & (after.log_probs > IMPOSSIBLE), rows, state

    # All hypotheses start out alike, so only the first is possible. A blank has ended already.
    log_probs = tf.broadcast_to(tf.where(tf.range(beam) == 0, 0.0, IMPOSSIBLE), [batch, beam])
    scores = tf.where(limits > 0, IMPOSSIBLE, log_probs)
    ids, zeros = tf.fill([batch, beam, longest], end_id), tf.zeros([batch, beam], tf.int32)
    first = Beam(ids, scores, tf.zeros_like(limits), ids, log_probs, zeros + start_id, zeros)
    start = (tf.constant(0), first, (limits > 0) & (log_probs == 0), tf.range(batch), state)
    return tf.while_loop(
        lambda index, now, growing, rows, state: tf.reduce_any(growing) & (index < longest),
        advance,
        start,
        shape_invariants=tf.nest.map_structure(may_change, start),
    )[1]


def _best_tokens(log_probs: Tensor, beam: Tensor, count: Tensor) -> tuple[Tensor, Tensor]:
    batch, _, vocab_size = ops.shape(log_probs)
    count = tf.minimum(count, vocab_size)
    gains, tokens = top_k(tf.reshape(log_probs, [-1, vocab_size]), count)
    return tf.reshape(gains, [batch, beam, count]), tf.reshape(tokens, [batch, beam, count])


def _select(
    now: Beam,
    gains: Tensor,
    tokens: Tensor,
    index: Tensor,
    divisor: Tensor,
    end_id: int,
    is_last: Tensor,
) -> Beam:
    """Extend each hypothesis by each of its `tokens`, (batch, beam, children); keep the best."""
    batch, beam, children = tf.unstack(tf.shape(gains))
    log_probs = tf.reshape(now.log_probs[..., None] + gains, [batch, beam * children])
    # Twice the beam: even if `beam` of them end, as many go on.
    log_probs, chosen = tf.math.top_k(log_probs, beam * tf.minimum(children, 2))
    newest = _rows(tf.reshape(tokens, [batch, beam * children]), chosen)
    parents = chosen // children
    here = tf.range(tf.shape(now.ids)[2]) == index
    ids = tf.where(here, newest[..., None], _rows(now.open_ids, parents))
    ends = (newest == end_id) | is_last

    new_scores = tf.where(ends, log_probs / divisor, IMPOSSIBLE)[:, :beam]
    scores, best = tf.math.top_k(tf.concat([now.scores, new_scores], axis=1), beam)
    log_probs, kept = tf.math.top_k(tf.where(ends, IMPOSSIBLE, log_probs), beam)
    return Beam(
        ids=_rows(tf.concat([now.ids, ids[:, :beam]], axis=1), best),
        scores=scores,
        ended=now.ended + tf.reduce_sum(tf.cast(new_scores > IMPOSSIBLE, tf.int32), 1, True),
        open_ids=_rows(ids, kept),
        log_probs=log_probs,
        newest=_rows(newest, kept),
        parents=_rows(parents, kept),
    )


def _rows(x: Tensor, chosen: Tensor) -> Tensor:
    return tf.gather(x, chosen, batch_dims=1)


def _drop_settled(rows: Tensor, state: Any, unsettled: Tensor) -> tuple[Tensor, Any]:
    """Copying the state costs too, so wait until a tenth of its sentences can go."""
    keep = tf.where(tf.gather(unsettled, rows))[:, 0]
    return tf.cond(
        10 * tf.size(keep) <= 9 * tf.size(rows),
        lambda: tf.nest.map_structure(lambda x: tf.gather(x, keep), (rows, state)),
        lambda: (rows, state),
    )


def may_change(x: Tensor) -> tf.TensorShape:
    """Between steps the batch shrinks and a cache grows. The width of its vectors stays."""
    return tf.TensorShape([None] * min(x.shape.rank, 3)).concatenate(x.shape[3:])
