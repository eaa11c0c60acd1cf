"""The loss between two dropout passes."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from helpers import padded, small_model
from keras_transformer.models.train_step import disagreement, twice
from keras_transformer.training import MaskedLoss

INPUTS, LABELS = (
    (padded([[4, 5, 6, 3], [7, 3]]), padded([[2, 8, 9], [2]])),
    padded([[8, 9, 3], [3]]),
)


def test_disagreement_is_the_kl_divergence_both_ways_over_real_tokens():
    logits = np.random.default_rng(0).normal(size=(4, 3, 20)).astype("float32")
    p, q = np.split(tf.nn.softmax(logits).numpy(), 2)
    each = (keras.losses.kl_divergence(p, q) + keras.losses.kl_divergence(q, p)).numpy()
    found = disagreement(logits, twice(LABELS > 0))
    assert float(found) == pytest.approx(each[LABELS > 0].mean(), rel=1e-5)


def trained(dropout_rate, steps, **options):
    keras.utils.set_random_seed(0)
    model = small_model(num_layers=1, dropout_rate=dropout_rate)
    model.compile(keras.optimizers.SGD(0.05), MaskedLoss(), jit_compile=False, **options)
    for _ in range(steps):
        model.train_on_batch(INPUTS, LABELS)
    return model


def test_without_dropout_it_changes_nothing():
    plain, consistent = trained(0.0, 2), trained(0.0, 2, consistency=5.0, accumulate=2)
    np.testing.assert_allclose(consistent(INPUTS), plain(INPUTS), atol=1e-5)


def test_with_dropout_two_passes_come_to_agree_and_a_keras_file_remembers(tmp_path):
    def apart(model):
        inputs, real = tf.nest.map_structure(lambda x: np.tile(x, (200, 1)), (INPUTS, LABELS > 0))
        return disagreement(model(inputs, training=True), real)

    plain, consistent = trained(0.3, 100), trained(0.3, 100, consistency=3.0)
    assert apart(consistent) < apart(plain) / 2
    consistent.save(tmp_path / "model.keras")
    assert keras.saving.load_model(tmp_path / "model.keras").consistency == 3.0
