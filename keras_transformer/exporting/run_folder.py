"""The folder of one training run."""

import csv
import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from keras_transformer.atomic import UNFINISHED, replacing
from keras_transformer.errors import InputError
from keras_transformer.exporting.checkpoints import Checkpoints
from keras_transformer.exporting.settings_files import RunSettings, read_settings, write_settings
from keras_transformer.plots.curves import metric_of, plot_curves

FORMAT_VERSION = 4
HISTORY_COLUMNS = ("step", "epoch", "loss", "accuracy", "valid_loss")  # Then the task's metric.


class RunFolder:
    """`run.json`, `tokenizer.model`, `checkpoints/`, `history.csv`, `curves.png` and `export/`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoints = Checkpoints(path / "checkpoints")
        self.exports = path / "export"

    @classmethod
    def of_export(cls, export: Path) -> "RunFolder | None":
        """The run that wrote this numbered version, if it still lies there."""
        run = cls(export.parent.parent)
        return run if run.started and export.parent == run.exports else None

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
        return read_settings(self.path / "run.json", FORMAT_VERSION, RunSettings)

    def start(self, settings: dict[str, Any]) -> None:
        if self.started:
            raise InputError(f"Another process has just begun a run in {self.path}.")
        write_settings(self.path / "run.json", FORMAT_VERSION, settings)

    def note_choice(self, chosen: dict[str, Any]) -> None:
        """Store which checkpoints' `steps` are exported, so that the export can be made again."""
        settings = self.read_settings() | {"chosen": chosen}
        write_settings(self.path / "run.json", FORMAT_VERSION, settings)

    def write_history(self, history: list[dict[str, float]]) -> None:
        table = io.StringIO()
        columns = (*HISTORY_COLUMNS, metric_of(history) or "valid_bleu")
        writer = csv.DictWriter(table, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(history)
        with replacing(self.path / "history.csv") as file:
            file.write(table.getvalue().encode())
        with replacing(self.path / "curves.png") as file:
            plot_curves(history).savefig(file, format="png", dpi=110)
