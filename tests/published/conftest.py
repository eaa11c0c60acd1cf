import json
import subprocess
import sys
from pathlib import Path

import pooch
import pytest


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    """Converted models go here, not into the user's own cache."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pooch, "os_cache", lambda name: folder)
        yield folder


@pytest.fixture(scope="session")
def write_checkpoints(tmp_path_factory):
    def write(train, test, *kinds):
        folder = tmp_path_factory.mktemp("marian")
        (folder / "pairs.json").write_text(json.dumps({"train": train, "test": test}))
        oracle = [sys.executable, Path(__file__).with_name("oracle.py")]
        done = subprocess.run(
            [*oracle, folder / "pairs.json", folder, *kinds], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return folder

    return write
