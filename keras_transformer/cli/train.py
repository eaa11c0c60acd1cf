"""The `train` command."""

import shlex
import shutil
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import keras_transformer as kt
from keras_transformer.cli.corpus import (
    CorpusFiles,
    Encoding,
    MaxUnpackedMb,
    Reverse,
    SourceLang,
    TargetLang,
)
from keras_transformer.cli.evaluate import warn_if_unsuited
from keras_transformer.cli.options import Prefix
from keras_transformer.corpus import MAX_UNPACKED_MB, Corpus, read_corpus
from keras_transformer.corpus.report import printable
from keras_transformer.errors import InputError
from keras_transformer.startup import import_tensorflow

if TYPE_CHECKING:
    from keras_transformer.training.data import Data
    from keras_transformer.translation.text_translator import TextTranslator


def _in(panel: str, help: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **options)


_budget = partial(_in, "Budget (give one; by default it follows from the corpus's size)")
_model = partial(_in, "Model (by default, as in the preset)")
_recipe = partial(_in, "Recipe")
_TWICE = "Give it twice for two aligned files."


def train(
    context: typer.Context,
    files: CorpusFiles,
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run's folder.")],
    valid: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help=f"Validation pairs; else some are held out. {_TWICE}"),
    ] = None,
    init: Annotated[str | None, typer.Option(metavar="MODEL", help="Fine-tune this model.")] = None,
    prefix: Prefix = None,
    also_score: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help=f"A corpus to score before and after. {_TWICE}"),
    ] = None,
    simplify: Annotated[
        bool, typer.Option("--simplify", help="Convert Traditional Chinese to Simplified.")
    ] = False,
    fold: Annotated[
        bool,
        typer.Option("--fold", help="Ignore a source's case, kind of quotes and final full stop."),
    ] = False,
    both_ways: Annotated[
        bool, typer.Option("--both-ways", help="Also train on each pair with its sides swapped.")
    ] = False,
    checkpoint_every: Annotated[
        int, typer.Option(metavar="STEPS", min=1, help="Save so often.")
    ] = 200,
    tensorboard: Annotated[
        bool, typer.Option("--tensorboard", help="Also log to RUN/tensorboard.")
    ] = False,
    minutes: Annotated[float | None, _budget("Train for about this long.")] = None,
    epochs: Annotated[int | None, _budget("Passes over the corpus.")] = None,
    steps: Annotated[int | None, _budget("Batches.")] = None,
    preset: Annotated[str, _model("tiny, small, base or big.")] = "tiny",
    vocab_size: Annotated[
        int | None, _model("Subword pieces. By default, to suit the corpus.")
    ] = None,
    num_layers: Annotated[int | None, _model("In each of the two stacks.")] = None,
    num_decoder_layers: Annotated[
        int | None, _model("In the decoder, if not as many. Fewer translate faster.")
    ] = None,
    d_model: Annotated[int | None, _model("The width of a token's vector.")] = None,
    num_heads: Annotated[int | None, _model("Attention heads.")] = None,
    dff: Annotated[int | None, _model("The feed-forward network's width.")] = None,
    norm_first: Annotated[
        bool | None, _model("Pre-norm or post-norm.", "--norm-first/--no-norm-first")
    ] = None,
    positions: Annotated[str | None, _model("sinusoidal, learned or rotary.")] = None,
    dropout_rate: Annotated[float | None, _recipe("By default, more for more epochs.")] = None,
    consistency: Annotated[
        float | None,
        _recipe("The weight of a loss between two dropout passes. By default, in long runs only."),
    ] = None,
    learning_rate: Annotated[float | None, _recipe("The schedule's highest rate.")] = None,
    batch_tokens: Annotated[int | None, _recipe("Tokens in a batch, on each side.")] = None,
    accumulate: Annotated[
        int | None, _recipe("Run each batch in this many pieces, to save memory.")
    ] = None,
    precision: Annotated[str | None, _recipe("float32, mixed_bfloat16 or mixed_float16.")] = None,
    worker_timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=1, help="With TF_CONFIG, wait so long for all.")
    ] = 120,
    seed: Annotated[int, _recipe("For the weights, the order of pairs and dropout.")] = 0,
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    reverse: Reverse = False,
    encoding: Encoding = None,
    max_unpacked_mb: MaxUnpackedMb = MAX_UNPACKED_MB,
) -> None:
    """Train a translator and export it. Run the same command again to resume."""
    if prefix and not init:
        raise InputError("--prefix is for a Marian checkpoint. Name one with --init.")
    read = partial(
        read_corpus,
        source_lang=source_lang,
        target_lang=target_lang,
        reverse=reverse,
        encoding=encoding,
        max_unpacked_mb=max_unpacked_mb,
    )
    corpus = read(*files)
    valid = valid or (files if corpus.dataset else None)

    def read_alike(names: list[str], split: str) -> Corpus:
        return read(*names, split=split).turned_to(corpus.source_lang, corpus.target_lang)

    valid_corpus = read_alike(valid, "valid") if valid else None
    other_corpus = read_alike(also_score, "test") if also_score else None

    import_tensorflow()
    from keras_transformer.training.cluster import Cluster
    from keras_transformer.training.data import prepare
    from keras_transformer.training.devices import choose_strategy
    from keras_transformer.training.options import Options, make_request
    from keras_transformer.training.run import Run
    from keras_transformer.training.tensorboard import tensorboard_logger

    options = Options(**{field.name: context.params[field.name] for field in fields(Options)})
    on_row = tensorboard_logger(out / "tensorboard") if tensorboard else None
    request = make_request(options, corpus, corpus, valid_corpus or ())
    with Cluster(request, worker_timeout) as cluster:
        strategy = choose_strategy(cluster)
        parent = kt.load(init, prefix=prefix) if init else None
        if parent:
            warn_if_unsuited(parent, corpus)
            for flag, is_new in (
                ("--simplify", simplify and not parent.settings.simplified),
                ("--fold", fold and not parent.tokenizer.folds),
            ):
                if is_new:
                    raise InputError(
                        f"--init keeps the tokenizer of {init}, which was made without {flag}. "
                        f"Leave out {flag}, or train a new model with it."
                    )
        data = prepare(corpus, valid_corpus, parent.settings.simplified if parent else simplify)
        exported = Run(data, out, options, cluster, strategy, parent).train(
            checkpoint_every, on_row
        )
        if exported:
            _report(exported, data, parent, other_corpus)
            suggest_translating(out, (data.valid or data.train)[0][0])


def _report(
    exported: Path, data: "Data", parent: "TextTranslator | None", other: Corpus | None
) -> None:
    translator = kt.load(exported)
    print(f"\nExported to {exported}")
    for name, pairs in (("Validation", data.valid), (other and other.name, other)):
        if pairs:
            before = f"{kt.evaluate(parent, pairs).bleu:.1f} before, " if parent else ""
            after = f"{kt.evaluate(translator, pairs).bleu:.1f}{' after' if parent else ''}"
            print(f"{name} BLEU, beam {translator.settings.beam}: {before}{after}")
    print("\nValidation samples:" if data.valid else "\nSamples, from the training pairs:")
    pairs = data.valid or data.train
    samples = pairs[:: -(-len(pairs) // 3)]
    found = translator.alternatives(source for source, _ in samples)
    for (source, target), (best,) in zip(samples, found, strict=True):
        for label, text in (("source", source), ("reference", target), ("model", best.text)):
            print(f"  {label:<10}{printable(text)}")
        print()


def suggest_translating(run: Path, text: str) -> None:
    dashes = ["--"] if text.startswith("-") else []
    words = [*_program(), "translate", "--model", str(run), *dashes, printable(text)]
    print(f"Next:\n  {shlex.join(words)}")


def _program() -> list[str]:
    """How to start this program again. After `make demo`, it is not on the PATH."""
    if shutil.which("keras-transformer"):
        return ["keras-transformer"]
    if sys.argv[0].endswith("__main__.py"):
        return [sys.executable, "-m", "keras_transformer"]
    return [sys.argv[0]]
