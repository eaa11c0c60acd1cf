"""`compile` and `fit`, with our recipes and with a user's own."""

import json
import warnings

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from helpers import SIZES, padded, run_python, small_model
from keras_transformer.training import MaskedAccuracy, MaskedLoss

SOURCE, TARGET = padded([[4, 5, 6, 3], [7, 3]]), padded([[2, 8, 9], [2]])
LABELS = padded([[8, 9, 3], [3]])


def test_the_loss_is_keras_smoothed_cross_entropy_over_real_tokens():
    logits = np.random.default_rng(0).normal(size=(2, 3, 20)).astype("float32")
    each = keras.losses.categorical_crossentropy(np.eye(20)[LABELS], logits, True, 0.1).numpy()
    assert float(MaskedLoss(0.1)(LABELS, logits)) == pytest.approx(each[LABELS > 0].mean())
    assert float(MaskedLoss()(LABELS, logits, np.array([1, 0]))) == pytest.approx(each[0].mean())
    assert MaskedLoss(0.1)(0 * LABELS, logits) == 0


def test_the_padding_that_a_recipe_skips_is_the_models():
    model = small_model(num_layers=1, pad_id=19)
    model.final_layer.bias.assign(4 * np.eye(20)[0])  # It always says 0, which is a real token.
    source, target, labels = (np.where(ids == 0, 19, ids % 9) for ids in (SOURCE, TARGET, LABELS))
    model.compile(**kt.recipe("tiny", steps=1) | {"jit_compile": False, "run_eagerly": True})
    logits = model((source, target)).numpy()
    each = keras.losses.categorical_crossentropy(np.eye(20)[labels], logits, True, 0.1).numpy()
    found = model.evaluate((source, target), labels, verbose=0)
    assert found == pytest.approx([each[labels != 19].mean(), 1 / 4], rel=1e-5)


def test_accuracy_skips_padding():
    assert MaskedAccuracy()(LABELS, tf.one_hot([[8, 9, 1], [3, 0, 0]], 20)) == 3 / 4


@pytest.mark.parametrize(("preset", "loss"), [("tiny", None), ("base", None), ("tiny", "stock")])
def test_fit_learns_without_a_warning(preset, loss, number_pairs, tokenizer):
    keras.utils.set_random_seed(0)
    batches = kt.make_batches(number_pairs[:300], tokenizer, batch_tokens=256)
    model = kt.Transformer.from_preset(preset, tokenizer.vocab_size, **SIZES | {"num_layers": 1})
    recipe = kt.recipe(preset, 4 * len(batches), learning_rate=0.02 if preset == "tiny" else 1)
    recipe["jit_compile"] = preset == "tiny"  # Once will do: it takes longer than the training.
    if loss:
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        recipe = {"optimizer": keras.optimizers.Adam(0.01), "loss": loss, "metrics": ["accuracy"]}
    model.compile(**recipe)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        history = model.fit(batches, epochs=4, shuffle=False, validation_data=batches, verbose=0)
    assert [str(w.message) for w in caught if issubclass(w.category, UserWarning)] == []
    losses = history.history["val_loss"]
    assert losses[-1] < losses[0] - 0.5


def test_a_pair_of_200_tokens_is_trained_on(tokenizer):
    keras.utils.set_random_seed(0)
    model = kt.Transformer.from_preset("tiny", tokenizer.vocab_size, **SIZES, positions="learned")
    model.compile(keras.optimizers.SGD(1.0), MaskedLoss())
    tables = [stack.pos_embedding.encoding.embeddings for stack in (model.encoder, model.decoder)]
    before = [table.numpy() for table in tables]
    text = " ".join(["one"] * 199)
    model.fit(kt.make_batches([(text, text), ("two", "二")], tokenizer), shuffle=False, verbose=0)
    for table, old in zip(tables, before, strict=True):
        assert np.flatnonzero((table.numpy() != old).any(axis=1)).tolist() == list(range(200))


def tutorial_loss(label, pred):
    each = keras.losses.sparse_categorical_crossentropy(label, pred, from_logits=True)
    real = tf.cast(label != 0, each.dtype)
    return tf.reduce_sum(each * real) / tf.reduce_sum(real)


@pytest.mark.parametrize(
    "loss", [keras.losses.SparseCategoricalCrossentropy(from_logits=True), tutorial_loss]
)
def test_a_users_own_loss_ignores_padding(loss):
    model = small_model()
    model.compile("adam", loss)
    expected = MaskedLoss(0.0)(LABELS, model((SOURCE, TARGET)).numpy())
    for batch_size in (1, 2):  # The mean is over tokens, however they fall into batches.
        found = model.evaluate((SOURCE, TARGET), LABELS, batch_size, verbose=0)
        assert found == pytest.approx(float(expected), rel=1e-5)


@keras.saving.register_keras_serializable("tests")
def share_of_nines(label, pred):
    """One number for the batch, as the tutorial's accuracy is."""
    return tf.math.count_nonzero(label == 9) / tf.math.count_nonzero(label)


@pytest.mark.parametrize("accumulate", [1, 2])
def test_a_new_model_trains_with_a_loss_and_a_metric_like_the_tutorials(accumulate, tmp_path):
    model = kt.Transformer(**SIZES | {"num_layers": 1}, input_vocab_size=20, target_vocab_size=20)
    model.compile(
        loss=tutorial_loss, optimizer="sgd", metrics=[share_of_nines], accumulate=accumulate
    )
    assert model.fit((SOURCE, TARGET), LABELS, verbose=0).history["share_of_nines"] == [1 / 4]
    model.save(tmp_path / "model.keras")
    again = keras.saving.load_model(tmp_path / "model.keras", {"tutorial_loss": tutorial_loss})
    assert again.evaluate((SOURCE, TARGET), LABELS, batch_size=1, verbose=0)[1] == 1 / 4


IN_A_FRESH_PROCESS = """
import json, sys, warnings
from keras_transformer import Transformer
import keras, numpy as np

warnings.simplefilter("error", UserWarning)
model = keras.saving.load_model(sys.argv[1])
source, target, labels = map(np.array, json.loads(sys.argv[2]))
model.train_on_batch((source, target), labels)
print(json.dumps(model((source, target)).numpy().tolist()))
"""


@pytest.mark.parametrize("preset", ["tiny", pytest.param("base", marks=pytest.mark.slow)])
def test_a_compiled_model_goes_on_training_from_a_keras_file(preset, tmp_path):
    model = kt.Transformer.from_preset(preset, 20, **SIZES | {"num_layers": 1}, dropout_rate=0.0)
    model.compile(**kt.recipe(preset, steps=10, learning_rate=0.05) | {"jit_compile": False})
    model.fit((SOURCE, TARGET), LABELS, epochs=3, verbose=0)
    model.save(tmp_path / "model.keras")
    model.train_on_batch((SOURCE, TARGET), LABELS)
    data = json.dumps([x.tolist() for x in (SOURCE, TARGET, LABELS)])
    logits = json.loads(run_python(IN_A_FRESH_PROCESS, tmp_path / "model.keras", data))
    np.testing.assert_allclose(logits, model((SOURCE, TARGET)), atol=1e-4)
