"""Our own side of each comparison."""

import keras_transformer as kt
from benchmarks.turns import Turn


def train(pairs: list, proto: bytes, preset: str, steps: int, dtype: str) -> Turn:
    """The function that `fit` calls for each step, reading from the real input pipeline."""
    tokenizer = kt.Tokenizer(proto)
    import tensorflow as tf

    from keras_transformer.text.batches import Batches

    batches = Batches(pairs, tokenizer)
    model = kt.Transformer.from_preset(preset, tokenizer.vocab_size, dtype=dtype)
    model.compile(**kt.recipe(preset, steps=10_000))
    model.optimizer.build(model.trainable_weights)
    model.make_train_function()
    stream = iter(batches.dataset(tf.data.Dataset.range(10_000)))

    def turn() -> float:
        for _ in range(steps):
            float(model.train_function(stream)["loss"])
        return steps * batches.lengths.sum() / batches.per_epoch

    return turn


def matmul(flops_per_token: float) -> Turn:
    """The limit: tokens a second, if a step were nothing but large float32 matrix products."""
    kt.Tokenizer  # noqa: B018  Imports TensorFlow as the package does.
    import tensorflow as tf

    x = tf.random.normal((2048, 2048))

    def turn() -> float:
        for _ in range(10):
            tf.matmul(x, x)
        return 10 * 2 * 2048**3 / flops_per_token

    return turn
