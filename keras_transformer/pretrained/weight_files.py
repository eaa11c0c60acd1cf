"""A published checkpoint's arrays. No pickle is ever read."""

import re
from pathlib import Path

import h5py
import numpy as np
import safetensors.numpy

from keras_transformer.errors import InputError
from keras_transformer.pretrained.repository import Repository

_AS_IN_PYTORCH = {"kernel": "weight", "gamma": "weight", "embeddings": "weight", "beta": "bias"}


def find_weights(repository: Repository) -> Path:
    if path := repository.find("model.safetensors") or repository.find("tf_model.h5"):
        return path
    raise InputError(
        f"{repository.name} has neither model.safetensors nor tf_model.h5. A pytorch_model.bin is "
        "a pickle, which can run code, so it is never read. The hub often has a converted copy "
        "in a pull request: name it like hf:OWNER/NAME@refs/pr/1."
    )


class Weights:
    """Arrays by PyTorch's names and in its layout, whichever kind of file they came from."""

    def __init__(self, repository: Repository) -> None:
        self._source, path = repository.name, find_weights(repository)
        read = _read_h5 if path.suffix == ".h5" else safetensors.numpy.load_file
        try:
            arrays = read(path)
        except (OSError, TypeError, safetensors.SafetensorError) as error:
            raise repository.damaged(path.name, error) from None
        self._arrays = {}
        for name, array in arrays.items():
            *layer, kind = re.split(r"[./]", name.removesuffix(":0"))
            pytorch_name = ".".join(["", *layer, _AS_IN_PYTORCH.get(kind, kind)])
            self._arrays[pytorch_name] = array.T if kind == "kernel" else array

    def get(self, shape: tuple[int, ...], *names: str) -> np.ndarray:
        """The first of these that the file has. What comes before a name in the file varies."""
        ending_so = (key for name in names for key in self._arrays if key.endswith(f".{name}"))
        if (key := next(ending_so, None)) is None:
            raise InputError(
                f"{self._source} lacks the weight {names[0]}. Give a whole checkpoint, or a later "
                "revision of this one."
            )
        array = self._arrays[key]
        if array.shape != shape:
            raise InputError(
                f"{self._source}: the weight {key[1:]} has the shape {array.shape}, and its "
                f"config.json calls for {shape}. Give files that belong together."
            )
        return array.astype("float32", copy=False)

    def refuse(self, name: str, meaning: str) -> None:
        """A weight that is left over would give wrong results too."""
        if any(key.endswith(f".{name}") for key in self._arrays):
            raise InputError(f"{self._source} has {meaning}. Give files that belong together.")


def _read_h5(path: Path) -> dict[str, np.ndarray]:
    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        return {name: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}
