"""Translating, against CTranslate2 and the tutorial's loop: `python -m benchmarks.decoding MODEL`.

MODEL is trained on multi30k-tok.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import sacrebleu

import keras_transformer as kt
from benchmarks.timing import Result, machine, print_table, take_turns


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
                "Our graph": ("decoders.our_graph", {"model": model, **shared}),
                "CTranslate2": (
                    "decoders.ctranslate2",
                    {"folder": folder, "cores": cores, **shared},
                ),
                "`translate`": ("decoders.ours", {"model": model, **shared}),
                "`translate --engine ctranslate2`": ("decoders.ours", {"model": folder, **shared}),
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
    return ratios


def _ratios(task: str, results: dict[str, Result]) -> dict[str, float]:
    (_, ours), *peers = results.items()
    return {f"{task}, against {name}": ours.over(peer) for name, peer in peers if "`" not in name}


def _agreement(ours: list[str], sentences: list[str], references: list[str], *folders: str) -> None:
    print("\n### CTranslate2 exports, greedy\n\n| | Same as ours | BLEU |\n|---|--:|--:|")
    outputs = [ours, *(kt.load(f).translate(sentences, beam=1) for f in folders)]
    for name, texts in zip(("SavedModel", "float32", "int8"), outputs, strict=True):
        same = statistics.mean(a == b for a, b in zip(texts, ours, strict=True))
        bleu = sacrebleu.corpus_bleu(texts, [references], tokenize="none", force=True).score
        print(f"| {name} | {same:.1%} | {bleu:.2f} |")


if __name__ == "__main__":
    print(machine())
    compare(sys.argv[1])
