"""Search over scripted probabilities, against the plainest possible versions."""

import functools
import itertools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from keras_transformer.decoding.search import beam_search
from keras_transformer.translation.settings import PATIENCE, Settings

END, START, VOCAB, STATES = 0, 1, 3, 101


def script(seed):
    """A language whose next token depends on a hash of the sentence and of its whole prefix."""
    logits = np.random.default_rng(seed).normal(0, 1.5, (STATES, VOCAB))
    return tf.nn.log_softmax(logits.astype("float32")).numpy()


def log_probs_after(table, sentence, prefix):
    return table[
        functools.reduce(lambda h, t: (h * 7 + t + 1) % STATES, [START, *prefix], sentence)
    ]


@functools.cache
def searcher(room):
    vector, scalar = tf.TensorSpec([None], tf.int32), tf.TensorSpec([], tf.int32)

    @tf.function(input_signature=[tf.TensorSpec([STATES, VOCAB]), vector, vector, *[scalar] * 3])
    def search(table, sentences, limits, beam, patience, n_best):
        def step(ids, parents, index, hashes):
            hashes = (tf.gather(hashes, parents, batch_dims=1) * 7 + ids + 1) % STATES
            return tf.gather(table, hashes), hashes

        state = tf.tile(sentences[:, None], [1, beam])
        marks = {"start_id": START, "end_id": END}
        rules = {"penalty": Settings().penalty, "patience": patience, "n_best": n_best}
        return beam_search(step, state, limits, beam=beam, room=room, **marks, **rules)

    return search


def search(table, sentences, limits, beam, n_best=1, room=None, patience=PATIENCE):
    found = searcher(room)(table, sentences, limits, beam, patience, n_best)
    ids, scores = (x.numpy()[:, :n_best] for x in (found.ids, found.scores))
    lengths = np.minimum((ids != END).sum(-1) + 1, np.array(limits)[:, None])
    lengths = np.where(np.isfinite(scores), lengths, 0)
    tokens = [
        [each[:length].tolist() for each, length in zip(*row, strict=True)]
        for row in zip(ids, lengths, strict=True)
    ]
    return tokens, scores


seeds, rooms = st.integers(0, 10_000), st.sampled_from([None, 8])


@given(seeds, st.integers(1, 8), rooms)
def test_a_beam_of_one_is_greedy(seed, limit, room):
    table, greedy = script(seed), []
    while len(greedy) < limit and END not in greedy:
        greedy.append(int(log_probs_after(table, 5, greedy).argmax()))
    assert search(table, [5], [limit], beam=1, room=room)[0] == [[greedy]]


@given(seeds, st.integers(1, 5), rooms)
def test_a_wide_beam_finds_what_exhaustive_search_finds(seed, n_best, room):
    table, limit = script(seed), 4
    everything = [
        list(tokens)
        for length in range(1, limit + 1)
        for tokens in itertools.product(range(VOCAB), repeat=length)
        if END not in tokens[:-1] and (tokens[-1] == END or length == limit)
    ]

    def score(tokens):
        total = sum(log_probs_after(table, 5, tokens[:n])[t] for n, t in enumerate(tokens))
        return total / ((5 + len(tokens)) / 6) ** 0.6

    best = sorted(everything, key=score, reverse=True)[:n_best]
    tokens, scores = search(table, [5], [limit], len(everything), n_best, room)
    assert tokens == [best]
    assert scores[0] == pytest.approx([score(each) for each in best], abs=1e-5)


@given(seeds, st.lists(st.integers(0, 8), min_size=2, max_size=9), st.integers(1, 4), rooms)
def test_batch_mates_change_nothing(seed, limits, beam, room):
    table = script(seed)
    together, scores = search(table, list(range(len(limits))), limits, beam, beam, room)
    for sentence, limit in enumerate(limits):
        alone, own_scores = search(table, [sentence], [limit], beam, beam)
        assert together[sentence] == alone[0]
        np.testing.assert_allclose(scores[sentence], own_scores[0], atol=1e-6)


@given(seeds, st.integers(2, 5), st.integers(1, 3))
def test_it_stops_once_enough_have_ended(seed, beam, patience):
    table, limit, open_ones, ended = script(seed), 8, [(0.0, [])], []
    while open_ones and len(ended) < patience * beam:
        offers = [
            (so_far + gain, [*tokens, token])
            for so_far, tokens in open_ones
            for token, gain in enumerate(log_probs_after(table, 5, tokens))
        ]
        offers.sort(reverse=True)
        ended += [x for x in offers[:beam] if x[1][-1] == END or len(x[1]) == limit]
        open_ones = [x for x in offers if x[1][-1] != END and len(x[1]) < limit][:beam]
    best = max(log_prob / ((5 + len(tokens)) / 6) ** 0.6 for log_prob, tokens in ended)
    assert search(table, [5], [limit], beam, patience=patience)[1] == pytest.approx(best, abs=1e-5)


@given(seeds, st.integers(2, 5))
def test_stopping_early_for_the_best_alone_finds_the_same_best(seed, beam):
    one, every = (search(script(seed), [1, 2], [8, 6], beam, n)[0] for n in (1, beam))
    assert one == [found[:1] for found in every]
