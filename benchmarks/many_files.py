"""How reading grows with the number of files: `python -m benchmarks.many_files`."""

import shutil
import tempfile
import time
import tracemalloc
from pathlib import Path
from xml.sax.saxutils import escape

import keras_transformer as kt
from benchmarks.timing import machine
from keras_transformer.corpus import clean, hold_out, summary

PAIRS_IN_FILE = 150
FORMATS = {  # What comes before the pairs, each pair, and what comes after.
    "po": ('msgid ""\nmsgstr "Language: de\\n"\n', '\nmsgid "{}"\nmsgstr "{}"\n', ""),
    "tmx": (
        '<tmx><header srclang="en"/><body>\n',
        '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="de"><seg>{}</seg></tuv></tu>\n',
        "</body></tmx>",
    ),
    "xlf": (
        '<xliff><file source-language="en" target-language="de"><body>\n',
        "<trans-unit><source>{}</source><target>{}</target></trans-unit>\n",
        "</body></file></xliff>",
    ),
}


def write_tree(folder: Path, count: int) -> None:
    """Tatoeba's German pairs, dealt to PO, TMX and XLIFF files, ten to a folder."""
    pairs = [pair for pair in kt.read_corpus("tatoeba-de") if '"' not in "".join(pair)]
    for number in range(count):
        suffix, (start, unit, end) = list(FORMATS.items())[number % len(FORMATS)]
        some = pairs[number :: len(pairs) // PAIRS_IN_FILE][:PAIRS_IN_FILE]
        path = folder / str(number // 10) / f"{number}.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        units = "".join(unit.format(*map(escape, pair)) for pair in some)
        path.write_text(start + units + end, encoding="utf-8")


def prepare(path: Path | str) -> int:
    corpus = kt.read_corpus(path)
    cleaned = clean(corpus)
    summary(corpus, cleaned)
    hold_out(cleaned.pairs)
    return len(corpus)


def measure(path: Path | str) -> tuple[int, float, float]:
    """Pairs, the best seconds of three, and the peak MB of Python's own objects."""
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        pairs = prepare(path)
        seconds.append(time.perf_counter() - began)
    tracemalloc.start()
    prepare(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return pairs, min(seconds), peak / 1e6


def compare(counts: tuple[int, ...] = (100, 1000)) -> None:
    print("\n### Many files\n\n| Files | In | Pairs | Seconds | Peak memory, MB |")
    print("|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for count in counts:
            write_tree(folder := Path(scratch, str(count)), count)
            packed = shutil.make_archive(str(folder), "zip", folder)
            for kind, path in (("a folder", folder), ("a zip", packed)):
                pairs, seconds, peak = measure(path)
                print(f"| {count:,} | {kind} | {pairs:,} | {seconds:.2f} | {peak:.1f} |")


if __name__ == "__main__":
    print(machine())
    compare()
