"""The two engines from a cold start, and how often they agree: `python -m benchmarks.engines`."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import keras_transformer as kt
from benchmarks.timing import machine

MODEL, SENTENCE = "en-zh", "The committee postponed the merger."
_WITH_PEAK = """
import atexit, pathlib, sys
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: status.exists() and print(status.read_text()))
"""
_OURS = 'import runpy; runpy.run_module("keras_transformer", run_name="__main__")'
_BARE = """
import ctranslate2, sentencepiece
pieces = sentencepiece.SentencePieceProcessor(f"{sys.argv[1]}/tokenizer.model")
source = pieces.encode(sys.argv[2], out_type=str)
[found] = ctranslate2.Translator(sys.argv[1]).translate_batch([source], beam_size=4)
print(pieces.decode(found.hypotheses[0]))
"""


def _run(code: str, arguments: list[str], cache: Path) -> tuple[float, float]:
    """A fresh process's seconds, and its peak memory in MB."""
    command = [sys.executable, "-c", _WITH_PEAK + code, *arguments]
    env, began = os.environ | {"XDG_CACHE_HOME": str(cache)}, time.perf_counter()
    said = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout
    found = re.search(r"VmHWM:\s*(\d+)", said)
    return time.perf_counter() - began, int(found[1]) / 1024 if found else float("nan")


def cold_starts(rounds: int = 3) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = str(kt.export(kt.load(MODEL), Path(scratch, "export"), "ctranslate2"))
        translate = ["translate", SENTENCE]
        commands = {  # Each round has an empty cache, which the first of them fills.
            "No flags, the first time": (_OURS, translate),
            "No flags, after that": (_OURS, translate),
            "`--model` with a CTranslate2 export": (_OURS, [*translate, "--model", folder]),
            "`--engine tensorflow`": (_OURS, [*translate, "--engine", "tensorflow"]),
            "A script that only calls CTranslate2": (_BARE, [folder, SENTENCE]),
        }
        runs = [
            [_run(*command, Path(scratch, str(number))) for command in commands.values()]
            for number in range(rounds)
        ]
    print("\n### One sentence, from cold\n\n| | Seconds | Peak memory, MB |\n|---|--:|--:|")
    for name, column in zip(commands, zip(*runs, strict=True), strict=True):
        seconds, memory = map(statistics.median, zip(*column, strict=True))
        print(f"| {name} | {seconds:.2f} | {memory:,.0f} |")


def agreement() -> None:
    print("\n### FLORES devtest, beam 4\n\n| | Lines on which the engines agree |\n|---|--:|")
    for name in ("en-zh", "zh-en"):
        both = [kt.load(name, engine=engine) for engine in ("tensorflow", "ctranslate2")]
        pairs = kt.read_corpus("flores-zh", split="test").turned_to(*both[0].settings.languages)
        one, other = (each.paragraphs([source for source, _ in pairs]) for each in both)
        same = statistics.mean(a.text == b.text for a, b in zip(one, other, strict=True))
        print(f"| `{name}` | {same:.1%} |")


def compare() -> None:
    cold_starts()
    agreement()


if __name__ == "__main__":
    print(machine())
    compare()
