"""t5-small on news, against CTranslate2 and transformers: `python -m benchmarks.t5 NEWS.txt`."""

import os
import sys
import tempfile
from pathlib import Path

import keras_transformer as kt
from benchmarks import transformers_peer
from benchmarks.timing import Turn, machine, print_table, take_turns
from keras_transformer.process import one_batch_on_each_core

NAME, SENTENCES = "google-t5/t5-small", 128


def ours(sentences: list[str], beam: int) -> Turn:
    one_batch_on_each_core()
    translator = kt.load(f"hf:{NAME}", target_lang="de")
    return lambda: len(translator.alternatives(sentences, beam=beam))


def transformers(sentences: list[str], beam: int, batch_size: int) -> Turn:
    write = transformers_peer.writer(NAME, "translate", beam, batch_size)
    return lambda: len(write(sentences))


def ctranslate2(sentences: list[str], beam: int, batch_size: int, folder: str) -> Turn:
    """Its own converter's model, in float32, with one worker on each core."""
    from ctranslate2 import Translator
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(NAME)
    engine = Translator(folder, inter_threads=os.cpu_count(), intra_threads=1)

    def turn() -> float:
        rows = tokenizer([f"translate English to German: {each}" for each in sentences]).input_ids
        tokens = list(map(tokenizer.convert_ids_to_tokens, rows))
        found = engine.translate_batch(tokens, beam_size=beam, max_batch_size=batch_size)
        return len([tokenizer.convert_tokens_to_string(each.hypotheses[0]) for each in found])

    return turn


def compare(sentences: list[str], rounds: int = 3) -> None:
    from ctranslate2.converters import TransformersConverter

    with tempfile.TemporaryDirectory() as scratch:
        folder = TransformersConverter(NAME).convert(f"{scratch}/model")
        for beam, name, sizes in ((1, "greedy", (32, 64)), (4, "beam 4", (8, 32))):
            shared = {"sentences": sentences[:SENTENCES], "beam": beam}
            entries = {"keras_transformer": ("t5.ours", shared)}
            peers = {"CTranslate2": {"folder": folder}}
            if beam == 1:  # With a beam, each of its turns takes minutes.
                peers["transformers"] = {}
            for peer, more in peers.items():
                for size in sizes:
                    entry = (f"t5.{peer.lower()}", shared | more | {"batch_size": size})
                    entries[f"{peer}, batches of {size}"] = entry
            print_table(f"t5-small, {name}", "Sentences/s", take_turns(entries, rounds))


if __name__ == "__main__":
    print(machine())
    compare(Path(sys.argv[1]).read_text("utf-8").splitlines())
