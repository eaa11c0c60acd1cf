import contextlib
import io
import json
import os
import shutil
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import filelock
import pytest
from hypothesis import settings

import keras_transformer as kt
import mock_hub
from helpers import QUICK, write_pairs
from keras_transformer.cli import app, main  # noqa: F401  With `app`, every command is imported.
from keras_transformer.corpus.numbers import in_chinese, in_english

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


# The tests that name real models on the hub. They give every command its --model.
_WITH_THE_HUB = ("models/pretrained/", "study/test_pretrained.py", "test_notebooks.py")


@pytest.fixture(scope="session")
def _caches(tmp_path_factory):
    return tmp_path_factory.mktemp("caches")


@pytest.fixture(autouse=True)
def _apart_from_the_machine(request, _caches):
    """Languages choose a model, so no other test may reach a hub, or see what a user downloaded."""
    with pytest.MonkeyPatch.context() as patch:
        if not any(f"/tests/{each}" in request.path.as_posix() for each in _WITH_THE_HUB):
            mock_hub.point_at(patch, "http://127.0.0.1:0", _caches / "hub", is_offline=True)
        patch.setenv("KERAS_TRANSFORMER_CACHE", str(_caches))
        yield


@pytest.fixture
def hub(tmp_path, monkeypatch, _caches):
    """An empty mock hub, and an empty cache of downloads."""
    shutil.rmtree(_caches / "not-on-the-hub", ignore_errors=True)
    with mock_hub.running(monkeypatch, tmp_path / "hub") as server:
        yield server


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real corpora, which is not part of the repository."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("KERAS_TRANSFORMER_DATA") or beside)
    if not folder.is_dir():
        pytest.skip("needs the real corpora, in a folder that KERAS_TRANSFORMER_DATA names")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Runs the command in this process, which saves importing TensorFlow each time."""

    def run(*args):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with (
            mock.patch.object(sys, "argv", ["keras-transformer", *map(str, args)]),
            mock.patch.object(warnings, "formatwarning", warnings.formatwarning),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            pytest.raises(SystemExit) as ending,
        ):
            main()
        code = ending.value.code
        error, code = (code, 1) if isinstance(code, str) else ("", code)
        out, err = (stream.buffer.getvalue().decode() for stream in (out, err))
        return SimpleNamespace(code=code, out=out, err=err, error=error)

    return run


@pytest.fixture(scope="session")
def number_pairs():
    return [(in_english(n), in_chinese(n)) for n in range(1000)]


@pytest.fixture(scope="session")
def tokenizer(number_pairs):
    return kt.Tokenizer.learn(number_pairs, vocab_size=380)


@pytest.fixture(scope="session")
def trained(cli, number_pairs, tmp_path_factory):
    """A real run of `train` on the numbers below 1,000. The first worker to need it makes it."""
    folder = tmp_path_factory.getbasetemp()
    folder = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "trained"
    folder.mkdir(exist_ok=True)
    run, said = folder / "run", folder / "result.json"
    with filelock.FileLock(folder / "lock"):
        files = [folder / "pairs.en", folder / "pairs.zh"]
        args = ["train", *files, "--out", run, *QUICK, "--steps", 1200, "--simplify"]
        if not said.exists():
            write_pairs(folder, number_pairs)
            said.write_text(json.dumps(vars(cli(*args))))
    result = SimpleNamespace(**json.loads(said.read_text()))
    assert result.code == 0, result
    return SimpleNamespace(run=run, export=run / "export/1", files=files, args=args, result=result)


@pytest.fixture
def without_xla(monkeypatch):
    """For a run of few steps, which would spend longer compiling than training."""
    from keras_transformer.training.runs import run

    plain = {"jit_compile": False}
    monkeypatch.setattr(run, "recipe", lambda *args, **kwargs: kt.recipe(*args, **kwargs) | plain)


@pytest.fixture(scope="session")
def loaded(trained):
    return kt.load(trained.run)


@pytest.fixture(scope="session")
def live(trained):
    return kt.load(trained.run).live
