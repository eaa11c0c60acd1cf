"""Training a small model several times, with one compiled step."""

import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from keras_transformer.errors import InputError
from keras_transformer.keras_private import seed_states
from keras_transformer.training import Muon, TrapezoidSchedule

BATCH_SIZE = 32


class Training(NamedTuple):
    model: keras.Model
    losses: list[float]  # Of each step.
    seconds: list[float]


class Trainer:
    """`build` makes a new model, and `loss` compares labels with its outputs.

    `augment(inputs, random)` may change each batch before the model sees it.
    """

    def __init__(
        self,
        build: Callable[[], keras.Model],
        loss: Any,
        steps: int,
        augment: Callable | None = None,
        optimizer: Callable = Muon,
    ) -> None:
        if steps < 1:
            raise InputError(f"Training needs 1 step or more, not {steps}.")
        self.build, self.steps, self.augment = build, steps, augment
        self._rate = tf.Variable(0.0)
        schedule = TrapezoidSchedule(self._rate, steps, warmup_steps=max(steps // 10, 1))
        self._compiled, is_long = build(), steps > 10
        self._compiled.compile(
            optimizer(schedule), loss, jit_compile=is_long, run_eagerly=not is_long
        )
        self._compiled.optimizer.build(self._compiled.trainable_weights)

    def run(
        self, inputs: Any, labels: np.ndarray, seed: int = 0, learning_rate: float = 0.01
    ) -> keras.Model:
        """A model trained from new weights. The seed decides them, the batches and the dropout."""
        random = np.random.default_rng(seed)
        order = np.resize(random.permutation(len(labels)), self.steps * BATCH_SIZE)
        rows = random.permutation(order).reshape(self.steps, BATCH_SIZE)

        def batch_of(rows: np.ndarray) -> tuple:
            batch = tf.nest.map_structure(lambda array: array[rows], inputs)
            return self.augment(batch, random) if self.augment else batch, labels[rows]

        return self.train(map(batch_of, rows), seed, learning_rate).model

    def train(self, batches: Iterable[tuple], seed: int, learning_rate: float) -> Training:
        """Take a step on each (inputs, labels), from the new weights that the seed decides."""
        keras.utils.set_random_seed(seed)
        done = Training(self.build(), [], [])
        _copy(done.model, self._compiled)
        self._rate.assign(learning_rate)
        for variable in self._compiled.optimizer.variables:
            variable.assign(tf.zeros_like(variable))
        for inputs, labels in batches:
            self._compiled.reset_metrics()  # So that the loss is this step's own.
            began = time.perf_counter()
            logs = self._compiled.train_on_batch(inputs, labels, return_dict=True)
            done.losses.append(float(logs["loss"]))
            done.seconds.append(time.perf_counter() - began)
        _copy(self._compiled, done.model)
        return done


def _copy(source: keras.Model, target: keras.Model) -> None:
    """The weights, and the state of dropout too."""
    for theirs, ours in zip(_state(source), _state(target), strict=True):
        ours.assign(theirs)


def _state(model: keras.Model) -> list[keras.Variable]:
    return [*model.weights, *seed_states(model)]
