"""t5-small on news, against transformers' `generate`: `python -m benchmarks.t5 NEWS.txt`."""

import sys
from pathlib import Path

import keras_transformer as kt
from benchmarks import transformers_peer
from benchmarks.turns import Turn, machine, print_table, take_turns
from keras_transformer.startup import one_batch_on_each_core

NAME, SENTENCES = "google-t5/t5-small", 128


def ours(sentences: list[str], beam: int) -> Turn:
    one_batch_on_each_core()
    translator = kt.load(f"hf:{NAME}", target_lang="de")
    return lambda: len(translator.alternatives(sentences, beam=beam))


def transformers(sentences: list[str], beam: int, batch_size: int) -> Turn:
    write = transformers_peer.writer(NAME, "translate", beam, batch_size)
    return lambda: len(write(sentences))


def compare(sentences: list[str], rounds: int = 2) -> None:
    for beam, name, sizes in ((1, "greedy", (32, 64)), (4, "beam 4", (8, 32))):
        shared = {"sentences": sentences[:SENTENCES], "beam": beam}
        entries = {"keras_transformer": ("t5.ours", shared)}
        for size in sizes:
            entry = ("t5.transformers", shared | {"batch_size": size})
            entries[f"transformers, batches of {size}"] = entry
        print_table(f"t5-small, {name}", "Sentences/s", take_turns(entries, rounds))


if __name__ == "__main__":
    print(machine())
    compare(Path(sys.argv[1]).read_text("utf-8").splitlines())
