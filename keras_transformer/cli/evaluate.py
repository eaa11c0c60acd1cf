"""The commands that measure a model on a corpus: `evaluate` and `score`."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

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
from keras_transformer.cli.options import Beam, Json, Model, Prefix, chosen
from keras_transformer.corpus import MAX_UNPACKED_MB, Corpus, read_corpus
from keras_transformer.corpus.report import printable
from keras_transformer.startup import one_batch_on_each_core

if TYPE_CHECKING:
    from keras_transformer.translation.text_translator import TextTranslator

Split = Annotated[str, typer.Option(help="Of a data set: train, valid or test.")]


def evaluate(
    context: typer.Context,
    files: CorpusFiles,
    model: Model,
    prefix: Prefix = None,
    tokenize: Annotated[
        str | None,
        typer.Option(
            help="How BLEU finds words: none, 13a, zh, intl or char. By default zh or 13a."
        ),
    ] = None,
    beam: Beam = None,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Add 95% confidence intervals, by bootstrap.")
    ] = False,
    as_json: Json = False,
    split: Split = "test",
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    reverse: Reverse = False,
    encoding: Encoding = None,
    max_unpacked_mb: MaxUnpackedMb = MAX_UNPACKED_MB,
) -> None:
    """Translate a corpus's sources, and score the result with BLEU and chrF."""
    pairs, translator = _open(context)
    print(f"Translating {len(pairs):,} sentences...", file=sys.stderr)
    scores = kt.evaluate(translator, pairs, beam=beam, tokenize=tokenize, confidence=confidence)
    if scores.truncated:
        notice = translator.truncation_notice
        print(f"Warning: {scores.truncated:,} of the pairs: {notice}", file=sys.stderr)
    if as_json:
        print(json.dumps(asdict(scores)))
    else:
        for name, value, margin, signature in (
            ("BLEU", scores.bleu, scores.bleu_margin, scores.bleu_signature),
            ("chrF", scores.chrf, scores.chrf_margin, scores.chrf_signature),
        ):
            print(f"{name} {value:.2f}{f' ± {margin:.2f}' if margin else ''}  {signature}")


def score(
    context: typer.Context,
    files: CorpusFiles,
    model: Model,
    prefix: Prefix = None,
    as_json: Json = False,
    split: Split = "train",
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    reverse: Reverse = False,
    encoding: Encoding = None,
    max_unpacked_mb: MaxUnpackedMb = MAX_UNPACKED_MB,
) -> None:
    """Print how likely each pair is. Pipe it through `sort -g | head` to see misaligned ones.

    The columns: log-probability per token, its total, the line or unit, the source, the target.
    """
    pairs, translator = _open(context)
    for start in range(0, len(pairs), 5000):
        for index, found in enumerate(translator.log_probs(pairs[start : start + 5000]), start):
            source, target = pairs[index]
            place, mean = pairs.place(index), found.log_prob / found.tokens
            if found.truncated:
                limit = f"only the first {translator.settings.max_tokens} tokens were scored"
                print(f"Warning: {pairs.place_name} {place}: {limit}.", file=sys.stderr)
            if as_json:
                row = {"place": place, "source": source, "target": target, "per_token": mean}
                print(printable(json.dumps(row | found._asdict(), ensure_ascii=False)))
            else:
                print(
                    f"{mean:.4f}\t{found.log_prob:.4f}\t{place}",
                    _cell(source),
                    _cell(target),
                    sep="\t",
                )


def _cell(text: str) -> str:
    """On one line, and never a formula or an open quote to a spreadsheet."""
    text = printable(" ".join(text.split()))
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text


def _open(context: typer.Context) -> tuple[Corpus, "TextTranslator"]:
    names = ("split", "source_lang", "target_lang", "reverse", "encoding", "max_unpacked_mb")
    place = chosen(context.params["model"])
    pairs = read_corpus(*context.params["files"], **{name: context.params[name] for name in names})
    one_batch_on_each_core()
    translator = kt.load(place, prefix=context.params["prefix"])
    warn_if_unsuited(translator, pairs)
    return pairs, translator


def warn_if_unsuited(translator: "TextTranslator", pairs: Corpus) -> None:
    source, target = translator.settings.source_lang, translator.settings.target_lang
    if pairs.runs_against(source, target):
        print(
            f"Warning: the model translates {source} to {target}, and the corpus goes the other "
            "way. --reverse swaps its sides.",
            file=sys.stderr,
        )
    elif notice := translator.script_notice("".join(source for source, _ in pairs[:1000])):
        print(f"Warning: the corpus's source side: {notice}", file=sys.stderr)
