"""Training toy models again and again, so that a difference can be told from luck."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_transformer.formats.pairs import Pair
from keras_transformer.study.ablations import toy_transformer
from keras_transformer.study.tasks import END, PAD, START, Task
from keras_transformer.study.trainer import BATCH_SIZE, Trainer
from keras_transformer.training import MaskedLoss, Muon

# The arguments of `toy_transformer`, or a function that builds another kind of model.
Variant = Mapping[str, Any] | Callable[[], keras.Model]
_CURVE_POINTS = 20
_TUNING_SEED = 1000  # Rates are chosen with a seed that no reported trial has.


@dataclass(frozen=True)
class Trial:
    """One trained model, and how it did."""

    model: keras.Model
    curve: dict[int, float]  # The mean training loss up to each of some steps.
    valid_loss: float
    exact: dict[str, float]  # The share of each test set's targets that it gets wholly right.
    seconds_per_step: float


class Experiment:
    """One kind of model on one task. Its training step is compiled once, for all of its trials."""

    def __init__(
        self, task: Task, variant: Variant, steps: int, optimizer: Callable = Muon
    ) -> None:
        self.build = variant if callable(variant) else partial(toy_transformer, task, **variant)
        self.task, self.steps = task, steps
        self._arrays = task.arrays(task.train)
        self._trainer = Trainer(self.build, MaskedLoss(label_smoothing=0.0), steps, None, optimizer)

    def run(self, seed: int = 0, learning_rate: float = 0.01) -> Trial:
        """Train from new weights. The seed decides them, and the batches."""
        rows = np.random.default_rng(seed).choice(len(self.task.train), (self.steps, BATCH_SIZE))
        batches = (tf.nest.map_structure(itemgetter(some), self._arrays) for some in rows)
        model, losses, seconds = self._trainer.train(batches, seed, learning_rate)

        parts = np.array_split(np.arange(self.steps), min(_CURVE_POINTS, self.steps))
        inputs, labels = self.task.arrays(self.task.valid)
        return Trial(
            model,
            curve={int(part[-1]) + 1: float(np.take(losses, part).mean()) for part in parts},
            valid_loss=float(MaskedLoss(label_smoothing=0.0)(labels, model(inputs))),
            exact={name: exact(model, self.task, pairs) for name, pairs in self.task.tests.items()},
            seconds_per_step=float(np.median(seconds)),
        )

    def repeat(self, label: str, seeds: int, learning_rate: float = 0.01) -> list[Trial]:
        """Train with each seed in turn, and print how each does on the first test set."""
        print(label, " exactly right:", end="", flush=True)
        trials = []
        for seed in range(seeds):
            trials.append(trial := self.run(seed, learning_rate))
            print(f"{next(iter(trial.exact.values())):5.0%}", end="", flush=True)
        pace = 1000 * np.median([trial.seconds_per_step for trial in trials])
        print(f"  {trial.model.count_params():8,} parameters {pace:4.0f} ms a step")
        return trials

    def best_rate(self, rates: Sequence[float]) -> float:
        """The learning rate that ends with the lowest validation loss."""
        if len(rates) == 1:
            return rates[0]
        losses = [self.run(_TUNING_SEED, rate).valid_loss for rate in rates]
        return rates[int(np.argmin(np.nan_to_num(losses, nan=np.inf)))]


def compare(
    task: Task,
    variants: Mapping[str, Variant],
    steps: int,
    seeds: int = 3,
    rates: Sequence[float] = (0.01,),
) -> dict[str, list[Trial]]:
    """Train each variant with each seed. Of several `rates`, each gets the one that suits it."""
    trials = {}
    for name, variant in variants.items():
        print(name.ljust(max(map(len, variants))), end="", flush=True)
        experiment = Experiment(task, variant, steps)
        rate = experiment.best_rate(rates)
        trials[name] = experiment.repeat(f"  rate {rate:<5g}" * (len(rates) > 1), seeds, rate)
    return trials


def exact(model: keras.Model, task: Task, pairs: Sequence[Pair]) -> float:
    """The share of targets in which every token is the model's first choice, given those before.

    If the decoder cannot see the future, that is the share that `translate` gets exactly right.
    """
    inputs, labels = task.arrays(pairs)
    right = (np.argmax(model(inputs), axis=-1) == labels) | (labels == PAD)
    return float(right.all(axis=1).mean())


def translate(model: keras.Model, task: Task, sources: Sequence[str]) -> list[str]:
    """Greedy search at its plainest: run the whole model on the target so far, for each token."""
    source_ids = task.encode(sources)
    target_ids = np.full((len(sources), 1), START, "int32")
    for _ in range(2 * source_ids.shape[1] + 2):
        best = np.argmax(model((source_ids, target_ids))[:, -1], axis=-1).astype("int32")
        target_ids = np.concatenate([target_ids, best[:, None]], axis=1)
        if (target_ids == END).any(axis=1).all():
            break
    return task.decode(target_ids[:, 1:])
