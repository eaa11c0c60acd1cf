"""The commands that measure a model on a corpus: `evaluate` and `score`."""

import json
import sys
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
    warn_of_damage,
)
from keras_transformer.cli.options import Beam, EngineName, Json, Model, Prefix, chosen, opened
from keras_transformer.corpus.reading import read_corpus
from keras_transformer.errors import printable
from keras_transformer.formats.files import MAX_UNPACKED_MB
from keras_transformer.formats.pairs import Corpus
from keras_transformer.process import one_batch_on_each_core
from keras_transformer.shipped import is_published
from keras_transformer.translation.tasks import TASKS

if TYPE_CHECKING:
    from keras_transformer.translation.text_translator import TextTranslator

Split = Annotated[str, typer.Option(help="Of a data set: train, valid or test.")]


def evaluate(
    context: typer.Context,
    files: CorpusFiles,
    model: Model,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Score this too, and test the difference."),
    ] = None,
    prefix: Prefix = None,
    engine: EngineName = None,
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
    task: Task = "translate",
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    reverse: Reverse = False,
    encoding: Encoding = None,
    max_unpacked_mb: MaxUnpackedMb = MAX_UNPACKED_MB,
    skip_bad_files: SkipBadFiles = False,
) -> None:
    """Score a model on a corpus: BLEU and chrF, ROUGE, or F1 and exact match."""
    pairs, translator, *others = _open(context, model, *filter(None, [baseline]), quickest=True)
    print(f"{TASKS[task].doing} {len(pairs):,} texts...", file=sys.stderr)
    scores = kt.evaluate(
        translator,
        pairs,
        beam=beam,
        tokenize=tokenize,
        confidence=confidence,
        baseline=others[0] if others else None,
    )
    if scores.truncated:
        notice = translator.truncation_notice
        print(f"Warning: {scores.truncated:,} of the pairs: {notice}", file=sys.stderr)
    found = vars(scores)
    if as_json:
        print(json.dumps(found))
        return
    for key, name in TASKS[task].metrics.items():
        margin = f" ± {found[f'{key}_margin']:.2f}" if found[f"{key}_margin"] else ""
        print(f"{name} {found[key]:.2f}{margin}  {found[f'{key}_signature']}")
        if baseline:
            before = found[f"{key}_baseline"]
            print(f"  baseline {before:.2f}, difference {found[key] - before:+.2f}: ", end="")
            print(verdict(found[f"{key}_p_value"]))


def verdict(p_value: float) -> str:
    return f"{'significant' if p_value < 0.05 else 'not significant'} (p = {p_value:.3f})"


def score(
    context: typer.Context,
    files: CorpusFiles,
    model: Model,
    prefix: Prefix = None,
    engine: EngineName = None,
    as_json: Json = False,
    split: Split = "train",
    task: Task = "translate",
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    reverse: Reverse = False,
    encoding: Encoding = None,
    max_unpacked_mb: MaxUnpackedMb = MAX_UNPACKED_MB,
    skip_bad_files: SkipBadFiles = False,
) -> None:
    """Print how likely each pair is. Pipe it through `sort -g | head` to see misaligned ones.

    The columns: log-probability per token, its total, the line or unit, the source, the target.
    With several files, the line comes after its file's name.
    """
    pairs, translator = _open(context, model)
    for start in range(0, len(pairs), 5000):
        for index, found in enumerate(translator.log_probs(pairs[start : start + 5000]), start):
            source, target = pairs[index]
            place, mean = pairs.place(index), found.log_prob / found.tokens
            part = pairs.part_of(index)
            where = _cell(f"{part.name}:{place}") if part else place
            if found.truncated:
                limit = f"only the first {translator.settings.max_tokens} tokens were scored"
                print(f"Warning: {(part or pairs).place_name} {where}: {limit}.", file=sys.stderr)
            if as_json:
                row = {"place": place, "source": source, "target": target, "per_token": mean}
                row |= {"file": part.name} if part else {}
                print(printable(json.dumps(row | found._asdict(), ensure_ascii=False)))
            else:
                print(
                    f"{mean:.4f}\t{found.log_prob:.4f}\t{where}",
                    _cell(source),
                    _cell(target),
                    sep="\t",
                )


def _cell(text: str) -> str:
    """On one line, and never a formula or an open quote to a spreadsheet."""
    text = printable(" ".join(text.split()))
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text


def _open(context: typer.Context, *models: str, quickest: bool = False) -> tuple[Any, ...]:
    """The corpus, and each model as set for it. --prefix is for those that can take one."""
    given, places = context.params, [chosen(model) for model in models]
    names = ["split", "task", "source_lang", "target_lang", "reverse", "encoding"]
    names += ["max_unpacked_mb", "skip_bad_files"]
    pairs = read_corpus(*given["files"], **{name: given[name] for name in names})
    warn_of_damage(pairs)
    if pairs.parts:
        passed = f" Files passed over: {', '.join(pairs.passed_over)}." * bool(pairs.passed_over)
        print(f"Files read: {pairs.format}.{passed}", file=sys.stderr)
    one_batch_on_each_core()
    takers = [place for place in places if is_published(place)] or places
    has_direction = given["reverse"] or given["source_lang"] or given["target_lang"]
    translators: list[TextTranslator] = []
    for place in places:
        prefix = given["prefix"] if place in takers else None
        translator = opened(place, prefix, engine=given["engine"], quickest=quickest)
        if not (translators or has_direction or _has_choice(translator, pairs)):
            pairs = pairs.turned_to(*translator.settings.languages)
        if given["target_lang"] and not given["prefix"] and _has_choice(translator, pairs):
            translator = translator.for_task(pairs.task, pairs.target_lang)
        translators.append(translator.for_corpus(pairs.task, pairs.target_lang))
    warn_if_unsuited(translators[0], pairs)
    return pairs, *translators


def _has_choice(translator: "TextTranslator", pairs: Corpus) -> bool:
    return len(translator.settings.choices(pairs.task)) > 1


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
