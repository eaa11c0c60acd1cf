import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from keras_transformer.layers.kernels.gradients import gradients


class Products(keras.Model):
    """Every way to transpose, with a narrow, a wide and an odd side."""

    def __init__(self):
        super().__init__(dtype="mixed_bfloat16")
        self.cases = []
        for (inner, outer), flips in itertools.product(
            [(4, 12), (12, 4), (5, 3)], itertools.product([False, True], repeat=2)
        ):
            x = self.add_weight((inner, 6) if flips[0] else (6, inner), "random_normal")
            kernel = self.add_weight((outer, inner) if flips[1] else (inner, outer))
            self.cases.append((x, kernel, *flips))
        self.built = True

    def loss_now(self):
        return sum(tf.reduce_sum(tf.sin(9 * tf.matmul(*case))) for case in self.cases)


def test_the_gradients_of_products_are_the_tapes():
    model = Products()
    traced = tf.function(lambda: gradients(model.loss_now, model)).get_concrete_function()
    assert any(op.type == "Transpose" for op in traced.graph.get_operations())
    for ours, tapes in zip(traced(), gradients(model.loss_now, model), strict=True):
        np.testing.assert_allclose(ours, tapes, atol=1e-4)


@pytest.mark.parametrize("accumulate", [1, 2])
def test_a_step_in_bfloat16_goes_the_way_of_one_in_float32(accumulate):
    ids = np.random.default_rng(0).integers(1, 40, (3, 4, 7))
    sizes = {"num_layers": 1, "d_model": 16, "dff": 64, "dropout_rate": 0.0}
    steps = []
    for dtype in ("float32", "mixed_bfloat16"):
        keras.utils.set_random_seed(0)
        model = kt.Transformer.from_preset("tiny", 40, dtype=dtype, **sizes)
        loss = kt.recipe("tiny", 1)["loss"]
        model.compile(keras.optimizers.SGD(1.0), loss, accumulate=accumulate, jit_compile=False)
        before = model.get_weights()
        model.train_on_batch((ids[0], ids[1]), ids[2])
        pairs = zip(model.get_weights(), before, strict=True)
        steps.append(np.concatenate([(after - old).ravel() for after, old in pairs]))
    assert np.linalg.norm(steps[1] - steps[0]) < 0.1 * np.linalg.norm(steps[0])
