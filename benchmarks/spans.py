"""What it costs to keep spans, with t5-small into German. The outputs go to runs/keeping.

python -m benchmarks.spans bleu NEWS.en NEWS.de   # Beside the model alone.
python -m benchmarks.spans files FILE...          # How often it falls back to pieces.
python -m benchmarks.spans speed FILE             # Beside the same text as plain lines.
python -m benchmarks.spans growth                 # On awkward text, with no model.
"""

import statistics
import sys
import time
from collections import Counter
from pathlib import Path

import sacrebleu

import keras_transformer as kt
from keras_transformer.formats.documents import read_document
from keras_transformer.process import one_batch_on_each_core
from keras_transformer.translation.patterns import with_protected
from keras_transformer.translation.retrying import PIECE_BY_PIECE
from keras_transformer.translation.sentences import split_sentences
from keras_transformer.translation.spans import items_of, spelled
from keras_transformer.translation.text_translator import TextTranslator

OUT, BEAM = Path("runs/keeping"), 1
AWKWARD = ["<", "<code>", "{", "{{", "%(", "`", "*a ", "[a](", "a.", "a_", "/a", "“好。", "(a. "]


def t5() -> TextTranslator:
    one_batch_on_each_core()
    OUT.mkdir(parents=True, exist_ok=True)
    return kt.load("hf:google-t5/t5-small", target_lang="de")


class Remembering(TextTranslator):
    """Most sentences reach the model alike both ways, and need only one search."""

    def __init__(self, model: TextTranslator) -> None:
        self.model, self.settings, self.known = model, model.settings, {}

    def hypotheses(self, sentences, beam, n_best, report=None):
        known, sentences = self.known.setdefault((beam, n_best), {}), list(sentences)
        new = [sentence for sentence in sentences if sentence not in known]
        known.update(zip(new, self.model.hypotheses(new, beam, n_best), strict=True))
        return [known[sentence] for sentence in sentences]


def bleu(*files: str) -> None:
    sources, targets = zip(*kt.read_corpus(*files), strict=True)
    model = Remembering(t5())
    alone = [best.text for (best,) in model.alternatives(sources, beam=BEAM)]
    kept = model.paragraphs(sources, beam=BEAM)
    for name, texts in (("The model alone", alone), ("translate", [each.text for each in kept])):
        print(f"{name}: {sacrebleu.corpus_bleu(texts, [targets]).score:.2f} BLEU")
    rows = zip(sources, alone, kept, strict=True)
    changed = [
        f"{s}\n{a}\n{k.text}\n{k.warnings}\n" for s, a, k in rows if a != k.text or k.warnings
    ]
    (OUT / "changed.txt").write_text("\n".join(changed), "utf-8")
    print(f"{len(changed)} of {len(sources)} changed, {sum(bool(x.warnings) for x in kept)} warned")


def files(*names: str) -> None:
    model, total = Remembering(t5()), Counter()
    for path in map(Path, names):
        report = model.translate_file(path, OUT / path.name, BEAM)
        places = {x.partition(PIECE_BY_PIECE)[0] for x in report.warnings if PIECE_BY_PIECE in x}
        total.update(segments=report.translated, to_check=report.to_check, pieces=len(places))
        print(*report.warnings, f"{path.name}: {report}", sep="\n", flush=True)
    print(dict(total), f"Piece by piece: {total['pieces'] / total['segments']:.1%}")


def speed(name: str) -> None:
    model, path, ratios = t5(), Path(name), []
    lines = [spelled(segment.pieces) for segment in read_document(path, "de").segments]
    model.paragraphs(lines[:8], beam=BEAM)
    for _ in range(3):
        start = time.perf_counter()
        model.paragraphs(lines, beam=BEAM)
        middle = time.perf_counter()
        model.translate_file(path, OUT / path.name, BEAM)
        ratios.append((middle - start) / (time.perf_counter() - middle))
    print(f"{len(lines)} segments. The file runs at {statistics.median(ratios):.2f}x")


def growth() -> None:
    def seconds(text: str) -> float:
        start = time.process_time()
        with_protected(items_of((text,)))
        split_sentences(text, "zh")
        return time.process_time() - start

    for unit in AWKWARD:
        short, long = seconds(unit * 10_000), seconds(unit * 100_000)
        print(f"{unit!r}: ten times the text takes {long / short:.1f} times as long, {long:.1f} s")


if __name__ == "__main__":
    {"bleu": bleu, "files": files, "speed": speed, "growth": growth}[sys.argv[1]](*sys.argv[2:])
