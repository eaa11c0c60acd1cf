"""A Transformer of stock Keras layers, trained in the manner of the tensorflow.org tutorial."""

import random
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from benchmarks.timing import Turn


def stock_model(vocab_size: int, sizes: dict[str, Any]) -> keras.Model:
    d_model, heads = sizes["d_model"], sizes["num_heads"]
    angles = np.arange(256)[:, None] / 1e4 ** (np.arange(0, d_model, 2) / d_model)
    table = tf.constant(np.concatenate([np.sin(angles), np.cos(angles)], -1), tf.float32)

    def embed(ids: Any) -> Any:
        x = layers.Embedding(vocab_size, d_model, mask_zero=True)(ids)
        place = layers.Lambda(
            lambda x: x * d_model**0.5 + table[: tf.shape(x)[1]],
            output_shape=(None, d_model),
            mask=lambda x, mask: mask,
        )
        return layers.Dropout(sizes["dropout_rate"])(place(x))

    def add(x: Any, update: Any) -> Any:
        update = layers.Dropout(sizes["dropout_rate"])(update)
        return layers.LayerNormalization()(layers.Add()([x, update]))

    def attend(x: Any, context: Any, causal: bool = False) -> Any:
        attention = layers.MultiHeadAttention(heads, d_model // heads)
        return add(x, attention(x, context, use_causal_mask=causal))

    def feed_forward(x: Any) -> Any:
        return add(x, layers.Dense(d_model)(layers.Dense(sizes["dff"], "relu")(x)))

    source, target = (keras.Input((None,), dtype="int32") for _ in range(2))
    context, x = embed(source), embed(target)
    for _ in range(sizes["num_layers"]):
        context = feed_forward(attend(context, context))
    for _ in range(sizes["num_layers"]):
        x = feed_forward(attend(attend(x, x, causal=True), context))
    return keras.Model((source, target), layers.Dense(vocab_size)(x))


def train(ids: list, vocab_size: int, sizes: dict[str, Any], steps: int) -> Turn:
    """Shuffled batches of 64 padded sentences. Their shapes vary too much for XLA to pay."""
    model = stock_model(vocab_size, sizes)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(1e-4), loss, jit_compile=False)
    chance = random.Random(0)

    def step() -> int:
        sides = zip(*chance.sample(ids, 64), strict=True)
        source, target = (keras.utils.pad_sequences(side, padding="post") for side in sides)
        model.train_on_batch((source, target[:, :-1]), target[:, 1:])
        return np.count_nonzero(source) + np.count_nonzero(target[:, 1:])

    for _ in range(3):  # Until Keras has traced a step for any shape.
        step()
    return lambda: sum(step() for _ in range(steps))
