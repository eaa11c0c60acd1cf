"""How the wait for the first training step grows: `python -m benchmarks.corpus_size`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import keras_transformer as kt
from benchmarks.timing import machine


def write_corpus(folder: Path, count: int) -> list[Path]:
    """Tatoeba's German pairs over and over, each numbered so that all are distinct."""
    pairs = kt.read_corpus("tatoeba-de").pairs
    paths = [folder / f"{count}.en", folder / f"{count}.de"]
    for side, path in enumerate(paths):
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{n} {pairs[n % len(pairs)][side]}\n" for n in range(count))
    return paths


def first_step(files: list[Path], run: Path) -> tuple[float, float]:
    """Seconds until the first step is saved, and the peak memory in MB of the whole short run."""
    args = ["train", *files, "--out", run, "--steps", 20, "--checkpoint-every", 1]
    began = time.perf_counter()
    command = [sys.executable, "-m", "keras_transformer", *map(str, args)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while not any(run.glob("checkpoints/step-*")):
        if process.poll() is not None:
            sys.exit(f"This failed: {' '.join(command)}")
        time.sleep(0.05)
    seconds = time.perf_counter() - began
    _, process.returncode, usage = os.wait4(process.pid, 0)
    return seconds, usage.ru_maxrss / 1024  # Linux counts in kB.


def compare(small: int = 170_000, large: int = 1_700_000, projected: int = 4_500_000) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        few, many = (first_step(write_corpus(folder, n), folder / str(n)) for n in (small, large))
    onward = (projected - large) / (large - small)
    most = [b + (b - a) * onward for a, b in zip(few, many, strict=True)]
    print("\n### The first training step\n\n| Pairs | Seconds | Peak memory, MB |\n|---|--:|--:|")
    for name, row in (
        (f"{small:,}", few),
        (f"{large:,}", many),
        (f"{projected:,}, projected", most),
    ):
        print(f"| {name} | {row[0]:.0f} | {row[1]:,.0f} |")
    print(f"\nTen times the pairs take {many[0] / few[0]:.1f} times as long.")


if __name__ == "__main__":
    print(machine())
    compare()
