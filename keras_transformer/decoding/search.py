"""Beam search (paper, section 6.1). A beam of one is greedy search."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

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

Hypotheses = TypeVar("Hypotheses", bound=Any)  # They have `ids`, `newest` and `parents`.

IMPOSSIBLE = float("-inf")


class Beam(NamedTuple):
    """Each sentence's hypotheses, best first. All but `ids` are (batch, beam)."""

    ids: Tensor  # (batch, beam, room). The end mark fills what is unused.
    lengths: Tensor  # Tokens so far, the end mark included.
    log_probs: Tensor
    scores: Tensor  # log_probs / length_penalty(lengths)
    newest: Tensor  # The last token.
    parents: Tensor


def length_penalty(length: Tensor, alpha: float) -> Tensor:
    """Every token lowers a probability, so without this short answers win (Wu et al., 2016)."""
    return ((5 + tf.cast(length, tf.float32)) / 6) ** alpha


def beam_search(
    step: Step,
    state: Any,
    limits: Tensor,
    *,
    beam: Tensor,
    start_id: int,
    end_id: int,
    n_best: Tensor = 1,
    alpha: float = 0.6,
    room: Tensor | None = None,
    watch: Watch | None = None,
) -> Beam:
    """Keep the `beam` best hypotheses of each sentence until its `n_best` cannot be beaten.

    `limits` (batch,) caps each sentence's tokens. Nothing that happens to one sentence depends on
    another. Settled sentences leave the state, unless `room`, a fixed number of steps, asks for the
    fixed shapes that XLA needs.
    """
    batch = tf.shape(limits)[0]
    limits = limits[:, None]

    def is_open(now: Beam) -> Tensor:
        """Which hypotheses may still grow: those of unsettled sentences that have not ended."""
        growing = (now.newest != end_id) & (now.lengths < limits) & (now.log_probs > IMPOSSIBLE)
        hope = now.log_probs / length_penalty(limits, alpha)  # If all its next tokens were certain.
        hope = tf.reduce_max(tf.where(growing, hope, IMPOSSIBLE), axis=1, keepdims=True)
        safe = tf.reduce_sum(tf.cast(~growing & (now.scores >= hope), tf.int32), axis=1)
        return growing & (safe < n_best)[:, None]

    def select(now: Beam, growing: Tensor, gains: Tensor, tokens: Tensor, index: Tensor) -> tuple:
        now = _select(now, growing, gains, tokens, index, end_id, alpha)
        return now, is_open(now)

    log_probs = first_log_probs(batch, beam)
    zeros = tf.zeros([batch, beam], tf.int32)
    ids = tf.fill([batch, beam, tf.reduce_max(limits) if room is None else room], end_id)
    first = Beam(ids, zeros, log_probs, log_probs, zeros + start_id, zeros)
    growing = (limits > 0) & (log_probs == 0)
    # No hypothesis can have more than `beam` children that survive, so look no further.
    return extend(
        step, state, first, growing, select, children=beam, fixed=room is not None, watch=watch
    )


def first_log_probs(batch: Tensor, beam: Tensor) -> Tensor:
    """All hypotheses start out alike, so only the first is possible."""
    return tf.broadcast_to(tf.where(tf.range(beam) == 0, 0.0, IMPOSSIBLE), [batch, beam])


def extend(
    step: Step,
    state: Any,
    first: Hypotheses,
    growing: Tensor,
    select: Callable[..., tuple[Hypotheses, Tensor]],
    children: Tensor,
    fixed: bool,
    watch: Watch | None = None,
) -> Hypotheses:
    """The loop: find each hypothesis's likeliest `children`, and `select` among them."""
    batch, beam, room = tf.unstack(tf.shape(first.ids))

    def advance(index: Tensor, now: Any, growing: Tensor, rows: Tensor, state: Any) -> tuple:
        if fixed:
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
        after, still_growing = select(now, growing, gains, tokens, index)
        if watch:
            watch(now, growing, gains, tokens, after)
        return index + 1, after, still_growing, rows, state

    start = (tf.constant(0), first, growing, tf.range(batch), state)
    return tf.while_loop(
        lambda index, now, growing, rows, state: tf.reduce_any(growing) & (index < room),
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
    growing: Tensor,
    gains: Tensor,
    tokens: Tensor,
    index: Tensor,
    end_id: int,
    alpha: float,
) -> Beam:
    """Extend each hypothesis by each of its `tokens`, (batch, beam, children); keep the best."""
    batch, beam, children = tf.unstack(tf.shape(gains))
    # A hypothesis that is over has one child: itself, unchanged.
    gains = tf.where(growing[..., None], gains, tf.where(tf.range(children) == 0, 0.0, IMPOSSIBLE))
    log_probs = now.log_probs[..., None] + gains
    lengths = now.lengths + tf.cast(growing, tf.int32)
    scores = log_probs / length_penalty(lengths, alpha)[..., None]
    scores, chosen = tf.math.top_k(tf.reshape(scores, [batch, beam * children]), beam)
    parents = chosen // children

    def of_parent(x: Tensor) -> Tensor:
        return tf.gather(x, parents, batch_dims=1)

    def of_child(x: Tensor) -> Tensor:
        return tf.gather(tf.reshape(x, [batch, beam * children]), chosen, batch_dims=1)

    grew = of_parent(growing)
    newest = tf.where(grew, of_child(tokens), of_parent(now.newest))
    here = tf.range(tf.shape(now.ids)[2]) == index
    ids = tf.where(here, tf.where(grew, newest, end_id)[..., None], of_parent(now.ids))
    return Beam(ids, of_parent(lengths), of_child(log_probs), scores, newest, parents)


def _drop_settled(rows: Tensor, state: Any, unsettled: Tensor) -> tuple[Tensor, Any]:
    """Copying the state costs too, so wait until a fifth of its sentences can go."""
    keep = tf.where(tf.gather(unsettled, rows))[:, 0]
    return tf.cond(
        5 * tf.size(keep) <= 4 * tf.size(rows),
        lambda: tf.nest.map_structure(lambda x: tf.gather(x, keep), (rows, state)),
        lambda: (rows, state),
    )


def may_change(x: Tensor) -> tf.TensorShape:
    """Between steps the batch shrinks and a cache grows. The width of its vectors stays."""
    return tf.TensorShape([None] * min(x.shape.rank, 3)).concatenate(x.shape[3:])
