import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import filelock
import numpy as np
import pytest

from keras_transformer.errors import InputError
from keras_transformer.hub import Repository


@pytest.fixture(scope="session")
def write_checkpoints(tmp_path_factory):
    def write(train, test, *kinds, oracle="oracle.py"):
        folder = tmp_path_factory.mktemp("checkpoints")
        (folder / "pairs.json").write_text(json.dumps({"train": train, "test": test}))
        command = [sys.executable, Path(__file__).with_name(oracle), folder / "pairs.json", folder]
        done = subprocess.run([*command, *kinds], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return folder

    return write


def ask_transformers(folder, *names):
    command = [sys.executable, Path(__file__).with_name("oracle_llama_vit.py"), folder, *names]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Random checkpoints of Llama, GPT-2 and ViT, and beside each what transformers gives."""
    folder = tmp_path_factory.getbasetemp()
    folder = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "tiny"
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not (folder / "vit.npz").exists():
            ask_transformers(folder)
    return folder


@pytest.fixture
def changed(tiny, tmp_path):
    """Copies one of those, with other values in one of its JSON files."""

    def copy(name, file="config.json", **values):
        path = shutil.copytree(tiny / name, tmp_path / name, dirs_exist_ok=True) / file
        path.write_text(json.dumps(json.loads(path.read_text()) | values))
        return path.parent

    return copy


@pytest.fixture
def real(tmp_path):
    """What transformers gives for a model on the hub."""

    def expected(name):
        try:
            Repository(f"hf:{name}").need("model.safetensors")
        except InputError as error:
            pytest.skip(f"needs the hub: {error}")
        ask_transformers(tmp_path, name)
        return np.load(tmp_path / f"{Path(name).name}.npz")

    return expected
