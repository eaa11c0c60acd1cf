"""The `demo` command: the whole path, on a task that needs no download."""

from pathlib import Path
from typing import Annotated

import typer

import keras_transformer as kt
from keras_transformer.cli.train import suggest_translating
from keras_transformer.corpus.numbers import number_pairs
from keras_transformer.formats.pairs import Corpus
from keras_transformer.startup import import_tensorflow

STEPS = 1600
UNSEEN = 500  # Numbers to validate on, and as many again to test on.


def demo(
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run's folder.")] = Path("runs/demo"),
) -> None:
    """Learn to put English numbers into Chinese, export the model, reload it and test it."""
    import_tensorflow()
    from keras_transformer.training.runs.data import Data
    from keras_transformer.training.runs.options import Options
    from keras_transformer.training.runs.progress import say
    from keras_transformer.training.runs.run import Run

    say("Learning to translate numbers, such as 'three thousand and five' into 三千零五.")
    train, valid, test = number_pairs(count=100_000, unseen=UNSEEN)
    corpus = Corpus("numbers", "generated", source_lang="en", target_lang="zh", pairs=train)
    options = Options(
        vocab_size=400,
        num_layers=2,
        d_model=64,
        dff=256,
        dropout_rate=0.0,
        batch_tokens=1024,
        steps=STEPS,
    )
    exported = Run(Data(corpus, train, valid), out, options).train()

    print(f"\nExported to {exported}. Loaded back, it translates numbers that it never saw:\n")
    # The model alone. `translate` would check each number, and mend its mistakes.
    answers = [best.text for [best] in kt.load(out).alternatives(english for english, _ in test)]
    results = sorted(zip(test, answers, strict=True), key=lambda result: len(result[0][0]))
    for (english, chinese), answer in results[:: len(results) // 6]:
        print(f"  {english}\n    {answer}{'' if answer == chinese else f'  (wrong: {chinese})'}")
    right = sum(answer == chinese for (_, chinese), answer in results)
    print(f"\n{right} of {len(test)} unseen numbers are exactly right ({right / len(test):.1%}).\n")
    suggest_translating(out, "three thousand and five")
