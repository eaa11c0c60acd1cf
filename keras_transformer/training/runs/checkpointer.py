"""The callback that keeps a run's work: its history and its checkpoints."""

import math
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np

from keras_transformer.errors import InputError
from keras_transformer.exporting.checkpoints import Checkpoint
from keras_transformer.exporting.model_state import set_weights
from keras_transformer.exporting.run_folder import RunFolder
from keras_transformer.keras_private import seed_states
from keras_transformer.plots.curves import METRICS, metric_of
from keras_transformer.training.runs.lora import adapters, merged_weights
from keras_transformer.training.runs.plan import Plan
from keras_transformer.training.runs.progress import say
from keras_transformer.training.runs.validation import Row, steps_worth_keeping


class Checkpointer(keras.callbacks.Callback):
    """Records, validates and saves at steps that depend on the plan alone, never on the clock."""

    def __init__(
        self,
        model: keras.Model,
        run: RunFolder,
        plan: Plan,
        per_epoch: int,
        checkpoint_every: int,
        validate: Callable[[], Row],
    ) -> None:
        super().__init__()
        self.set_model(model)
        self.run, self.per_epoch, self.checkpoint_every = run, per_epoch, checkpoint_every
        self.validate = validate
        self.history_steps, self.validation_steps = plan.history_steps(), plan.validation_steps()
        self.on_row: Callable[[Row], None] | None = None
        self.writes = True  # Of several workers, only the chief does.
        self.stop_signal: int | None = None
        self.step = self.saved_step = 0
        self.history: list[Row] = []
        self.since_row: list[list[float]] = []  # Each step's loss and accuracy.

    def restore(self) -> None:
        """Go back to the last good checkpoint, if there is one."""
        if checkpoint := self.run.checkpoints.last_good():
            if not adapters(self.model):  # With them, the weights are still the parent's.
                set_weights(self.model, checkpoint.weights)
            for variable, value in zip(self._state(), checkpoint.state, strict=True):
                variable.assign(value)
            self.step = self.saved_step = checkpoint.step
            self.history = checkpoint.progress["history"]
            self.since_row = checkpoint.progress["since_row"]

    @contextmanager
    def stopping_gently(self) -> Iterator[None]:
        """Ctrl-C or SIGTERM ends the program after this step is saved. A second, at once."""

        def stop(number: int, frame: object) -> None:
            self.stop_signal = number
            signal.signal(number, signal.SIG_DFL)

        before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        if self.stop_signal:
            say(f"Stopped and saved at step {self.saved_step:,}. Run the same command to go on.")
            raise SystemExit(128 + self.stop_signal)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.step += 1
        self.since_row.append([float(logs["loss"]), float(logs["accuracy"])])
        self.model.reset_metrics()  # So that the logs are each step's own, not running means.
        if not math.isfinite(self.since_row[-1][0]):
            raise self._diverged()
        if not self.writes:
            self.since_row = []
            return
        validating = self.step in self.validation_steps
        saving = validating or self.stop_signal or self.step % self.checkpoint_every == 0
        weights = merged_weights(self.model) if saving else {}
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise self._diverged()
        if self.step in self.history_steps:
            self._record(validating)
        if saving:
            self._save(weights)
            self.model.stop_training = bool(self.stop_signal)
        if validating:
            self.run.write_history(self.history)

    def _record(self, validating: bool) -> None:
        loss, accuracy = np.mean(self.since_row, axis=0).round(4).tolist()
        epoch = round(self.step / self.per_epoch, 2)
        row = {"step": self.step, "epoch": epoch, "loss": loss, "accuracy": accuracy}
        if validating and (scores := self.validate()):
            row |= scores
            key = str(metric_of([row]))
            say(
                f"Step {self.step:,}, epoch {epoch:.1f}: validation loss {row['valid_loss']:.3f}, "
                f"{METRICS[key]} {row[key]:.1f}"
            )
        self.history.append(row)
        self.since_row = []
        if self.on_row:
            self.on_row(row)

    def _save(self, weights: Mapping[str, np.ndarray]) -> None:
        state = (variable.numpy() for variable in self._state())
        progress = {"history": self.history, "since_row": self.since_row}
        self.run.checkpoints.write(Checkpoint(self.step, weights, state, progress))
        # The one before stays too, in case this one is damaged later.
        newest = {self.step, self.saved_step}
        self.run.checkpoints.keep_only(newest | steps_worth_keeping(self.history))
        self.saved_step = self.step

    def _state(self) -> list[keras.Variable]:
        """Keras's own weight files leave out dropout's seeds, and a resumed run would differ."""
        return [*self.model.optimizer.variables, *seed_states(self.model), *adapters(self.model)]

    def _diverged(self) -> InputError:
        advice = "Train again in a new --out, with a lower --learning-rate"
        if self.saved_step:
            advice += f", and with --init {self.run.path} to go on from step {self.saved_step:,}"
        return InputError(
            f"The loss is not finite at step {self.step:,}, so training stopped. {advice}."
        )
