"""The parts that a setting chooses, against their formulas."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from helpers import SIZES, padded, randomised, small_model
from keras_transformer.layers.variants.rotary import turn

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2, 3, 16)).astype("float32")
INPUTS = padded([[4, 5, 6, 3], [7, 3]]), padded([[2, 8, 9], [2]])


def built(layer):
    layer.build(X.shape)
    return randomised(layer)


def test_rotary_turns_each_pair_of_columns_as_a_complex_number():
    x, positions = RANDOM.normal(size=(1, 2, 3, 8)), np.array([[0, 1, 7]])
    turns = np.exp(1j * positions[0, :, None] / 10000 ** (np.arange(0, 8, 2) / 8))
    found = turn(tf.constant(x, tf.float32), positions).numpy()
    np.testing.assert_allclose(found.view("complex64"), x.view("complex128") * turns, atol=1e-5)


def test_with_rotary_positions_only_distances_matter():
    encoder, ids = built(kt.Encoder(**SIZES, vocab_size=20, positions="rotary")), INPUTS[0][:1]
    plain, shifted, stretched = (
        encoder(ids, positions=np.array([at]))
        for at in ([0, 1, 2, 3], [9, 10, 11, 12], [0, 2, 4, 6])
    )
    np.testing.assert_array_equal(encoder(ids), plain)
    np.testing.assert_allclose(shifted, plain, atol=1e-4)
    assert not np.allclose(stretched, plain, atol=1e-3)
    with pytest.raises(kt.InputError, match="even width, not 3"):
        small_model(positions="rotary", head_dim=3)(INPUTS)


def test_rms_norm_and_the_gate():
    layer = built(
        kt.EncoderLayer(d_model=16, num_heads=4, dff=24, norm="rms", feed_forward="gated")
    )
    [scale] = layer.add_self.norm.get_weights()
    expected = X / np.sqrt((X**2).mean(axis=-1, keepdims=True) + 1e-5) * scale
    np.testing.assert_allclose(layer.add_self.norm(X), expected, atol=1e-5)
    w1, b1, w2, b2, v, c = layer.ffn.get_weights()
    expected = (np.maximum(X @ w1 + b1, 0) * (X @ v + c)) @ w2 + b2
    np.testing.assert_allclose(layer.ffn(X), expected, atol=1e-4)


def test_heads_need_not_add_up_to_the_width():
    layer = built(kt.MultiHeadAttention(16, num_heads=3, head_dim=7))
    assert layer.heads.query_dense.kernel.shape == (16, 3, 7)
    np.testing.assert_allclose(layer(X), layer.heads(X, X), atol=1e-5)


def test_a_stack_takes_vectors_as_it_takes_embedded_tokens():
    ids = INPUTS[0]
    tokens, vectors = (built(kt.Encoder(**SIZES, vocab_size=size)) for size in (20, None))
    table, *others = tokens.get_weights()
    vectors.set_weights(others)
    frames = keras.layers.Masking()(table[ids] * 16**0.5 * (ids > 0)[..., None])
    np.testing.assert_allclose(
        vectors(frames).numpy()[ids > 0], tokens(ids).numpy()[ids > 0], atol=1e-4
    )
    assert kt.Decoder(**SIZES, vocab_size=None)(X, vectors(frames)).shape == X.shape
    with pytest.raises(ValueError, match=r"expected shape=\(None, None, 16\)"):
        vectors(X[..., :1])


def test_a_model_of_later_parts_is_saved_whole(tmp_path):
    later = {"positions": "rotary", "norm": "rms", "feed_forward": "gated", "head_dim": 6}
    model = small_model(**later, num_decoder_layers=1, norm_first=True)
    assert (len(model.encoder.blocks), len(model.decoder.blocks)) == (2, 1)
    model.save(tmp_path / "model.keras")
    again = keras.saving.load_model(tmp_path / "model.keras")
    assert again.architecture == model.architecture
    np.testing.assert_array_equal(again(INPUTS), model(INPUTS))


def test_no_activation_means_a_linear_one():
    none, linear = (small_model(activation=each, num_layers=1) for each in (None, "linear"))
    np.testing.assert_array_equal(none(INPUTS), linear(INPUTS))
