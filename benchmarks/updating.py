"""Translating a tree, and then again with one file changed: `python -m benchmarks.updating`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import keras_transformer as kt
from benchmarks.timing import machine

FILES, PARAGRAPHS, SENTENCES = 1000, 5, 3


def write_tree(folder: Path) -> None:
    """Markdown pages of Multi30k's English captions, each with a heading."""
    sentences = (source for source, _ in kt.read_corpus("multi30k"))
    for number in range(FILES):
        paragraphs = [
            " ".join(next(sentences) for _ in range(SENTENCES)) for _ in range(PARAGRAPHS)
        ]
        path = folder / str(number // 10) / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n\n".join([f"# {next(sentences)}", *paragraphs]), encoding="utf-8")


def seconds(source: Path, out: Path) -> float:
    """Of the whole command, with its defaults."""
    command = [
        sys.executable,
        "-m",
        "keras_transformer",
        "translate",
        "--file",
        source,
        "--out",
        out,
    ]
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def compare() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_tree(source := Path(scratch, "en"))
        runs = {"The first": seconds(source, out := Path(scratch, "zh"))}
        with (source / "50/500.md").open("a", encoding="utf-8") as file:
            file.write("\n\nThis paragraph is new.")
        runs["One file changed"] = seconds(source, out)
        runs["Nothing changed"] = seconds(source, out)
    print("\n### Updating\n\n| Run | Seconds | Share of the first |\n|---|--:|--:|")
    for name, taken in runs.items():
        print(f"| {name} | {taken:.1f} | {taken / runs['The first']:.3f} |")


if __name__ == "__main__":
    print(machine())
    compare()
