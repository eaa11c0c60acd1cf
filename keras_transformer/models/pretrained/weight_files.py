"""A published checkpoint's arrays, whichever kind of file holds them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import h5py
import ml_dtypes  # noqa: F401  (It teaches NumPy bfloat16, which safetensors asks for by name.)
import numpy as np
import safetensors

from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.torch_files import ForeignGlobal, Listing, list_torch

_AS_IN_PYTORCH = {"kernel": "weight", "gamma": "weight", "embeddings": "weight", "beta": "bias"}


def find_weights(repository: Repository) -> list[Path]:
    """One file, or all the shards. tf_model.h5 comes last: an old one can lack the logits bias."""
    for file in ("model.safetensors", "pytorch_model.bin"):
        if path := repository.find(file):
            return [path]
        if repository.find(index := f"{file}.index.json"):
            return [repository.need(name) for name in _shards(repository, index, Path(file).suffix)]
    if path := repository.find("tf_model.h5"):
        return [path]
    raise InputError(
        f"{repository.name} has no weights: no model.safetensors or pytorch_model.bin, whole or in "
        "shards, and no tf_model.h5. Give a whole checkpoint."
    )


def _shards(repository: Repository, index: str, suffix: str) -> list[str]:
    files = repository.read_json(index).get("weight_map")
    if not (files and isinstance(files, dict)):
        raise repository.damaged(index, "it has no weight_map")
    for name in files.values():
        if not (isinstance(name, str) and re.fullmatch(rf"\w[\w.-]{{,200}}\{suffix}", name)):
            raise repository.damaged(index, f"{name!r:.80} is not a plain name of a {suffix} file")
    return sorted(set(files.values()))


class _Stored(NamedTuple):
    path: Path
    shape: tuple[int, ...]
    read: Callable[[], np.ndarray]
    transposed: bool


class Weights:
    """Arrays by PyTorch's names and in its layout. What comes before a name in the file varies.

    Each is read when it is asked for. No array is kept, and no file stays open or mapped.
    """

    def __init__(self, repository: Repository) -> None:
        self._repository, self._source = repository, repository.name
        self._stored: dict[str, _Stored] = {}
        for path in find_weights(repository):
            with self._reading(path):
                listing = _LISTERS[path.suffix](path)
            for name, (shape, read) in listing.items():
                *layer, kind = re.split(r"[./]", name.removesuffix(":0"))
                pytorch_name = ".".join(["", *layer, _AS_IN_PYTORCH.get(kind, kind)])
                self._stored[pytorch_name] = _Stored(path, shape, read, kind == "kernel")

    def has(self, name: str) -> bool:
        return self._key(name) is not None

    def get(self, shape: tuple[int, ...], *names: str) -> np.ndarray:
        """The first of these that the checkpoint has, as a new array of float32."""
        if (key := self._key(*names)) is None:
            raise InputError(
                f"{self._source} lacks the weight {names[0]}. Give a whole checkpoint, or a later "
                "revision of this one."
            )
        stored = self._stored[key]
        if (found := stored.shape[::-1] if stored.transposed else stored.shape) != shape:
            raise InputError(
                f"{self._source}: the weight {key[1:]} has the shape {found}, and its "
                f"config.json calls for {shape}. Give files that belong together."
            )
        with self._reading(stored.path):
            array = stored.read().astype("float32", copy=False)
        return array.T if stored.transposed else array

    def refuse(self, name: str, meaning: str) -> None:
        """A weight that is left over would give wrong results too."""
        if self.has(name):
            raise InputError(f"{self._source} has {meaning}. Give files that belong together.")

    def _key(self, *names: str) -> str | None:
        return next((k for name in names for k in self._stored if k.endswith(f".{name}")), None)

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except ForeignGlobal as error:
            raise InputError(
                f"{path.name} of {self._source} is a pickle that asks for {error.args[0]!r:.100}. "
                "That could run code, so only plain tensors are read. Give a checkpoint with "
                "model.safetensors, or with nothing but a state_dict in this file."
            ) from None
        except MemoryError:
            raise
        except Exception as error:  # On wrong bytes, pickle, zipfile and h5py raise many kinds.
            raise self._repository.damaged(path.name, error) from None


def _list_safetensors(path: Path) -> Listing:
    def read(name: str) -> np.ndarray:
        with safetensors.safe_open(path, "numpy") as file:
            return file.get_tensor(name)

    with safetensors.safe_open(path, "numpy") as file:
        names = file.keys()
        return {n: (tuple(file.get_slice(n).get_shape()), partial(read, n)) for n in names}


def _list_h5(path: Path) -> Listing:
    def read(name: str) -> np.ndarray:
        with h5py.File(path) as file:
            return file[name][...]

    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        arrays = (name for name in names if isinstance(file[name], h5py.Dataset))
        return {name: (tuple(file[name].shape), partial(read, name)) for name in arrays}


_LISTERS = {".safetensors": _list_safetensors, ".bin": list_torch, ".h5": _list_h5}
