"""The `translate` command."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from functools import cache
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
    check_files,
    chosen,
    opened,
    resources_for,
)
from keras_transformer.corpus.inputs import STANDARD_INPUT
from keras_transformer.errors import InputError, printable
from keras_transformer.exporting.loading import check_engine, fingerprint_of
from keras_transformer.languages import Languages
from keras_transformer.process import one_batch_on_each_core
from keras_transformer.translation.settings import check_beam

if TYPE_CHECKING:
    from keras_transformer.translation.projects.report import FileReport
    from keras_transformer.translation.resources import Resources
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
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Write OUT anew. Without this it is updated, and corrections stay."
        ),
    ] = False,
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

    @cache
    def translator() -> "TextTranslator":
        if file or not (texts or sys.stdin.isatty()):
            one_batch_on_each_core()
        return opened(location, prefix, "translate", target_lang, engine)

    def resources(languages: Languages) -> "Resources":
        return resources_for(languages, glossary, memory, skip_bad_files)

    if file or out or overwrite:
        if not (file and out) or texts or n_best:
            raise InputError("Give --file IN with --out OUT, and without TEXT or --n-best.")
        check_engine(engine)
        check_beam(1 if beam is None else beam)
        origin = context.get_parameter_source("encoding")
        given = encoding if origin and origin.name == "COMMANDLINE" else None
        fingerprint = fingerprint_of(location, prefix, target_lang)()
        report = _translate_files(
            file, out, translator, fingerprint, beam, resources, given, overwrite
        )
        if as_json:
            print(json.dumps(vars(report), ensure_ascii=False, default=str))
        return
    if not texts and STANDARD_INPUT in (memory or ()):
        raise InputError("--memory - takes standard input, so give TEXT or --file to translate.")
    _hint_at_file(texts or [])
    batches, unit = ([texts], "text") if texts else (batches_of_lines(encoding), "line")
    known = resources(translator().settings.languages)
    translator().paragraphs([], n_best or 1, beam)  # A bad option shows before any typing.
    _translate_lines(translator(), batches, unit, known, beam, n_best, as_json)


def _translate_files(
    source: Path,
    out: str,
    translator: Callable[[], "TextTranslator"],
    fingerprint: str,
    beam: int | None,
    resources: Callable[[Languages], "Resources"],
    encoding: str | None,
    overwrite: bool,
) -> "FileReport":
    from keras_transformer.translation.projects.run import Model, translate_files

    last_report = time.monotonic()

    def progress(done: int, count: int) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > 5 and done < count:
            _say(f"  {done:,} of {count:,} sentences...")
            last_report = time.monotonic()

    model = Model(
        fingerprint,
        beam,
        lambda: translator().file_languages(),
        lambda texts, known: translator().segments(texts, known, beam=beam, report=progress),
    )
    return translate_files(source, out, model, resources, encoding, overwrite, _say)


def _translate_lines(
    model: "TextTranslator",
    batches: Iterable[list[str]],
    unit: str,
    resources: "Resources",
    beam: int | None,
    n_best: int | None,
    as_json: bool,
) -> None:
    if unit == "line" and sys.stdin.isatty():
        _say("Type a line to translate it. Ctrl-D ends.")
    number, last_report = 0, time.monotonic()
    noticed = set()  # A file in the wrong script gets one warning, not many.
    for batch in batches:
        found = model.paragraphs(batch, n_best or 1, beam, resources, whole_lines=bool(n_best))
        for source, translated in zip(batch, found, strict=True):
            number += 1
            for warning in translated.warnings:
                if warning not in noticed:
                    _say(printable(f"Warning: {unit} {number}: {warning}"))
                if warning == model.script_notice(source):
                    noticed.add(warning)
            results = _results(translated)
            if as_json:
                more = {"confidence": translated.confidence, "warnings": translated.warnings}
                more |= {"n_best": results} if n_best else {}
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
    from keras_transformer.formats.documents import format_of

    for text in texts:
        looks_like_one = format_of(Path(text)) and " " not in text
        if looks_like_one or (Path(text).suffix and os.path.isfile(text)):  # noqa: PTH113
            _say(printable(f"To translate the file {text}, give --file {text} --out OUT."))


def _say(line: str) -> None:
    print(line, file=sys.stderr)
