"""Five epochs of Multi30k with the default settings: `python -m benchmarks.five_epochs RUN`."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from unittest import mock

import keras_transformer as kt
from benchmarks.timing import machine
from keras_transformer.cli import app


def train(run: str) -> None:
    """Prints the test score, and the share of the run that went to validating and saving."""
    if Path(run).exists():
        sys.exit(f"{run} exists, and a resumed run cannot be timed. Name a new folder.")
    began, aside = time.perf_counter(), []

    def timed(function: Callable) -> Callable:
        def wrapper(*args: object, **kwargs: object) -> object:
            start = time.perf_counter()
            result = function(*args, **kwargs)
            aside.append(time.perf_counter() - start)
            return result

        return wrapper

    evaluate = kt.evaluate
    from keras_transformer.training.runs import run as run_module

    with ExitStack() as stack:
        for owner, name, function in (
            (
                run_module.Checkpointer,
                "on_train_batch_end",
                run_module.Checkpointer.on_train_batch_end,
            ),
            (run_module, "load_best", run_module.load_best),
            (kt, "evaluate", evaluate),
        ):
            stack.enter_context(mock.patch.object(owner, name, timed(function)))
        stack.enter_context(redirect_stdout(sys.stderr))
        app(["train", "multi30k-tok", "--epochs", "5", "--out", run], standalone_mode=False)
    total = time.perf_counter() - began
    scores = evaluate(kt.load(run), kt.read_corpus("multi30k-tok", split="test"), tokenize="none")
    print(
        f"\n### Five epochs\n\n{total:.0f} s, {sum(aside) / total:.1%} of it to validate and save."
    )
    print(f"2016 test: BLEU {scores.bleu:.1f}, chrF {scores.chrf:.1f} ({scores.bleu_signature})")


if __name__ == "__main__":
    print(machine())
    train(sys.argv[1])
