"""Each kind of weight file: as PyTorch writes it, in shards, damaged, and with code in it."""

import io
import json
import os
import pickle
import re
import subprocess
import sys
import tracemalloc
import types
import zipfile
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.weight_files import Weights, find_weights

BIN, SAFETENSORS, H5 = "pytorch_model.bin", "model.safetensors", "tf_model.h5"
FILES = {"legacy": BIN, "zip": BIN, "safetensors": SAFETENSORS, "h5": H5}
SIX = np.arange(6, dtype="float32")


def weights_in(folder):
    return Weights(Repository(str(folder)))


def write_torch(path, form, data, views, size=None, byteorder="little"):
    """Views (offset, shape, strides) of one storage, even those that PyTorch would not write."""
    torch, utils = types.ModuleType("torch"), types.ModuleType("torch._utils")
    torch.FloatStorage = type("FloatStorage", (), {"__module__": "torch"})
    utils._rebuild_tensor_v2 = type("_rebuild_tensor_v2", (), {"__module__": "torch._utils"})
    storage = ("storage", torch.FloatStorage, "0", "cpu", data.size if size is None else size)

    class Pickler(pickle.Pickler):
        def persistent_id(self, value):
            return storage if value is data else None

        def reducer_override(self, value):
            if isinstance(value, types.SimpleNamespace):
                return utils._rebuild_tensor_v2, (data, *value.view, False, {})
            return NotImplemented

    state = io.BytesIO()
    with mock.patch.dict(sys.modules, {"torch": torch, "torch._utils": utils}):
        Pickler(state, 2).dump({k: types.SimpleNamespace(view=v) for k, v in views.items()})
    if form == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("model/data.pkl", state.getvalue())
            archive.writestr("model/byteorder", byteorder)
            archive.writestr("model/data/0", data.tobytes())
    else:
        *head, keys = (pickle.dumps(x, 2) for x in (0x1950A86A20F9469CFC6C, 1001, {}, ["0"]))
        count = data.size.to_bytes(8, "little")
        path.write_bytes(b"".join([*head, state.getvalue(), keys, count, data.tobytes()]))


def write(path, form, rows):
    """Vectors of one length, by their names."""
    if form == "safetensors":
        safetensors.numpy.save_file(rows, path)
    elif form == "h5":
        with h5py.File(path, "w") as file:
            file.update(rows)
    else:
        data = np.stack([*rows.values()])
        length = data.shape[1]
        write_torch(
            path, form, data, {k: (n * length, (length,), (1,)) for n, k in enumerate(rows)}
        )
    return path


def write_index(folder, file, weight_map):
    (folder / f"{file}.index.json").write_text(json.dumps({"weight_map": weight_map}))


def test_files_that_pytorch_wrote(tmp_path):
    """One test, so that PyTorch starts once however the tests are spread over workers."""
    writer = [sys.executable, Path(__file__).with_name("torch_writer.py"), tmp_path]
    done = subprocess.run(writer, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    expected = dict(np.load(tmp_path / "expected.npz"))
    assert {"bfloat16", "tied", "sliced", "1.num_batches_tracked"} < set(expected)
    for form in ("legacy", "zip", "safetensors"):
        weights = weights_in(tmp_path / form)
        for name, array in expected.items():
            found = weights.get(array.shape, name)
            np.testing.assert_array_equal(found, array, f"{form}: {name}", strict=True)
            assert found.flags.writeable
    with pytest.raises(InputError, match=r"asks for 'torch\.nn\.modules\.linear\.Linear'"):
        weights_in(tmp_path / "module")


def test_the_order_of_preference(tmp_path):
    for n, (file, form) in enumerate([(SAFETENSORS, "safetensors"), (BIN, "zip")]):
        write(tmp_path / file, form, {"a": SIX + 2 * n, "b": SIX})
        first, second = (f"part-{k}-of-2{Path(file).suffix}" for k in (1, 2))
        write(tmp_path / first, form, {"a": SIX + 2 * n + 1})
        write(tmp_path / second, form, {"b": SIX, "c": SIX})
        write_index(tmp_path, file, {"c": second, "a": first, "b": second})
    write(tmp_path / H5, "h5", {"a": SIX + 4, "b": SIX})
    order = [SAFETENSORS, f"{SAFETENSORS}.index.json", BIN, f"{BIN}.index.json", H5]
    for rank, file in enumerate(order):
        weights = weights_in(tmp_path)
        assert (weights.get((6,), "a")[0], weights.get((6,), "b")[5]) == (rank, 5)
        assert len(find_weights(Repository(str(tmp_path)))) == (2 if "index" in file else 1)
        (tmp_path / file).unlink()
    with pytest.raises(InputError, match="has no weights"):
        weights_in(tmp_path)


@pytest.mark.parametrize(
    ("weight_map", "message"),
    [
        *(
            ({"a": name}, "index.json of .* damaged .* not a plain name")
            for name in ("../a.bin", "/a.bin", "b/a.bin", "b\\a.bin", "C:a.bin", "a.h5", "", [1])
        ),
        ({}, "no weight_map"),
        (["a.bin"], "no weight_map"),
        ({"a": "a.bin"}, "has no a.bin"),
    ],
)
def test_a_bad_index(tmp_path, weight_map, message):
    write_index(tmp_path, BIN, weight_map)
    with pytest.raises(InputError, match=message):
        weights_in(tmp_path)


def test_names_are_pytorch_s_and_match_by_their_ends(tmp_path):
    write(tmp_path / H5, "h5", {"model/layers.1/fc/kernel:0": SIX.reshape(2, 3)})
    weights = weights_in(tmp_path)
    assert weights.has("layers.1.fc.weight")
    assert not weights.has("c.weight")
    assert weights.get((3, 2), "other", "fc.weight").tolist() == [[0, 3], [1, 4], [2, 5]]
    with pytest.raises(InputError, match=r"has the shape \(3, 2\)"):
        weights.get((2, 3), "fc.weight")
    with pytest.raises(InputError, match="lacks the weight other"):
        weights.get((3, 2), "other")
    with pytest.raises(InputError, match="has a layer too many"):
        weights.refuse("fc.weight", "a layer too many")


@pytest.mark.parametrize("protocol", [0, 2, 5])
@pytest.mark.parametrize("form", ["alone", "legacy", "zip"])
def test_a_pickle_runs_nothing(tmp_path, form, protocol):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    code = pickle.dumps({"a": MakesFolder()}, protocol)
    if form == "zip":
        with zipfile.ZipFile(tmp_path / BIN, "w") as archive:
            archive.writestr("model/data.pkl", code)
    else:
        head = [0x1950A86A20F9469CFC6C, 1001, {}] if form == "legacy" else []
        (tmp_path / BIN).write_bytes(b"".join(map(pickle.dumps, head)) + code)
    with pytest.raises(InputError, match=r"is a pickle that asks for '\w+\.mkdir'"):
        weights_in(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("form", ["legacy", "zip"])
@pytest.mark.parametrize(
    ("view", "size", "message"),
    [
        ((1, (6,), (1,)), 6, "does not fit"),
        ((0, (2, 3), (4, 1)), 6, "does not fit"),
        ((0, (10**6, 10**6), (0, 0)), 6, "does not fit"),
        ((-1, (2,), (1,)), 6, "described wrongly"),
        ((0, (2,), (-1,)), 6, "described wrongly"),
        ((0, (-2,), (1,)), 6, "described wrongly"),
        ((0, (2.0,), (1,)), 6, "described wrongly"),
        ((0, (2, 3), (1,)), 6, "described wrongly"),
        ((0, (2,), (1,)), 5, "wrong size"),
        ((0, (10**12,), (1,)), 10**12, "wrong size|ends early"),
    ],
)
def test_a_tensor_stays_inside_its_storage(tmp_path, form, view, size, message):
    write_torch(tmp_path / BIN, form, SIX, {"a": view}, size)
    with pytest.raises(InputError, match=f"{BIN} of .* is damaged .*({message})"):
        weights_in(tmp_path)


def test_a_zip_from_a_big_endian_machine(tmp_path):
    write_torch(tmp_path / BIN, "zip", SIX.astype(">f4"), {"a": (1, (3,), (2,))}, byteorder="big")
    assert weights_in(tmp_path).get((3,), "a").tolist() == [1, 3, 5]


@pytest.mark.parametrize("form", FILES)
def test_a_cut_file_or_a_pointer_is_damaged(tmp_path, form):
    path = write(tmp_path / FILES[form], form, {"a": SIX})
    whole, opened = path.read_bytes(), weights_in(tmp_path)
    pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 9\n" % (b"0" * 64)
    message = f"{path.name} of .* is damaged .* `git lfs pull`"
    for content in (pointer, whole[:-1], *(whole[: len(whole) * n // 30] for n in range(30))):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            weights_in(tmp_path)
    path.write_bytes(whole[:-1])
    with pytest.raises(InputError, match=message):
        opened.get((6,), "a")


@pytest.mark.parametrize("form", ["legacy", "zip", "safetensors"])
def test_wrong_bytes_give_an_array_or_a_message(tmp_path, form):
    path = write(tmp_path / FILES[form], form, {"a": SIX})
    whole = path.read_bytes()

    @settings(max_examples=100)
    @given(st.integers(0, len(whole) - 1), st.binary(min_size=1, max_size=4))
    def check(at, wrong):
        path.write_bytes(whole[:at] + wrong + whole[at + len(wrong) :])
        try:
            found = weights_in(tmp_path).get((6,), "a")
        except InputError as error:
            assert re.search("is damaged|asks for|lacks the weight|has the shape", str(error))
        else:
            assert found.shape == (6,)
            assert form != "zip" or found.tolist() == SIX.tolist()  # A zip has checksums.

    check()


def test_a_wrong_memo_index_allocates_nothing(tmp_path):
    (tmp_path / BIN).write_bytes(b"\x80\x02N" + pickle.LONG_BINPUT + b"\0\0\0\1.")
    with pytest.raises(InputError, match="not a whole file of PyTorch"):
        weights_in(tmp_path)


@pytest.mark.parametrize("form", FILES)
def test_one_tensor_is_held_at_a_time(tmp_path, form, monkeypatch):
    monkeypatch.setattr(zipfile.ZipExtFile, "MAX_SEEK_READ", 2**18)  # Else 16 MB, to skip ahead.
    rows = {f"row{n}": np.arange(n, n + 300_000, dtype="float32") for n in range(16)}
    path = write(tmp_path / FILES[form], form, rows)
    tracemalloc.start()
    try:
        weights = weights_in(tmp_path)
        last = [weights.get((300_000,), name)[-1] for name in rows]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert last == [row[-1] for row in rows.values()]
    assert peak < path.stat().st_size / 4
    if (maps := Path("/proc/self/maps")).exists():
        assert str(path) not in maps.read_text()
