"""Peak memory of `train --init` at OPUS-MT's size: `python -m benchmarks.fine_tuning [FLAG]...`.

The whole command is measured: loading, training, validating, exporting and the report.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import keras_transformer as kt
from benchmarks.marian import write_checkpoint
from benchmarks.timing import machine


def peak_gb(folder: Path, *flags: str) -> float:
    command = [sys.executable, "-m", "keras_transformer", "train", folder / "train.jsonl"]
    command += ["--valid", folder / "valid.jsonl", "--init", folder, "--steps", "2"]
    with tempfile.TemporaryDirectory() as run:
        process = subprocess.Popen([*command, "--out", run, *flags], stdout=sys.stderr)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("Training failed.")
    return usage.ru_maxrss * 1024 / 1e9


def write_inputs(folder: Path) -> None:
    write_checkpoint(folder)
    for split, count in (("train", 2000), ("valid", 32)):
        rows = ({"en": s, "de": t} for s, t in kt.read_corpus("multi30k", split=split)[:count])
        (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        # In a process of its own, since a child's peak memory starts from this one's.
        writer = multiprocessing.Process(target=write_inputs, args=(Path(scratch),))
        writer.start()
        writer.join()
        for name, flags in (("All weights", []), ("--lora 8", ["--lora", "8"])):
            print(f"{name}: {peak_gb(Path(scratch), *flags, *sys.argv[1:]):.2f} GB", flush=True)
