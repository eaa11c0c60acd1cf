"""Every benchmark, as Markdown on standard output: `make bench`."""

import tempfile
from pathlib import Path

from benchmarks import (
    chart,
    corpus_size,
    decoding,
    engines,
    fairness,
    five_epochs,
    many_files,
    marian,
    serving,
    to_bleu,
    training,
    updating,
)
from benchmarks.timing import machine

if __name__ == "__main__":
    print(machine())
    corpus_size.compare()  # First, since a child's peak memory starts from this process's.
    many_files.compare()
    updating.compare()
    engines.compare()
    to_bleu.compare()
    with tempfile.TemporaryDirectory() as scratch:
        model = f"{scratch}/run"
        five_epochs.train(model)
        ratios = training.compare("tiny") | training.compare("base") | decoding.compare(model)
        for engine in ("tensorflow", "ctranslate2"):
            serving.compare(model, engine=engine)
            fairness.compare(engine)
    ratios |= marian.compare()
    chart.draw(ratios, machine(), Path(__file__).parents[1] / "docs/images/speed.png")
