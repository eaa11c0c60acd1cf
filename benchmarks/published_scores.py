"""A published model's scores on a test set, beside those of transformers on its first part.

    python -m benchmarks.published_scores google-t5/t5-small test.en test.de --peer-first 500

Outputs are kept in runs/published as they come, so the same command goes on after a stop.
"""

import argparse
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

import keras_transformer as kt
from benchmarks import transformers_peer
from keras_transformer.formats.pairs import Corpus
from keras_transformer.process import one_batch_on_each_core
from keras_transformer.translation.tasks import TASKS

Write = Callable[[list[str]], list[str]]


def ours(name: str, task: str, beam: int | None, cut: bool) -> Write:
    one_batch_on_each_core()
    model = kt.load(f"hf:{name}").for_task(task, "de")
    if cut:
        return lambda texts: [best.text for (best,) in model.alternatives(texts, beam=beam)]
    return lambda texts: [
        x.text for x in model.do(TASKS[task].coroutine(texts, model.window), beam)
    ]


def outputs(path: Path, sources: list[str], make: Callable[[], Write], at_once: int) -> list[str]:
    done, make = json.loads(path.read_bytes()) if path.exists() else [], cache(make)
    while len(done) < len(sources):
        done += make()(sources[len(done) : len(done) + at_once])
        path.write_text(json.dumps(done))
    return done[: len(sources)]


def print_scores(label: str, texts: list[str], corpus: Corpus, every: int) -> None:
    from keras_transformer.translation.scoring import metrics_for, references_of

    references = [stream[::every][: len(texts)] for stream in references_of(corpus)]
    metrics = metrics_for(corpus.task, "13a")
    if corpus.task == "translate":
        metrics["bleu, intl"] = metrics_for("translate", "intl")["bleu"]
    scores = (f"{key} {m.corpus_score(texts, references).score:.2f}" for key, m in metrics.items())
    print(f"{label}, {len(texts):,} texts: {'; '.join(scores)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--task", default="translate")
    parser.add_argument("--beam", type=int)
    parser.add_argument("--every", type=int, default=1, help="Take one text in so many.")
    parser.add_argument("--first", type=int, help="So many texts for us. By default all.")
    parser.add_argument("--peer-first", type=int, default=0)
    parser.add_argument("--cut", action="store_true", help="Read one window, as the peer does.")
    given = parser.parse_args()
    corpus = kt.read_corpus(*given.files, task=given.task)
    sources = [source for source, _ in corpus[:: given.every]]
    about = given.name, given.task, given.beam
    folder = Path("runs/published", given.name, Path(given.files[0]).stem)
    folder /= f"{given.task}-every-{given.every}-beam-{given.beam}"
    folder.mkdir(parents=True, exist_ok=True)
    at_once, batch_size = (20, 4) if given.task == "summarize" else (250, 16)
    theirs = outputs(
        folder / "transformers.json",
        sources[: given.peer_first],
        lambda: transformers_peer.writer(*about, batch_size),
        at_once,
    )
    path = folder / ("ours-cut.json" if given.cut else "ours.json")
    if mine := outputs(path, sources[: given.first], lambda: ours(*about, given.cut), at_once):
        print_scores("Ours", mine, corpus, given.every)
    if mine and theirs:
        print_scores("Ours", mine[: len(theirs)], corpus, given.every)
        print_scores("transformers", theirs, corpus, given.every)
        print(f"The same text: {sum(a == b for a, b in zip(mine, theirs, strict=False)):,}")


if __name__ == "__main__":
    main()
