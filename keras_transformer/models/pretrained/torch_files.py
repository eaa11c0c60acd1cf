"""The tensors in a file of `torch.save`, read without PyTorch.

Such a file is a pickle, which may name any function for its reader to call. This reader imports
nothing that a file names: it makes plain records of tensors, and refuses everything else.
"""

import io
import math
import pickle
import pickletools
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import ml_dtypes
import numpy as np

# For each name, the array's shape and a function that reads it.
Listing = dict[str, tuple[tuple[int, ...], Callable[[], np.ndarray]]]

_LEGACY_MAGIC, _LEGACY_VERSION = 0x1950A86A20F9469CFC6C, 1001
_DTYPES = {
    "torch.DoubleStorage": np.float64,
    "torch.FloatStorage": np.float32,
    "torch.HalfStorage": np.float16,
    "torch.BFloat16Storage": ml_dtypes.bfloat16,
    "torch.LongStorage": np.int64,
    "torch.IntStorage": np.int32,
    "torch.ShortStorage": np.int16,
    "torch.CharStorage": np.int8,
    "torch.ByteStorage": np.uint8,
    "torch.BoolStorage": np.bool_,
}
_MOST_EXPANDED = 2**24  # Elements of a tensor that repeats those of a smaller storage.
_CHUNK = 2**20


class ForeignGlobal(Exception):
    """A pickle asked for something that tensors do not need. The argument is its name."""


class _Storage(NamedTuple):
    key: str
    kind: str
    size: int

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(_DTYPES[self.kind])

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize


class _Tensor(NamedTuple):
    """A view of a storage. All numbers count elements."""

    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def span(self) -> int:
        steps = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        return 0 if 0 in self.shape else sum(steps) + 1


def list_torch(path: Path) -> Listing:
    with path.open("rb") as file:
        is_zip = file.read(4) == b"PK\x03\x04"
    return _list_zip(path) if is_zip else _list_legacy(path)


def _list_legacy(path: Path) -> Listing:
    """Five pickles in a row, then each storage as an 8-byte count and its elements."""
    with path.open("rb") as file:
        if _unpickle(file) != _LEGACY_MAGIC or _unpickle(file) != _LEGACY_VERSION:
            raise ValueError("it is not a file of PyTorch")
        _unpickle(file)  # About the writer's machine. The elements are little-endian on any.
        storages: dict[str, _Storage] = {}
        tensors, starts = _tensors(_unpickle(file, storages)), {}
        for key in _unpickle(file):
            size, starts[key] = int.from_bytes(file.read(8), "little"), file.tell()
            if starts[key] + storages[key].nbytes > path.stat().st_size:
                raise ValueError("it ends early")
            if size != storages[key].size:
                raise ValueError("a storage has the wrong size")
            file.seek(storages[key].nbytes, io.SEEK_CUR)

    def read(tensor: _Tensor, start: int) -> np.ndarray:
        with path.open("rb") as file:
            return _read(tensor, file, start)

    return {name: (t.shape, partial(read, t, starts[t.storage.key])) for name, t in tensors.items()}


def _list_zip(path: Path) -> Listing:
    """One folder, with the pickle in data.pkl and each storage in data/KEY."""
    with zipfile.ZipFile(path) as archive:
        members = {info.filename.partition("/")[2]: info for info in archive.infolist()}
        if sum(info.file_size for info in members.values()) > path.stat().st_size:
            raise ValueError("it lists more bytes than it holds")
        if "data.pkl" not in members:
            raise ValueError("it is not a file of PyTorch")
        storages: dict[str, _Storage] = {}
        tensors = _tensors(_unpickle(io.BytesIO(archive.read(members["data.pkl"])), storages))
        if any(members[f"data/{key}"].file_size != s.nbytes for key, s in storages.items()):
            raise ValueError("a storage has the wrong size")
        swap = "byteorder" in members and archive.read(members["byteorder"]) == b"big"

    def read(tensor: _Tensor) -> np.ndarray:
        member = members[f"data/{tensor.storage.key}"]
        with zipfile.ZipFile(path) as archive, archive.open(member) as file:
            array = _read(tensor, file, 0)
        return array.byteswap() if swap else array

    return {name: (tensor.shape, partial(read, tensor)) for name, tensor in tensors.items()}


def _read(tensor: _Tensor, file: IO[bytes], start: int) -> np.ndarray:
    """Only the part of the storage that the tensor covers, in chunks so as to hold it once."""
    dtype = tensor.storage.dtype
    file.seek(start + tensor.offset * dtype.itemsize)
    data = np.empty(tensor.span * dtype.itemsize, np.uint8)
    for at in range(0, len(data), _CHUNK):
        chunk = data[at : at + _CHUNK].data
        chunk[:] = file.read(len(chunk))  # A short read is an error.
    return np.ndarray(tensor.shape, dtype, data, 0, [n * dtype.itemsize for n in tensor.strides])


def _tensors(state: object) -> dict[str, _Tensor]:
    if not isinstance(state, dict):
        raise ValueError("it holds no state_dict")
    return {k: v for k, v in state.items() if isinstance(k, str) and isinstance(v, _Tensor)}


def _unpickle(file: IO[bytes], storages: dict[str, _Storage] | None = None) -> Any:
    """The next pickle in the file. The storages that it mentions are added to `storages`."""
    start = file.tell()
    try:
        # The unpickler believes lengths and memo indexes, and one wrong byte could cost gigabytes.
        for opcode, index, _ in pickletools.genops(file):
            if opcode.name.endswith("PUT") and index > file.tell():  # type: ignore[operator]
                raise ValueError
    except (ValueError, MemoryError, OverflowError):
        raise ValueError("it is not a whole file of PyTorch") from None
    length = file.tell() - start
    file.seek(start)
    return _Unpickler(file.read(length), {} if storages is None else storages).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, storages: dict[str, _Storage]) -> None:
        super().__init__(io.BytesIO(data))
        self._storages = storages

    def find_class(self, module: str, name: str) -> Any:
        """A pickle can set attributes on what it is given, so each is immutable or made anew."""
        wanted = f"{module}.{name}"
        if wanted == "collections.OrderedDict":
            return OrderedDict
        if wanted == "torch._utils._rebuild_tensor_v2":
            return lambda *arguments: _checked_tensor(*arguments)
        if wanted in _DTYPES:
            return wanted
        raise ForeignGlobal(wanted)

    def persistent_load(self, saved: Any) -> _Storage:
        match saved:
            case ("storage", str(kind), str(key), _, int(size), *view) if not any(view):
                storage = _Storage(key, kind, size)
                if size >= 0 and self._storages.setdefault(key, storage) == storage:
                    return storage
        raise ValueError("a storage is described wrongly")


def _checked_tensor(
    storage: Any, offset: Any, shape: Any, strides: Any, _grad: Any, _hooks: Any, flags: Any = None
) -> _Tensor:
    tensor = _Tensor(storage, offset, tuple(shape), tuple(strides))
    numbers = (offset, *shape, *strides)
    whole = all(type(n) is int and 0 <= n < 2**63 for n in numbers)
    if flags or not (whole and isinstance(storage, _Storage) and len(shape) == len(strides) <= 32):
        raise ValueError("a tensor is described wrongly")
    outside = tensor.span and offset + tensor.span > storage.size
    if outside or math.prod(shape) > max(storage.size, _MOST_EXPANDED):
        raise ValueError("a tensor does not fit in its storage")
    return tensor
