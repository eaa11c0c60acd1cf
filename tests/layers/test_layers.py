import re
from functools import partial

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import keras_transformer as kt
from helpers import SIZES, randomised, small_model
from keras_transformer.layers import AddAndNorm, SinusoidalPositions
from keras_transformer.layers.kernels import products
from keras_transformer.layers.kernels.dropout import Dropout
from keras_transformer.layers.positions import segment_positions

BLOCK = {"d_model": 16, "num_heads": 4, "dff": 24}


@given(st.sampled_from([1, 2, 8]), st.integers(1, 5), st.integers(2, 5), st.integers(0, 99))
def test_the_wrapper_equals_keras_attention(heads, query_len, key_len, seed):
    random = np.random.default_rng(seed)
    x, context = (random.normal(size=(2, n, 16)).astype("float32") for n in (query_len, key_len))
    mask = random.random((2, query_len, key_len)) < 0.6
    mask[..., 0] = True
    layer = kt.MultiHeadAttention(16, heads)
    layer.build(x.shape)
    randomised(layer, seed)
    ours = layer(x, context, attention_mask=mask, return_attention=True)
    theirs = layer.heads(x, context, attention_mask=mask, return_attention_scores=True)
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


@keras.saving.register_keras_serializable(package="tests")
class WideLayer(kt.EncoderLayer):
    class feed_forward_class(kt.FeedForward):
        def __init__(self, d_model, dff, **kwargs):
            super().__init__(d_model, 2 * dff, **kwargs)


VECTORS, IDS = np.random.default_rng(0).normal(size=(2, 3, 16)), np.array([[4, 5, 0], [6, 7, 8]])


@pytest.mark.parametrize(
    ("make", "inputs"),
    [
        (lambda: kt.PositionalEmbedding(20, 16, positions="learned", max_positions=9), [IDS]),
        (lambda: kt.PositionalEmbedding(20, 16, positions=SinusoidalPositions(16)), [IDS]),
        (lambda: kt.MultiHeadAttention(16, 2), [VECTORS, VECTORS]),
        (lambda: kt.FeedForward(16, 24, activation="gelu"), [VECTORS]),
        (lambda: AddAndNorm(0.2, epsilon=0.1), [VECTORS, VECTORS]),
        (lambda: kt.EncoderLayer(**BLOCK, norm_first=True), [VECTORS]),
        (lambda: kt.DecoderLayer(**BLOCK), [VECTORS, VECTORS]),
        (lambda: kt.Encoder(**SIZES, vocab_size=20, layer_class=WideLayer), [IDS]),
        (lambda: kt.Decoder(**SIZES, vocab_size=20, norm_first=True), [IDS, VECTORS]),
    ],
)
def test_every_layer_survives_saving_inside_a_functional_model(make, inputs, tmp_path):
    symbols = [
        keras.Input((None, *x.shape[2:]), dtype="int32" if x is IDS else None) for x in inputs
    ]
    model = randomised(keras.Model(symbols, make()(*symbols)))
    model.save(tmp_path / "model.keras")
    again = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(again(inputs), model(inputs), atol=1e-6)


def test_a_subclass_can_replace_a_sublayer():
    class Wide(kt.Transformer):
        encoder_layer_class = WideLayer

    extra = small_model(cls=Wide).count_params() - small_model().count_params()
    assert extra == 2 * (2 * 16 * 24 + 24)


def test_layers_used_as_in_the_tutorial_honour_keras_masks_and_are_causal():
    embed = kt.PositionalEmbedding(vocab_size=20, d_model=16)
    encoder, decoder = kt.EncoderLayer(**BLOCK), kt.DecoderLayer(**BLOCK, dropout_rate=0.1)

    def run(source, target):
        return decoder(x=embed(np.array([target])), context=encoder(embed(np.array([source]))))

    np.testing.assert_allclose(
        run([4, 5, 0, 0], [2, 6, 7, 0])[:, :2], run([4, 5], [2, 6]), atol=1e-5
    )


def test_positions_start_again_in_each_segment():
    found = segment_positions(tf.constant([[1, 1, 1, 2, 2, 3, 0]]))
    assert found.numpy().tolist() == [[0, 1, 2, 0, 1, 0, 0]]


@pytest.mark.parametrize("shape", [(4, 4), (2, 4, 4), (1, 4, 4), (2, 4, 4, 4), (1, 4), (2, 1, 4)])
@pytest.mark.parametrize("dtype", [bool, "int32"])
def test_a_mask_means_what_it_does_in_keras(shape, dtype):
    """There are as many heads as tokens, so an axis that is mistaken for another still fits."""
    random = np.random.default_rng(0)
    x, mask = random.normal(size=(2, 4, 16)).astype("float32"), random.random(shape) < 0.5
    mask[..., 0] = True
    layer = kt.MultiHeadAttention(16, 4)
    _, weights = layer(x, attention_mask=mask.astype(dtype), return_attention=True)
    _, expected = layer.heads(x, x, attention_mask=mask, return_attention_scores=True)
    np.testing.assert_allclose(weights, expected, atol=1e-6)


def test_a_square_causal_mask_gives_the_future_no_weight():
    x = np.random.default_rng(0).normal(size=(2, 4, 16))
    _, weights = kt.EncoderLayer(**BLOCK)(x, np.tri(4, dtype=bool), return_attention=True)
    np.testing.assert_array_equal(weights > 0, np.broadcast_to(np.tri(4), (2, 4, 4, 4)))


@pytest.mark.parametrize("shape", [(3,), (2, 3), (3, 3, 3), (2, 3, 4), (2, 2, 3, 3), (1,) * 5])
def test_a_mask_of_another_shape_is_refused_by_name(shape):
    with pytest.raises(kt.InputError, match=re.escape(f"mask cannot have the shape {shape}")):
        kt.MultiHeadAttention(16, 4)(VECTORS, attention_mask=np.ones(shape, bool))


@pytest.mark.parametrize("transpose_b", [False, True])
def test_a_product_that_is_cut_in_parts_is_the_whole_one(transpose_b, monkeypatch):
    monkeypatch.setattr(products, "_LEAST", 10)
    row, matrix = tf.random.stateless_normal((1, 16), (0, 1)), tf.eye(16) + tf.range(16.0)
    expected = tf.matmul(row, matrix, transpose_b=transpose_b)
    np.testing.assert_allclose(products.matmul(row, matrix, transpose_b), expected, atol=1e-4)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("rows", [0, 3, 40, 1200])
def test_a_padded_product_and_its_gradient_are_the_plain_ones(rows, compiled):
    x, matrix = (tf.random.stateless_normal(shape, (0, 1)) for shape in ((rows, 8), (8, 512)))

    def with_gradient(matmul, x):
        y = matmul(x, matrix)
        return y, tf.gradients(y * y, matrix)[0]

    traced = tf.function(input_signature=[tf.TensorSpec((None, 8))], jit_compile=compiled)
    ours, plain = (traced(partial(with_gradient, f))(x) for f in (products.matmul, tf.matmul))
    for found, expected in zip(ours, plain, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("compiled", [False, True])
def test_dropout_has_the_statistics_of_keras_dropout(compiled):
    keras.utils.set_random_seed(0)
    layer, x = Dropout(0.3), tf.ones((500, 400))
    drop = tf.function(lambda: layer(x, training=True), jit_compile=compiled)
    first, second = drop().numpy(), drop().numpy()
    plain = keras.layers.Dropout(0.3)(x, training=True).numpy()
    np.testing.assert_allclose(np.unique(first), np.unique(plain))
    assert (first == 0).mean() == pytest.approx((plain == 0).mean(), abs=0.005)
    for other in (second, np.roll(first, 1, axis=0), np.roll(first, 1, axis=1)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.01
    np.testing.assert_array_equal(layer(x), x)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"d_model": 30}, r"d_model \(30\) must be divisible .* \(4\).* 1, 2, 3, 5"),
        ({"positions": "spiral"}, '"learned", "sinusoidal", "rotary"'),
        ({"norm": "batch"}, '"layer", "rms"'),
        ({"head_dim": 0}, "heads of some width"),
        ({"dropout_rate": 1.0}, "below 1"),
        ({"tie_embeddings": True, "target_vocab_size": 9}, "20 and 9"),
    ],
)
def test_impossible_settings_are_refused(changes, message):
    with pytest.raises(kt.InputError, match=message):
        small_model(**changes)
