"""The `translate` command."""

import json
import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from keras_transformer.cli.lines import batches_of_lines
from keras_transformer.cli.options import (
    Beam,
    EngineName,
    GlossaryFile,
    Into,
    Json,
    MemoryFiles,
    ModelOrDefault,
    Prefix,
    SkipBadMemory,
    aids_for,
    check_files,
    chosen,
    opened,
)
from keras_transformer.corpus.finding import STANDARD_INPUT
from keras_transformer.corpus.report import printable
from keras_transformer.errors import InputError
from keras_transformer.process import one_batch_on_each_core

if TYPE_CHECKING:
    from keras_transformer.translation.aids import Aids
    from keras_transformer.translation.text_translator import TextTranslator
    from keras_transformer.translation.texts import Translated


def translate(
    context: typer.Context,
    texts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]...", help="Without any, each line of standard input."),
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option(
            metavar="IN",
            help="A PO, XLIFF, JSON, SRT, WebVTT, Markdown, HTML, Word or text file, or a folder.",
        ),
    ] = None,
    out: Annotated[
        str | None, typer.Option("--out", metavar="OUT", help="Where --file's translation goes.")
    ] = None,
    model: ModelOrDefault = None,
    target_lang: Into = None,
    prefix: Prefix = None,
    engine: EngineName = None,
    glossary: GlossaryFile = None,
    memory: MemoryFiles = None,
    skip_bad_files: SkipBadMemory = False,
    beam: Beam = None,
    n_best: Annotated[
        int | None,
        typer.Option(help="Give this many translations of each line, whole, separated by tabs."),
    ] = None,
    as_json: Json = False,
    encoding: Annotated[
        str, typer.Option(help="Of standard input. A file's is detected, unless you give this.")
    ] = "utf-8",
) -> None:
    """Translate text or files. Each line of input gets one line of output."""
    location = chosen(model)
    check_files(glossary, memory)
    origin = context.get_parameter_source("encoding")
    file_encoding = encoding if origin and origin.name == "COMMANDLINE" else None
    if file or out:
        if not (file and out) or texts or n_best:
            raise InputError("Give --file IN with --out OUT, and without TEXT or --n-best.")
        from keras_transformer.translation.files import plan

        plan(file, out, target_lang or "und", file_encoding)  # A bad file shows at once.
    elif not texts and STANDARD_INPUT in (memory or ()):
        raise InputError("--memory - takes standard input, so give TEXT or --file to translate.")
    else:
        _hint_at_file(texts or [])
        batches = [texts] if texts else batches_of_lines(encoding)
    if file or not (texts or sys.stdin.isatty()):
        one_batch_on_each_core()
    translator = opened(location, prefix, "translate", target_lang, engine)
    aids = aids_for(translator, glossary, memory, skip_bad_files)
    translator.paragraphs([], n_best or 1, beam)  # A bad option shows before any typing.
    if file and out:
        _translate_files(translator, file, out, aids, beam, file_encoding, as_json)
    else:
        _translate_lines(
            translator, batches, "text" if texts else "line", aids, beam, n_best, as_json
        )


def _translate_files(
    model: "TextTranslator",
    source: Path,
    out: str,
    aids: "Aids",
    beam: int | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    from keras_transformer.translation.files import plan, run

    last_report = time.monotonic()

    def progress(done: int, count: int) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > 5 and done < count:
            _say(f"  {done:,} of {count:,} sentences...")
            last_report = time.monotonic()

    report = run(
        plan(source, out, model.settings.target_lang, encoding, aids.files),
        model.settings.languages,
        lambda texts: model.segments(texts, aids, beam=beam, report=progress),
        _say,
    )
    copied = f", with {report.copied:,} other files copied" if report.copied else ""
    _say(printable(f"Wrote {out if source.is_dir() else report.files[0]}{copied}. {report}"))
    if not report.translated + report.reused:
        _say(
            "There was nothing to translate. Entries that have a translation are left as they are."
        )
    if as_json:
        print(json.dumps(vars(report), ensure_ascii=False, default=str))


def _translate_lines(
    model: "TextTranslator",
    batches: Iterable[list[str]],
    unit: str,
    aids: "Aids",
    beam: int | None,
    n_best: int | None,
    as_json: bool,
) -> None:
    if unit == "line" and sys.stdin.isatty():
        _say("Type a line to translate it. Ctrl-D ends.")
    number, last_report = 0, time.monotonic()
    noticed = set()  # A file in the wrong script gets one warning, not many.
    for batch in batches:
        found = model.paragraphs(batch, n_best or 1, beam, aids, whole_lines=bool(n_best))
        for source, translated in zip(batch, found, strict=True):
            number += 1
            for warning in translated.warnings:
                if warning not in noticed:
                    _say(printable(f"Warning: {unit} {number}: {warning}"))
                if warning == model.script_notice(source):
                    noticed.add(warning)
            results = _results(translated)
            if as_json:
                more = {"warnings": translated.warnings} | ({"n_best": results} if n_best else {})
                print(json.dumps({"source": source} | results[0] | more, ensure_ascii=False))
            else:
                shown = results[: n_best or 1]
                print("\t".join(each["translation"] for each in shown))
        sys.stdout.flush()
        if len(batch) > 100 and time.monotonic() - last_report > 5:
            _say(f"Translated {number:,} lines...")
            last_report = time.monotonic()


def _results(translated: "Translated") -> list[dict[str, Any]]:
    return [
        {"translation": text, "score": round(score, 4), "truncated": truncated}
        for text, score, truncated in translated.alternatives
    ]


def _hint_at_file(texts: list[str]) -> None:
    from keras_transformer.documents.formats import is_document

    for text in texts:
        looks_like_one = is_document(Path(text)) and " " not in text
        if looks_like_one or (Path(text).suffix and os.path.isfile(text)):  # noqa: PTH113
            _say(printable(f"To translate the file {text}, give --file {text} --out OUT."))


def _say(line: str) -> None:
    print(line, file=sys.stderr)
