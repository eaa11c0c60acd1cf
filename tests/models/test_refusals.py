"""What would otherwise give wrong logits, and no error."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from helpers import padded, small_model

IDS = tf.TensorSpec([None, None], tf.int32)


@pytest.fixture(scope="module")
def four_positions():
    return small_model(num_layers=1, positions="learned", max_positions=4)


@pytest.mark.parametrize("compiled", [False, True])
def test_learned_positions_refuse_a_longer_input_of_unknown_length(four_positions, compiled):
    def logits(ids):
        return four_positions((ids, ids))

    traced = tf.function(logits, [IDS], jit_compile=compiled, autograph=False)
    fitting, longer = padded([[4, 5, 6, 7]]), padded([[4, 5, 6, 7, 8]])
    np.testing.assert_allclose(traced(fitting), logits(fitting), atol=1e-4)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"nly.4.positions.are.learned"):
        traced(longer)
    with pytest.raises(kt.InputError, match="only 4 positions"):
        logits(longer)


def test_in_a_packed_row_it_is_each_sentence_that_must_fit(four_positions):
    ids = padded([[4] * 6], 12)
    fitting, longer = ((ids, ids, *[padded([row], 12)] * 2) for row in ([1] * 4 + [2] * 2, [1] * 6))
    assert np.isfinite(four_positions(fitting)).all()
    with pytest.raises(kt.InputError, match="only 4 positions"):
        four_positions(longer)
    embed = tf.function(
        four_positions.encoder.pos_embedding.encoding, jit_compile=True, autograph=False
    )
    assert np.isnan(embed(tf.constant([3, 4]))).all(axis=1).tolist() == [False, True]

    four_positions.compile(keras.optimizers.SGD(0.0), kt.training.MaskedLoss(), jit_compile=True)
    dataset, quiet = tf.data.Dataset.from_tensors((longer, ids)), {"verbose": 0}
    for use in (
        lambda: four_positions.fit(dataset, shuffle=False, **quiet),
        lambda: four_positions.evaluate(dataset, **quiet),
        lambda: four_positions.fit(fitting, ids, validation_data=(longer, ids), **quiet),
        lambda: four_positions.predict(longer, **quiet),
    ):
        with pytest.raises((tf.errors.InvalidArgumentError, kt.InputError), match="only 4 pos"):
            use()


def test_quantizing_is_refused_and_loses_nothing():
    model, inputs = small_model(num_layers=1, tie_embeddings=True), (padded([[4, 5]]),) * 2
    before = model(inputs)
    with pytest.raises(kt.InputError, match='"ctranslate2", "int8"'):
        model.quantize("int8")
    np.testing.assert_array_equal(model(inputs), before)


@pytest.mark.parametrize(
    "part",
    [
        lambda stack: stack.pos_embedding.embedding,
        lambda stack: stack.blocks[0].self_attention.heads.key_dense,
    ],
)
def test_so_is_a_layer_that_was_quantized_by_itself(part):
    model = small_model(num_layers=1, tie_embeddings=True)
    part(model.decoder).quantize("int8")
    with pytest.raises(kt.InputError, match="quantized"):
        model((padded([[4, 5]]),) * 2)
