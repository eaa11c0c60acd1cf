"""The `train` command."""

import shlex
import shutil
import sys
from contextlib import suppress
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
    SkipBadFiles,
    SourceLang,
    TargetLang,
    Task,
    Weights,
    warn_of_damage,
)
from keras_transformer.cli.evaluate import verdict, warn_if_unsuited
from keras_transformer.cli.options import Prefix, opened
from keras_transformer.corpus.reading import read_corpus
from keras_transformer.corpus.weights import parse_weights
from keras_transformer.errors import InputError, printable
from keras_transformer.formats.files import MAX_UNPACKED_MB
from keras_transformer.formats.pairs import Corpus, split_question
from keras_transformer.process import give_back_memory, is_large, spare_memory_for
from keras_transformer.shipped import ABOUT, locate
from keras_transformer.startup import import_tensorflow
from keras_transformer.translation.tasks import TASKS

if TYPE_CHECKING:
    from keras_transformer.training.runs.data import Data
    from keras_transformer.translation.text_translator import TextTranslator


def _in(panel: str, help: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **options)


_budget = partial(_in, "Budget (give one; by default it follows from the corpus's size)")
_model = partial(_in, "Model (by default, as in the preset)")
_recipe = partial(_in, "Recipe")
_EACH = "Give it once for each file or folder."


def train(
    context: typer.Context,
    files: CorpusFiles,
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run's folder.")],
    valid: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help=f"Validation pairs; else some are held out. {_EACH}"),
    ] = None,
    init: Annotated[str | None, typer.Option(metavar="MODEL", help="Fine-tune this model.")] = None,
    lora: Annotated[
        int | None,
        typer.Option(metavar="RANK", help="With --init, train only low-rank adapters, such as 8."),
    ] = None,
    prefix: Prefix = None,
    also_score: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help=f"A corpus to score before and after. {_EACH}"),
    ] = None,
    simplify: Annotated[
        bool, typer.Option("--simplify", help="Convert Traditional Chinese to Simplified.")
    ] = False,
    mainland: Annotated[
        bool,
        typer.Option("--mainland", help="Replace Taiwan's words, as 软体, by the mainland's."),
    ] = False,
    fold: Annotated[
        bool,
        typer.Option("--fold", help="Ignore a source's case, kind of quotes and final full stop."),
    ] = False,
    both_ways: Annotated[
        bool, typer.Option("--both-ways", help="Also train on each pair with its sides swapped.")
    ] = False,
    copying: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="Teach copying: add this share of pairs with other numbers, names and "
            "placeholders. Try 0.1.",
        ),
    ] = None,
    swapping: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="Add this share of pairs with other units, times, amounts, names and nouns, or "
            "in capitals. Try 0.2.",
        ),
    ] = None,
    source_noise: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="Vary the case, quotes, spacing and full stop of this share of sources. Try 0.1.",
        ),
    ] = None,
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
    embeddings: Annotated[
        str | None,
        _model("Start token vectors from this multilingual BERT.", metavar="hf:OWNER/NAME"),
    ] = None,
    dropout_rate: Annotated[float | None, _recipe("By default, more for more epochs.")] = None,
    consistency: Annotated[
        float | None,
        _recipe("The weight of a loss between two dropout passes. By default, in long runs only."),
    ] = None,
    sampled_softmax: Annotated[
        int | None, _recipe("Score only so many tokens in a step. For a large vocabulary.")
    ] = None,
    learning_rate: Annotated[float | None, _recipe("The schedule's highest rate.")] = None,
    embedding_rate: Annotated[
        float | None,
        _recipe("The embeddings' share of that rate. By default 1, or 0.2 with --embeddings."),
    ] = None,
    batch_tokens: Annotated[int | None, _recipe("Tokens in a batch, on each side.")] = None,
    accumulate: Annotated[
        int | None, _recipe("Run each batch in this many pieces, to save memory.")
    ] = None,
    precision: Annotated[str | None, _recipe("float32, mixed_bfloat16 or mixed_float16.")] = None,
    worker_timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=1, help="With TF_CONFIG, wait so long for all.")
    ] = 120,
    seed: Annotated[int, _recipe("For the weights, the order of pairs and dropout.")] = 0,
    task: Task = "translate",
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    reverse: Reverse = False,
    encoding: Encoding = None,
    max_unpacked_mb: MaxUnpackedMb = MAX_UNPACKED_MB,
    weight: Weights = None,
    skip_bad_files: SkipBadFiles = False,
) -> None:
    """Train a model and export it. Run the same command again to resume."""
    if prefix and not init:
        raise InputError("--prefix is for a published checkpoint. Name one with --init.")
    read = partial(
        read_corpus,
        task=task,
        source_lang=source_lang,
        target_lang=target_lang,
        reverse=reverse,
        encoding=encoding,
        max_unpacked_mb=max_unpacked_mb,
        skip_bad_files=skip_bad_files,
    )
    corpus = read(*files, weights=parse_weights(weight))
    valid = valid or (files if corpus.dataset else None)

    def read_alike(names: list[str], split: str) -> Corpus:
        warn_of_damage(other := read(*names, split=split))
        return other.turned_to(corpus.source_lang, corpus.target_lang)

    valid_corpus = read_alike(valid, "valid") if valid else None
    other_corpus = read_alike(also_score, "test") if also_score else None

    if init:
        with suppress(InputError):  # A wrong name is reported in its turn.
            spare_memory_for(locate(init))
    import_tensorflow()
    from keras_transformer.training.runs.cluster import Cluster
    from keras_transformer.training.runs.data import has_old_preparation, prepare
    from keras_transformer.training.runs.devices import choose_strategy
    from keras_transformer.training.runs.options import Options
    from keras_transformer.training.runs.parents import outlived_parent
    from keras_transformer.training.runs.progress import tensorboard_logger
    from keras_transformer.training.runs.request import make_request
    from keras_transformer.training.runs.run import Run

    options = Options(**{field.name: context.params[field.name] for field in fields(Options)})
    on_row = tensorboard_logger(out / "tensorboard") if tensorboard else None
    request = make_request(options, corpus, corpus, valid_corpus or ())
    with Cluster(request, worker_timeout) as cluster:
        strategy = choose_strategy(cluster)
        parent = opened(locate(init), prefix, engine="tensorflow") if init else None
        if stored := parent and outlived_parent(out, options, parent):
            print(f"The run began from an earlier {init}, and goes on from there.", file=sys.stderr)
            init, parent, simplify = None, None, stored["plan"]["translator"]["simplified"]
        elif parent:
            _check_parent(parent, str(init), corpus, simplify, fold)
            simplify = parent.settings.simplified
        data = prepare(corpus, valid_corpus, simplify, cluster.share(has_old_preparation(out)))
        sha256 = stored["request"]["parent weights"] if stored else None
        run = Run(data, out, options, cluster, strategy, parent, sha256)
        del parent  # The run lets go of it too, for it may be large.
        if exported := run.train(checkpoint_every, on_row):
            give_back_memory()
            _report(exported, data, kt.load(init, prefix) if init else None, other_corpus)
            suggest_translating(out, (data.valid or data.train)[0][0], task)


def _check_parent(parent: Any, init: str, corpus: Corpus, simplify: bool, fold: bool) -> None:
    warn_if_unsuited(parent, corpus)
    if fold and init in ABOUT and not parent.tokenizer.folds:  # Earlier releases' models folded.
        print(f"Warning: {init} keeps case, so --fold has no effect.", file=sys.stderr)
        fold = False
    for flag, is_new in (
        ("--simplify", simplify and not parent.settings.simplified),
        ("--fold", fold and not parent.tokenizer.folds),
    ):
        if is_new:
            raise InputError(
                f"--init keeps the tokenizer of {init}, which was made without {flag}. "
                f"Leave out {flag}, or train a new model with it."
            )
    if parent.tokenizer.folds:
        print(
            f"Warning: {init} folds case: it reads every source in lower case, so it cannot learn "
            "to copy %S or iPhone. If that matters, train a new model without --fold.",
            file=sys.stderr,
        )


def _report(
    exported: Path, data: "Data", parent: "TextTranslator | None", other: Corpus | None
) -> None:
    translator, task = kt.load(exported), data.corpus.task
    for model in filter(None, (translator, parent)):
        model.spares_memory = is_large(exported)
    print(f"\nExported to {exported}")
    (key, metric), *_ = TASKS[task].metrics.items()
    if parent and not parent.settings.choices(task):
        parent = None
    for name, pairs in (("Validation", data.valid), (other and other.name, other)):
        if pairs:
            found = vars(kt.evaluate(translator, pairs, baseline=parent))
            scores = f"{found[key]:.1f}"
            if parent:
                before, p_value = found[f"{key}_baseline"], found[f"{key}_p_value"]
                scores = f"{before:.1f} before, {scores} after: {verdict(p_value)}"
            print(f"{name} {metric}, beam {translator.settings.beam}: {scores}")
    print("\nValidation samples:" if data.valid else "\nSamples, from the training pairs:")
    pairs = data.valid or data.train
    samples = pairs[:: -(-len(pairs) // 3)]
    outputs = translator.do(
        TASKS[task].coroutine([source for source, _ in samples], translator.window)
    )
    for (source, target), output in zip(samples, outputs, strict=True):
        for label, text in (("source", source), ("reference", target), ("model", output.text)):
            shown = printable(" ".join(text[:300].split()))
            print(f"  {label:<10}{shown}{'...' * (len(text) > 300)}")
        print()


def suggest_translating(run: Path, text: str, task: str = "translate") -> None:
    text = printable(split_question(text)[0] if task == "answer" else text)
    words = [*_program(), task, "--model", str(run)]
    if task != "translate":
        words += ["--file", "your-text.txt"]
    if task != "summarize":
        words += ["--", text] if text.startswith("-") else [text]
    print(f"Next:\n  {shlex.join(words)}")


def _program() -> list[str]:
    """How to start this program again. After `make demo`, it is not on the PATH."""
    if shutil.which("keras-transformer"):
        return ["keras-transformer"]
    if sys.argv[0].endswith("__main__.py"):
        return [sys.executable, "-m", "keras_transformer"]
    return [sys.argv[0]]
