"""The `translate` command."""

import json
import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from keras_transformer.cli.lines import batches_of_lines
from keras_transformer.cli.options import Beam, Into, Json, ModelOrDefault, Prefix, chosen, opened
from keras_transformer.startup import one_batch_on_each_core

if TYPE_CHECKING:
    from keras_transformer.translation.text_translator import TextTranslator


def translate(
    texts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]...", help="Without any, each line of standard input."),
    ] = None,
    model: ModelOrDefault = None,
    target_lang: Into = None,
    prefix: Prefix = None,
    beam: Beam = None,
    n_best: Annotated[
        int | None,
        typer.Option(help="Give this many translations of each line, whole, separated by tabs."),
    ] = None,
    as_json: Json = False,
    encoding: Annotated[str, typer.Option(help="Of standard input.")] = "utf-8",
) -> None:
    """Translate sentences or paragraphs. Each line of input gets one line of output."""
    location = chosen(model)
    batches = [texts] if texts else batches_of_lines(encoding)
    if not texts and not sys.stdin.isatty():
        one_batch_on_each_core()
    translator = opened(location, prefix, "translate", target_lang)
    from keras_transformer.translation.placeholders import missing_placeholders

    _results(translator, [], beam, n_best)  # A bad option or model shows before any typing.
    if not texts and sys.stdin.isatty():
        print("Type a line to translate it. Ctrl-D ends.", file=sys.stderr)
    number, last_report = 0, time.monotonic()
    noticed: set[str | None] = {None}  # A file in the wrong script gets one warning, not many.
    for batch in batches:
        for result in _results(translator, batch, beam, n_best):
            number += 1
            place = f"Warning: {'text' if texts else 'line'} {number}:"
            if result["truncated"]:
                print(place, translator.truncation_notice, file=sys.stderr)
            if (notice := translator.script_notice(result["source"])) not in noticed:
                print(place, notice, file=sys.stderr)
                noticed.add(notice)
            if lost := missing_placeholders(result["source"], result["translation"]):
                print(place, f"the translation lacks {', '.join(lost)}", file=sys.stderr)
            if as_json:
                print(json.dumps(result, ensure_ascii=False))
            else:
                print("\t".join(each["translation"] for each in result.get("n_best", [result])))
        sys.stdout.flush()
        if len(batch) > 100 and time.monotonic() - last_report > 5:
            print(f"Translated {number:,} lines...", file=sys.stderr)
            last_report = time.monotonic()


def _results(
    translator: "TextTranslator", texts: list[str], beam: int | None, n_best: int | None
) -> list[dict[str, Any]]:
    def result(text: str, score: float, truncated: bool) -> dict[str, Any]:
        return {"translation": text, "score": round(score, 4), "truncated": truncated}

    if n_best is None:
        results = []
        for paragraph in translator.paragraphs(texts, beam=beam):
            best = [found[0] for _, found in paragraph.sentences]
            score = sum((each.score for each in best), 0.0)
            results.append(result(paragraph.text, score, any(each.truncated for each in best)))
    else:
        results = [
            result(*found[0]) | {"n_best": [result(*each) for each in found]}
            for found in translator.alternatives(texts, n_best, beam)
        ]
    return [{"source": text} | each for text, each in zip(texts, results, strict=True)]
