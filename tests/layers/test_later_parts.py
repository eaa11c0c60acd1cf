"""The parts of Llama, Conformer and Informer, against their formulas."""

import keras
import numpy as np
import pytest

import keras_transformer as kt
from helpers import SIZES, randomised
from keras_transformer.layers.variants import (
    Distilling,
    ProbSparseAttention,
    SharedKeysAttention,
)
from keras_transformer.models.conformer import ConformerLayer

X = np.random.default_rng(0).normal(size=(2, 12, 16)).astype("float32")
REAL = np.arange(12) < np.array([[12], [7]])
MASKS = {"none": None, "padding": REAL[:, None], "causal": np.tri(12, dtype=bool)[None]}
each_mask = pytest.mark.parametrize("mask", MASKS.values(), ids=MASKS)


def built(layer):
    layer.build(X.shape)
    return randomised(layer)


def language_model(layer_class, **changes):
    return built(kt.LanguageModel(**SIZES, vocab_size=20, layer_class=layer_class, **changes))


@each_mask
def test_shared_keys_equal_full_attention_with_each_key_head_repeated(mask):
    shared, full = (
        built(SharedKeysAttention(16, 4, num_groups=2)),
        built(kt.MultiHeadAttention(16, 4)),
    )
    weights = shared.get_weights()
    full.set_weights([*weights[:2], *(w.repeat(2, axis=-2) for w in weights[2:6]), *weights[6:]])
    found, expected = (f(X, attention_mask=mask, return_attention=True) for f in (shared, full))
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    with pytest.raises(kt.InputError, match="3 equal groups"):
        SharedKeysAttention(16, 4, num_groups=3)


@each_mask
def test_prob_sparse_attends_from_the_most_peaked_queries_and_averages_for_the_rest(mask):
    layer = built(ProbSparseAttention(16, 4, factor=2))
    heads = layer.heads
    q, k, v = (f(X).numpy() for f in (heads.query_dense, heads.key_dense, heads.value_dense))
    scores = np.einsum("bqhd,bkhd->bhqk", q, k) / 2
    sampled = scores[..., np.random.default_rng(0).choice(12, 6, replace=False)]
    peak = sampled.max(axis=-1) - sampled.mean(axis=-1)
    is_chosen = peak > np.median(peak, axis=-1, keepdims=True)  # 2 * ceil(ln 12) is half of them.
    weights = np.exp(scores * is_chosen[..., None]) * (1 if mask is None else mask[:, None])
    weights /= weights.sum(axis=-1, keepdims=True)
    expected = heads.output_dense(np.einsum("bhqk,bkhd->bqhd", weights, v))
    np.testing.assert_allclose(layer(X, attention_mask=mask), expected, atol=1e-4)


def test_distilling_is_a_convolution_and_a_pooling():
    layer = built(Distilling(16))
    kernel, bias = layer.get_weights()
    edges = [(0, 0), (1, 1), (0, 0)]
    x = keras.ops.elu(keras.ops.conv(np.pad(X, edges, "edge"), kernel.reshape(3, 16, 16)) + bias)
    expected = keras.ops.max_pool(np.pad(x, edges, "edge"), 3, strides=2)
    np.testing.assert_allclose(layer(X), expected, atol=1e-4)


def test_the_conformer_block_and_that_padding_changes_nothing():
    block = built(ConformerLayer(d_model=16, num_heads=4, dff=24, norm_first=True))
    module = block.convolution
    x = X + block.first_ffn(block.add_first.norm(X)) / 2
    x += block.self_attention(block.add_self.norm(x))
    gated = module.gate(block.add_convolution.norm(x))
    filtered = keras.ops.depthwise_conv(gated, module.filters[..., None], padding="same")
    x += module.mix(keras.ops.silu(module.norm(filtered)))
    x += block.ffn(block.add_ffn.norm(x)) / 2
    np.testing.assert_allclose(block(X), block.norm(x), atol=1e-4)
    np.testing.assert_allclose(block(X, MASKS["padding"])[1:, :7], block(X[1:, :7]), atol=1e-4)


def test_an_encoder_of_conformer_blocks_is_saved_whole(tmp_path):
    encoder = kt.Encoder(**SIZES, vocab_size=None, layer_class=ConformerLayer)
    model = randomised(keras.Sequential([keras.Input((12, 16)), encoder]))
    model.save(tmp_path / "model.keras")
    np.testing.assert_array_equal(keras.saving.load_model(tmp_path / "model.keras")(X), model(X))


def test_a_part_that_mixes_tokens_outside_attention_is_decoded_without_the_cache():
    model, ids = language_model(ConformerLayer), [3, 4]
    for _ in range(3):
        ids.append(int(np.argmax(model(np.array([ids]))[0, -1])))
    with pytest.warns(UserWarning, match="without the cache"):
        assert kt.generate(model, ids[:2], 3) == ids[2:]
