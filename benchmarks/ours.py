"""Our own side of each comparison."""

import keras_transformer as kt
from benchmarks.timing import Turn


def train(pairs: list, proto: bytes, preset: str, steps: int, dtype: str) -> Turn:
    """The function that `fit` calls for each step, set up as `train` does."""
    tokenizer = kt.Tokenizer(proto)
    import tensorflow as tf

    from keras_transformer.corpus.batches import Batches
    from keras_transformer.process import giving_back_memory
    from keras_transformer.training.runs.devices import default_accumulation

    batches = Batches(pairs, tokenizer)
    model = kt.Transformer.from_preset(preset, tokenizer.vocab_size, dtype=dtype)
    accumulate = default_accumulation(batches.batch_tokens, 1, model.count_params())
    model.compile(**kt.recipe(preset, steps=10_000), accumulate=accumulate)
    model.optimizer.build(model.trainable_weights)
    model.make_train_function()
    stream = iter(batches.dataset(tf.data.Dataset.range(10_000)))
    with giving_back_memory():
        model.train_function(stream)

    def turn() -> float:
        for _ in range(steps):
            float(model.train_function(stream)["loss"])
        return steps * batches.lengths.sum() / batches.per_epoch

    return turn


def matmul(flops_per_token: float, dtype: str) -> Turn:
    """The limit: tokens a second, if a step were nothing but large matrix products."""
    kt.Tokenizer  # noqa: B018  Imports TensorFlow as the package does.
    import tensorflow as tf

    x = tf.random.normal((2048, 2048), dtype=dtype)

    def turn() -> float:
        for _ in range(10):
            tf.matmul(x, x)
        return 10 * 2 * 2048**3 / flops_per_token

    return turn
