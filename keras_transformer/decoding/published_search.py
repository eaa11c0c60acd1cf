"""Beam search as transformers runs it. Published checkpoints' settings were tuned for this one.

It differs from the paper's, in search.py, in three ways. A hypothesis that ends is set aside, so
the beam stays full. Its score is divided by length^alpha. And the search stops by a rule of thumb,
without which the usual alpha of 2 would make every summary as long as it may be.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from keras_transformer.decoding.search import IMPOSSIBLE, Step, Watch, extend, first_log_probs
from keras_transformer.layers.common import Tensor


class FullBeam(NamedTuple):
    """Each sentence's hypotheses, best first. Ids are (batch, beam, room); the rest lack `room`."""

    ids: Tensor  # Of those that have ended.
    scores: Tensor
    open_ids: Tensor
    log_probs: Tensor
    newest: Tensor
    parents: Tensor


def published_search(
    step: Step,
    state: Any,
    limits: Tensor,
    *,
    beam: Tensor,
    start_id: int,
    end_id: int,
    alpha: Tensor,
    early_stopping: Tensor,
    room: Tensor | None = None,
    watch: Watch | None = None,
) -> FullBeam:
    """As `beam_search`. With `early_stopping`, a sentence is settled once `beam` have ended.

    Without, it goes on while its best open hypothesis, as it stands, beats the worst of those.
    """
    batch, limits = tf.shape(limits)[0], limits[:, None]

    def select(now: FullBeam, growing: Tensor, gains: Tensor, tokens: Tensor, index: Tensor) -> Any:
        children = tf.shape(gains)[2]
        log_probs = tf.where(growing[..., None], now.log_probs[..., None] + gains, IMPOSSIBLE)
        count = beam * tf.minimum(children, 2)  # Even if `beam` of them end, as many go on.
        log_probs, chosen = tf.math.top_k(tf.reshape(log_probs, [batch, beam * children]), count)
        newest = _rows(tf.reshape(tokens, [batch, beam * children]), chosen)
        parents = chosen // children
        here = tf.range(tf.shape(now.ids)[2]) == index
        ids = tf.where(here, newest[..., None], _rows(now.open_ids, parents))
        ends = (newest == end_id) | (index + 1 >= limits)
        penalty = tf.cast(index + 1, tf.float32) ** alpha

        scores = tf.where(ends, log_probs / penalty, IMPOSSIBLE)[:, :beam]
        scores, best = tf.math.top_k(tf.concat([now.scores, scores], axis=1), beam)
        ended = _rows(tf.concat([now.ids, ids[:, :beam]], axis=1), best)
        log_probs, kept = tf.math.top_k(tf.where(ends, IMPOSSIBLE, log_probs), beam)
        now = FullBeam(
            ended, scores, _rows(ids, kept), log_probs, _rows(newest, kept), _rows(parents, kept)
        )
        worst = scores[:, -1:]
        hopeful = tf.where(early_stopping, worst == IMPOSSIBLE, log_probs[:, :1] / penalty > worst)
        return now, hopeful & (log_probs > IMPOSSIBLE)

    log_probs = first_log_probs(batch, beam)
    zeros = tf.zeros([batch, beam], tf.int32)
    ids = tf.fill([batch, beam, tf.reduce_max(limits) if room is None else room], end_id)
    scores = tf.where(limits > 0, IMPOSSIBLE, log_probs)  # A blank has ended already.
    first = FullBeam(ids, scores, ids, log_probs, zeros + start_id, zeros)
    children = beam + tf.cast(beam > 1, tf.int32)  # One of them may be the end mark.
    growing = (limits > 0) & (log_probs == 0)
    return extend(
        step, state, first, growing, select, children, fixed=room is not None, watch=watch
    )


def _rows(x: Tensor, chosen: Tensor) -> Tensor:
    return tf.gather(x, chosen, batch_dims=1)
