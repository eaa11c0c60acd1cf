"""Showing how training is going, on standard error and in TensorBoard."""

import datetime
import time
from collections import deque
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from keras_transformer.errors import InputError
from keras_transformer.training.runs.validation import Row


def say(text: str) -> None:
    Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True).print(text)


class ProgressBar(keras.callbacks.Callback):
    """Loss, tokens a second and time left: a bar in a terminal, a line now and then in a log."""

    def __init__(self, first_step: int, steps: int, tokens_per_step: float) -> None:
        super().__init__()
        self.step, self.steps, self.tokens_per_step = first_step, steps, tokens_per_step
        self.recent: deque[tuple[float, float]] = deque(maxlen=50)  # When, and the loss.
        self.next_line = 0.0
        console = Console(stderr=True)
        self.bar = Progress(
            BarColumn(bar_width=None),
            TextColumn("{task.description}"),
            console=console,
            disable=not console.is_terminal,
            refresh_per_second=2,
            expand=True,
        )
        self.task = self.bar.add_task(
            "compiling the training step", total=steps, completed=self.step
        )

    def __enter__(self) -> "ProgressBar":
        if self.bar.disable:
            say("Compiling the training step...")
        self.bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self.bar.disable:
            self.bar.stop()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.step += 1
        now = time.monotonic()
        self.recent.append((now, float(logs["loss"])))
        if len(self.recent) < 5:
            return
        pace = (now - self.recent[0][0]) / (len(self.recent) - 1)
        loss = sum(loss for _, loss in self.recent) / len(self.recent)
        left = datetime.timedelta(seconds=round(pace * (self.steps - self.step)))
        status = (
            f"step {self.step:,}/{self.steps:,}  loss {loss:.3f}  "
            f"{self.tokens_per_step / pace:,.0f} tokens/s  {left} left"
        )
        self.bar.update(self.task, completed=self.step, description=status)
        if self.bar.disable and (now >= self.next_line or self.step == self.steps):
            say(status)
            self.next_line = now + 20


def tensorboard_logger(folder: Path) -> Callable[[Row], None]:
    if find_spec("tensorboard") is None:
        raise InputError("--tensorboard needs TensorBoard. Install it: pip install tensorboard")
    # Opened with the first row, since the run's folder may not exist before.
    writer = cache(lambda: tf.summary.create_file_writer(str(folder)))

    def log(row: Row) -> None:
        with writer().as_default(step=row["step"]):
            for name in row.keys() - {"step"}:
                tf.summary.scalar(name, row[name])
        writer().flush()

    return log
