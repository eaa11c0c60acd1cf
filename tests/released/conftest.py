"""What each release stored. See write_fixtures.py."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(scope="session", params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def release(request, tmp_path_factory):
    """`folder` has the files, and `known` what that release made of them."""
    folder = tmp_path_factory.mktemp("release")
    shutil.unpack_archive(request.param, folder)
    return SimpleNamespace(folder=folder, known=json.loads((folder / "known.json").read_bytes()))
