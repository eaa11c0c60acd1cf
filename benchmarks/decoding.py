"""Translating, against CTranslate2 and the tutorial's loop: `python -m benchmarks.decoding MODEL`.

MODEL is trained on multi30k-tok.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sacrebleu

import keras_transformer as kt
from benchmarks.decoders import ctranslate2_function
from benchmarks.turns import Result, machine, print_table, take_turns


def compare(model: str, rounds: int = 7) -> dict[str, float]:
    """Prints the tables, and returns our speed over each peer's."""
    sentences, references = map(
        list, zip(*kt.read_corpus("multi30k-tok", split="test"), strict=True)
    )
    ratios, cores = {}, os.cpu_count()
    with tempfile.TemporaryDirectory() as scratch:
        translator = kt.load(model)
        folder = str(kt.export(translator, Path(scratch, "float32"), "ctranslate2"))
        small = str(kt.export(translator, Path(scratch, "int8"), "ctranslate2", "int8"))
        _agreement(translator.translate(sentences, beam=1), sentences, references, folder, small)

        for beam, name in ((1, "greedy"), (4, "beam 4")):
            shared = {"sentences": sentences, "beam": beam}
            entries = {
                "keras_transformer": ("decoders.ours", {"model": model, **shared}),
                "CTranslate2": (
                    "decoders.ctranslate2",
                    {"folder": folder, "cores": cores, **shared},
                ),
            }
            if beam == 1:
                loop = {"model": model, "sentences": sentences}
                entries["Tutorial loop"] = ("decoders.tutorial_loop", loop)
            results = take_turns(entries, rounds)
            print_table(f"1,000 lines, {name}", "Sentences/s", results)
            ratios |= _ratios(f"Translating a file, {name}", results)

            live = kt.Translator(
                translator.model, translator.tokenizer, **vars(translator.settings) | {"beam": beam}
            )
            export = {
                "model": str(kt.export(live, Path(scratch, name))),
                "sentences": sentences[:100],
            }
            single = {"folder": folder, "sentences": sentences[:100], "beam": beam}
            entries = {
                f"`{signature}` signature": (
                    "decoders.ours_one_by_one",
                    export | {"signature": signature},
                )
                for signature in ("compiled", "serving_default")
            }
            for threads in (1, cores):
                entry = ("decoders.ctranslate2_one_by_one", single | {"threads": threads})
                entries[f"CTranslate2, threads: {threads}"] = entry
            results = take_turns(entries, rounds)
            print_table(f"One sentence at a time, {name}", "Sentences/s", results)
            ours, _, *peers = results.values()
            ratios[f"One sentence, {name}, against CTranslate2"] = min(map(ours.over, peers))
    _cold_start(model)
    return ratios


def _ratios(task: str, results: dict[str, Result]) -> dict[str, float]:
    (_, ours), *peers = results.items()
    return {f"{task}, against {name}": ours.over(peer) for name, peer in peers}


def _agreement(ours: list[str], sentences: list[str], references: list[str], *folders: str) -> None:
    print("\n### CTranslate2 exports, greedy\n\n| | Same as ours | BLEU |\n|---|--:|--:|")
    outputs = [ours, *(ctranslate2_function(f, 1, 1, 0)(sentences) for f in folders)]
    for name, texts in zip(("SavedModel", "float32", "int8"), outputs, strict=True):
        same = statistics.mean(a == b for a, b in zip(texts, ours, strict=True))
        bleu = sacrebleu.corpus_bleu(texts, [references], tokenize="none", force=True).score
        print(f"| {name} | {same:.1%} | {bleu:.2f} |")


def _cold_start(model: str) -> None:
    def seconds(*args: str) -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, *args], check=True, capture_output=True)
        return time.perf_counter() - began

    command = (
        "-m",
        "keras_transformer",
        "translate",
        "a dog runs on the beach .",
        "--model",
        model,
    )
    times = [(seconds(*command), seconds("-c", "import tensorflow_text")) for _ in range(5)]
    ours, floor = (statistics.median(column) for column in zip(*times, strict=True))
    ratio = statistics.median(a / b for a, b in times)
    print(
        f"\nCold start: {ours:.1f} s, {ratio:.2f}x the {floor:.1f} s of importing tensorflow_text."
    )


if __name__ == "__main__":
    print(machine())
    compare(sys.argv[1])
