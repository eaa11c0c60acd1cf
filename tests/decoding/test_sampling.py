"""Rules on logits, sampling, and generating with a language model."""

import functools

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import keras_transformer as kt
from helpers import SIZES, randomised, small_model
from keras_transformer.decoding import rules
from keras_transformer.decoding.sampling import sample

PROBABILITIES = np.array([0.1, 0.5, 0.15, 0.25], "float32")


@pytest.mark.parametrize(
    ("temperature", "top_p", "shares"),
    [
        (1.0, 1.0, PROBABILITIES),
        (0.5, 1.0, PROBABILITIES**2),
        (1.0, 0.7, [0, 0.5, 0, 0.25]),
        (1.0, 0.76, [0, 0.5, 0.15, 0.25]),
        (1.0, 0.01, [0, 1, 0, 0]),
        (1e-45, 1.0, [0, 1, 0, 0]),
        (0.0, 1.0, [0, 1, 0, 0]),
    ],
)
def test_tokens_are_drawn_in_their_shares(temperature, top_p, shares):
    drawn = sample(np.log(np.tile(PROBABILITIES, (20_000, 1))), temperature, top_p, (1, 2))
    found, expected = np.bincount(drawn, minlength=4) / 20_000, np.divide(shares, np.sum(shares))
    np.testing.assert_allclose(found, expected, atol=0.015)
    np.testing.assert_array_equal(found == 0, expected == 0)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12), st.integers(1, 4), st.integers(0, 3))
def test_no_repeats_forbids_just_the_tokens_that_would_repeat(ids, size, padding):
    def runs(ids):
        return [tuple(ids[start : start + size]) for start in range(len(ids) - size + 1)]

    expected = [bool(set(runs([*ids, token])[-1:]) & set(runs(ids))) for token in range(4)]
    beams = tf.constant([[[3] * len(ids) + [0] * padding, ids + [0] * padding]])
    assert rules.no_repeats(size, 4)(beams, len(ids) - 1)[0, 1].numpy().tolist() == expected


@pytest.mark.parametrize("limit", [{"top_k": 2}, {"min_p": 0.4}])
def test_a_checkpoint_can_narrow_the_draw(limit):
    drawn = sample(np.log(np.tile(PROBABILITIES, (500, 1))), 1.0, 1.0, (1, 2), **limit)
    assert set(drawn.numpy()) == {1, 3}


few_ids = st.lists(st.integers(0, 3), min_size=1, max_size=4)


@given(few_ids, st.lists(few_ids, max_size=6), st.integers(0, 2))
def test_just_the_tokens_that_would_complete_a_bad_word_are_forbidden(ids, words, padding):
    expected = [any([*ids, token][-len(word) :] == word for word in words) for token in range(4)]
    beams = tf.constant([[[3] * len(ids) + [0] * padding, ids + [0] * padding]])
    found = rules.obey(rules.never_saying(words, 4), tf.zeros((1, 2, 4)), beams, len(ids) - 1)
    assert np.isinf(found[0, 1]).tolist() == expected


def test_a_penalty_lowers_each_token_that_has_come_once():
    logits, ids = tf.constant([[[4.0, -4.0, 4.0, -4.0]]]), tf.constant([[[0, 1, 0, 2]]])
    assert rules.penalized(2.0, logits, ids, 2)[0, 0].numpy().tolist() == [2, -8, 4, -4]


def test_a_token_is_impossible_if_any_rule_forbids_it():
    in_force, logits = [rules.never([0], 3), rules.at_least(2, 2, 3)], tf.ones((1, 1, 3))
    found = [rules.obey(in_force, logits, None, index)[0, 0].numpy().tolist() for index in (1, 2)]
    assert found == [[-np.inf, 1, -np.inf], [-np.inf, 1, 1]]


@functools.cache
def language_model(positions="rotary"):
    model = kt.LanguageModel(**SIZES, vocab_size=20, positions=positions, max_positions=9, pad_id=0)
    model.build()
    return randomised(model)


@pytest.mark.parametrize("positions", ["rotary", "learned"])
def test_generating_with_the_cache_equals_the_plain_loop(positions):
    model, ids = language_model(positions), [4, 9, 6]
    for _ in range(7):
        ids.append(1 + int(np.argmax(model(np.array([ids]))[0, -1, 1:])))  # Never padding.
    assert kt.generate(model, ids[:3], max_tokens=7) == ids[3:]
    assert kt.generate(model, ids[:3], max_tokens=7, end_id=ids[4]) == ids[3 : ids.index(ids[4], 3)]


def test_a_seed_decides_the_draw_and_rules_hold():
    one, again, other = (
        kt.generate(language_model(), [4], 5, temperature=2.0, seed=seed) for seed in (1, 1, 2)
    )
    assert one == again != other
    # It stops when no token is left.
    assert sorted(kt.generate(language_model(), [4], 30, no_repeats=1)) == [1, 2, 3, *range(5, 20)]


def test_a_language_model_learns_and_is_saved(tmp_path):
    keras.utils.set_random_seed(0)
    model = kt.LanguageModel(**SIZES | {"num_layers": 1}, vocab_size=9, dropout_rate=0.0, pad_id=0)
    model.compile(keras.optimizers.SGD(0.3), kt.training.MaskedLoss(), accumulate=2)
    ids = np.array([[1, 5, 3, 7, 2], [1, 5, 3, 0, 0]])
    model.fit(ids[:, :-1], ids[:, 1:], epochs=40, verbose=0)
    model.save(tmp_path / "model.keras")
    again = keras.saving.load_model(tmp_path / "model.keras")
    assert kt.generate(again, [1], max_tokens=9, end_id=2) == [5, 3, 7]


@pytest.mark.parametrize(
    ("prompt", "options", "message"),
    [
        ("some text", {}, "Encode its text"),
        ([], {}, "one or more token ids"),
        ([20], {}, "below 20"),
        ([4] * 8, {}, "8 tokens and 3 more do not fit the model's 9 positions"),
        ([4], {"temperature": -1}, "0 or more"),
        ([4], {"top_p": 0}, "above 0"),
    ],
)
def test_bad_arguments_are_named(prompt, options, message):
    with pytest.raises(kt.InputError, match=message):
        kt.generate(language_model("learned"), prompt, 3, **options)


def test_a_transformer_is_sent_to_the_translator():
    with pytest.raises(kt.InputError, match="use Translator"):
        kt.generate(small_model(num_layers=1), [4], 3)
