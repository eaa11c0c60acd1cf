"""What must not change a prediction."""

import functools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import padded, small_model

sentences = st.lists(st.integers(1, 19), min_size=1, max_size=6)
encodings = st.sampled_from(["sinusoidal", "learned", "rotary"])
few = settings(max_examples=12)
model_with = functools.cache(small_model)


def logits_with_the_same_dropout(model, inputs, training):
    for variable in model.non_trainable_variables:
        if variable.name == "seed_generator_state":
            variable.assign([variable.numpy()[0], 0])
    return model(inputs, training=training).numpy()


@few
@given(sentences, sentences, sentences, st.booleans(), st.booleans())
def test_future_tokens_change_nothing(source, prefix, future, training, norm_first):
    model = model_with(norm_first=norm_first)
    other = [token % 19 + 1 for token in future]
    one, two = (
        logits_with_the_same_dropout(model, (padded([source]), padded([prefix + f])), training)
        for f in (future, other)
    )
    np.testing.assert_array_equal(one[:, : len(prefix)], two[:, : len(prefix)])
    assert not np.allclose(one[:, len(prefix)], two[:, len(prefix)])


@few
@given(sentences, sentences, st.booleans())
def test_padding_changes_nothing(source, target, training):
    # In a batch of one, padding leaves the real tokens their places, and so their dropout.
    short, long = (
        logits_with_the_same_dropout(
            model_with(), (padded([source], width), padded([target], width)), training
        )
        for width in (None, 9)
    )
    np.testing.assert_allclose(long[:, : len(target)], short, atol=2e-5)


def test_training_mode_does_drop_out():
    inputs = (padded([[4, 5]]), padded([[2, 6]]))
    assert not np.allclose(model_with()(inputs, training=True), model_with()(inputs))


@few
@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=3), encodings)
def test_packed_equals_unpacked(pairs, positions):
    model = model_with(positions=positions)
    sides = list(zip(*pairs, strict=True))
    ids = [padded([[token for s in side for token in s]], 20) for side in sides]
    segments = [padded([[n for n, s in enumerate(side, 1) for _ in s]], 20) for side in sides]
    packed = model((*ids, *segments)).numpy()[0]
    alone = np.concatenate([model((padded([s]), padded([t])))[0] for s, t in pairs])
    np.testing.assert_allclose(packed[: len(alone)], alone, atol=2e-5)


@pytest.mark.parametrize("grow", [True, False])
@pytest.mark.parametrize("norm_first", [False, True])
def test_cached_equals_uncached_as_a_beam_is_reordered(grow, norm_first):
    model, random = model_with(norm_first=norm_first), np.random.default_rng(0)
    source, beam, steps = padded([[4, 5, 6, 3], [7, 3]]), 3, 5
    cache = model.encode(tf.constant(source), beam, room=0 if grow else steps)
    prefixes = np.zeros((2, beam, 0), "int32")
    for index in range(steps):
        parents, ids = (random.integers(a, b, (2, beam), "int32") for a, b in ((0, beam), (1, 20)))
        prefixes = np.take_along_axis(prefixes, parents[..., None], axis=1)
        prefixes = np.concatenate([prefixes, ids[..., None]], axis=2)
        logits, cache = model.step(tf.constant(ids), parents, tf.constant(index), cache, grow)
        whole = model((source.repeat(beam, axis=0), prefixes.reshape(2 * beam, -1)))
        np.testing.assert_allclose(logits.numpy().reshape(2 * beam, -1), whole[:, -1], atol=2e-5)


def test_a_model_may_start_its_targets_with_the_padding_id():
    model = small_model(pad_id=19)
    inputs = (np.array([[4, 0, 19]]), np.array([[19, 5, 0, 19]]))
    _, weights = model(inputs, return_attention=True)
    assert (weights.decoder.numpy()[0, :, :, 3] > 0).all(axis=(0, 1)).tolist() == [1, 1, 1, 0]
    assert (weights.cross.numpy() > 0).any(axis=(0, 1, 2, 3)).tolist() == [1, 1, 0]
