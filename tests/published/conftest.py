import json
import subprocess
import sys
from pathlib import Path

import pytest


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
