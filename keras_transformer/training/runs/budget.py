"""Turning --minutes into a number of steps."""

import warnings
from collections.abc import Callable
from time import monotonic
from typing import Any

import keras
import tensorflow as tf

from keras_transformer.corpus.batches import Batches
from keras_transformer.training.runs.cluster import Cluster
from keras_transformer.training.runs.progress import say

FEWEST_STEPS = 20


def steps_until(
    deadline: float, make_model: Callable[[], keras.Model], batches: Batches, cluster: Cluster
) -> int:
    """Time a few steps of a model that is then thrown away."""
    say("Timing a few steps, to turn the minutes into steps...")
    times = [monotonic()]
    model = make_model()

    def tick(batch: int, logs: Any) -> None:
        times.append(monotonic())
        model.stop_training = cluster.share(len(times) > 4 and times[-1] - times[2] > 3)

    same_batch = batches.dataset(tf.data.Dataset.from_tensors(0).repeat(100))
    timer = keras.callbacks.LambdaCallback(on_train_batch_end=tick)
    with warnings.catch_warnings():  # These steps may outlast the schedule, which is harmless.
        warnings.filterwarnings("ignore", "The learning rate is 0")
        model.fit(same_batch, callbacks=[timer], shuffle=False, verbose=0)
    compiling, pace = times[1] - times[0], (times[-1] - times[2]) / (len(times) - 3)
    # The real model compiles again, and validating and exporting take about as long as that.
    return max(int(0.95 * (deadline - times[-1] - 2 * compiling) / pace), FEWEST_STEPS)
