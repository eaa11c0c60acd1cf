"""The folder of one training run."""

import csv
import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import tensorflow as tf

from keras_transformer.errors import InputError
from keras_transformer.plots import plot_curves
from keras_transformer.saving.checkpoints import Checkpoints
from keras_transformer.saving.files import UNFINISHED, read_settings, replacing, write_settings
from keras_transformer.saving.tokenizers import SOURCE, TARGET, Tokenizers, read_tokenizers
from keras_transformer.saving.weights import rebuild, set_weights
from keras_transformer.translation import Translator

FORMAT_VERSION = 1
HISTORY_COLUMNS = ("step", "epoch", "loss", "accuracy", "valid_loss", "valid_bleu")


class RunFolder:
    """`run.json`, `tokenizer.model`, `checkpoints/`, `history.csv`, `curves.png` and `export/`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoints = Checkpoints(path / "checkpoints")
        self.exports = path / "export"

    @property
    def started(self) -> bool:
        return (self.path / "run.json").is_file()

    def check_usable(self) -> None:
        """A run goes in a new folder, an empty one, or its own."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Give --out a new or empty folder.")
        if self.path.is_dir() and not self.started:
            others = sorted(p.name for p in self.path.iterdir() if not p.name.startswith("."))
            if others:
                raise InputError(
                    f"{self.path} is not a training run, and it holds other things ({others[0]}). "
                    "Give --out a new or empty folder."
                )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Own the run. The system frees the lock when its process dies, however that happens."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock", timeout=0).acquire()
        except filelock.Timeout:
            raise InputError(
                f"Another process is training in {self.path}. Stop it, or use another --out."
            ) from None
        with lock:
            for leftover in list(self.path.rglob(f".*{UNFINISHED}")):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
            yield

    def read_settings(self) -> dict[str, Any]:
        return read_settings(self.path / "run.json", FORMAT_VERSION)

    def start(self, settings: dict[str, Any]) -> None:
        if self.started:
            raise InputError(f"Another process has just begun a run in {self.path}.")
        write_settings(self.path / "run.json", FORMAT_VERSION, settings)

    def read_tokenizers(self) -> Tokenizers | None:
        names = [name for name in (SOURCE, TARGET) if (self.path / name).is_file()]
        try:
            return read_tokenizers(self.path, names) if SOURCE in names else None
        except (RuntimeError, ValueError, tf.errors.OpError):
            raise InputError(
                f"{self.path / SOURCE} is damaged. Delete it, and train will make it again."
            ) from None

    def write_history(self, history: list[dict[str, float]]) -> None:
        table = io.StringIO()
        writer = csv.DictWriter(table, HISTORY_COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(history)
        with replacing(self.path / "history.csv") as file:
            file.write(table.getvalue().encode())
        with replacing(self.path / "curves.png") as file:
            plot_curves(history).savefig(file, format="png", dpi=110)

    def last_translator(self) -> Translator:
        """What a run stands for until it has an export: its last good checkpoint."""
        settings, tokenizers = self.read_settings(), self.read_tokenizers()
        checkpoint = self.checkpoints.last_good()
        if checkpoint is None or tokenizers is None:
            raise InputError(f"The run in {self.path} has no checkpoint yet. Let it train first.")
        model = rebuild(settings["plan"]["model"])
        set_weights(model, checkpoint.weights)
        translator = Translator(model, *tokenizers, **settings["plan"]["translator"])
        translator.provenance.update(settings["provenance"], step=checkpoint.step)
        return translator
