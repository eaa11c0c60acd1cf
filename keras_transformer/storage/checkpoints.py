"""A run's checkpoints: all that it needs to go on as if it had never stopped."""

import io
import json
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_transformer.storage.writing import replacing


@dataclass(frozen=True)
class Checkpoint:
    step: int
    weights: dict[str, np.ndarray]
    state: list[np.ndarray]  # The optimiser's variables and dropout's seeds.
    progress: dict[str, Any]  # JSON, such as the history so far.


class Checkpoints:
    """A folder of `step-N.npz` files. A zip has checksums, so damage shows when one is read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def steps(self) -> list[int]:
        numbers = (path.stem.removeprefix("step-") for path in self.folder.glob("step-*.npz"))
        return sorted(int(number) for number in numbers if number.isdecimal())

    def write(self, checkpoint: Checkpoint) -> None:
        arrays: dict[str, Any] = {f"weights/{n}": a for n, a in checkpoint.weights.items()}
        arrays |= {f"state/{number}": array for number, array in enumerate(checkpoint.state)}
        arrays["progress"] = np.frombuffer(json.dumps(checkpoint.progress).encode(), np.uint8)
        self.folder.mkdir(exist_ok=True)
        with replacing(self._path(checkpoint.step)) as file:
            np.savez(file, **arrays)

    def read(self, step: int) -> Checkpoint | None:
        """None, with a warning, if the file is damaged."""
        try:
            with zipfile.ZipFile(self._path(step)) as archive:
                # Each is read whole, and so checked, before NumPy believes its header.
                arrays = {
                    name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
                    for name in archive.namelist()
                }
            progress = json.loads(arrays.pop("progress").tobytes())
            weights = {n[8:]: a for n, a in arrays.items() if n.startswith("weights/")}
            state = [arrays[f"state/{number}"] for number in range(len(arrays) - len(weights))]
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
            message = f"Skipping the damaged checkpoint {self._path(step)} ({error})."
            warnings.warn(message, stacklevel=2)
            return None
        return Checkpoint(step, weights, state, progress)

    def last_good(self) -> Checkpoint | None:
        return next(filter(None, map(self.read, reversed(self.steps()))), None)

    def keep_only(self, steps: set[int]) -> None:
        for step in set(self.steps()) - steps:
            self._path(step).unlink()

    def _path(self, step: int) -> Path:
        return self.folder / f"step-{step:07d}.npz"
