import keras
import numpy as np
import pytest
import tensorflow as tf

from helpers import small_model
from keras_transformer.training import Muon, PaperSchedule, TrapezoidSchedule
from keras_transformer.training.muon import hidden_shape, orthogonalise


@pytest.mark.parametrize("step", [1, 100, 4000, 100_000])
def test_the_papers_schedule_is_equation_3(step):
    expected = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
    assert float(PaperSchedule(512)(step - 1)) == pytest.approx(expected, rel=1e-5)


def test_the_trapezoid_rises_stays_and_falls():
    schedule = TrapezoidSchedule(2.0, steps=1000, warmup_steps=100, decay_share=0.5)
    rates = [float(schedule(step)) for step in (0, 49, 99, 500, 750, 1000, 2000)]
    assert rates == pytest.approx([0.02, 1, 2, 2, 1, 0, 0])


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_orthogonalising_keeps_the_directions_and_levels_their_sizes(shape):
    matrix = np.random.default_rng(0).normal(size=shape).astype("float32")
    u, _, vt = np.linalg.svd(matrix, full_matrices=False)
    found = orthogonalise(tf.constant(matrix[None]))[0].numpy()
    np.testing.assert_allclose(np.linalg.svdvals(found), 1, atol=0.35)
    assert np.corrcoef(found.ravel(), (u @ vt).ravel())[0, 1] > 0.97


def test_muon_takes_the_hidden_matrices_and_nothing_else():
    shapes = {w.path.split("/", 2)[2]: hidden_shape(w) for w in small_model().encoder.weights}
    parts = ("query", "key", "value", "attention_output")
    assert {name[8:]: shape for name, shape in shapes.items() if shape} == {
        **{f"self_attention/heads/{part}/kernel": (16, 16) for part in parts},
        "ffn/widen/kernel": (16, 24),
        "ffn/narrow/kernel": (24, 16),
    }
    assert hidden_shape(small_model().final_layer.kernel) is None


def test_muon_is_keras_adam_on_a_bias_and_orthogonal_momentum_on_a_kernel():
    random = np.random.default_rng(0)
    bias, twin = (keras.Variable(np.ones(4, "float32"), name="bias") for _ in range(2))
    kernel = keras.Variable(np.ones((4, 9), "float32"), name="kernel")
    muon, adam = Muon(0.1), keras.optimizers.Adam(0.1, beta_2=0.98, epsilon=1e-9)
    expected, velocity = kernel.numpy(), 0
    for _ in range(3):
        small, large = (random.normal(size=v.shape).astype("float32") for v in (bias, kernel))
        muon.apply([small, large], [bias, kernel])
        adam.apply([small], [twin])
        velocity = 0.95 * velocity + large
        direction = orthogonalise(tf.constant((large + 0.95 * velocity)[None]))[0]
        expected -= 0.1 * (0.2 * 3 * direction.numpy() + 0.2 * expected)
    np.testing.assert_allclose(bias, twin, atol=1e-5)
    np.testing.assert_allclose(kernel, expected, atol=1e-5)


def test_embeddings_decay_and_biases_do_not():
    weights = [keras.Variable(np.ones((2, 3), "float32"), name=n) for n in ("embeddings", "bias")]
    Muon(0.1, matrix_decay=0.5).apply([tf.zeros((2, 3))] * 2, weights)
    assert [float(weight[0, 0]) for weight in weights] == pytest.approx([0.95, 1])
