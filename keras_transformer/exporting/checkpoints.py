"""A run's checkpoints: all that it needs to go on as if it had never stopped."""

import json
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from keras_transformer.atomic import replacing


@dataclass(frozen=True, eq=False)
class OnDemand(Mapping[str, np.ndarray]):
    """Arrays that are fetched one at a time, so that a large model is never in memory twice."""

    names: Collection[str]
    fetch: Callable[[str], np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.fetch(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True)
class Checkpoint:
    """Its arrays are written, and read, one at a time."""

    step: int
    weights: Mapping[str, np.ndarray]
    state: Iterable[np.ndarray]  # The optimiser's variables, dropout's seeds and any adapters.
    progress: dict[str, Any]  # JSON, such as the history so far.


class Checkpoints:
    """A folder of `step-N.npz` files. A zip has checksums, so damage shows when one is read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def steps(self) -> list[int]:
        numbers = (path.stem.removeprefix("step-") for path in self.folder.glob("step-*.npz"))
        return sorted(int(number) for number in numbers if number.isdecimal())

    def write(self, checkpoint: Checkpoint) -> None:
        arrays = chain(
            ((f"weights/{name}", array) for name, array in checkpoint.weights.items()),
            ((f"state/{number}", array) for number, array in enumerate(checkpoint.state)),
            [("progress", np.frombuffer(json.dumps(checkpoint.progress).encode(), np.uint8))],
        )
        self.folder.mkdir(exist_ok=True)
        with replacing(self._path(checkpoint.step)) as file, zipfile.ZipFile(file, "w") as archive:
            for name, array in arrays:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)

    def read(self, step: int) -> Checkpoint | None:
        """None, with a warning, if the file is damaged. It stays open while the result is used."""

        def load(name: str) -> np.ndarray:
            with archive.open(f"{name}.npy") as member:
                return np.lib.format.read_array(member)

        try:
            archive = zipfile.ZipFile(self._path(step))
            if bad := archive.testzip():  # Before NumPy believes any header.
                raise zipfile.BadZipFile(f"the checksum of {bad} is wrong")
            progress = json.loads(load("progress").tobytes())
            files = archive.namelist()
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
            message = f"Skipping the damaged checkpoint {self._path(step)} ({error})."
            warnings.warn(message, stacklevel=2)
            return None
        names = [file[8:-4] for file in files if file.startswith("weights/")]
        weights = OnDemand(names, lambda name: load(f"weights/{name}"))
        state = (load(f"state/{number}") for number in range(len(files) - len(names) - 1))
        return Checkpoint(step, weights, state, progress)

    def last_good(self) -> Checkpoint | None:
        return next(filter(None, map(self.read, reversed(self.steps()))), None)

    def keep_only(self, steps: set[int]) -> None:
        for step in set(self.steps()) - steps:
            self._path(step).unlink()

    def _path(self, step: int) -> Path:
        return self.folder / f"step-{step:07d}.npz"
