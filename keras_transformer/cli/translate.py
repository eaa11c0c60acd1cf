"""The `translate` command."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from keras_transformer import choosing
from keras_transformer.cli.lines import batches_of_lines
from keras_transformer.cli.options import (
    MODEL_HELP,
    Beam,
    EngineName,
    GlossaryFile,
    Json,
    MemoryFiles,
    Prefix,
    SkipBadMemory,
    check_files,
    chosen,
    opened,
    resources_for,
)
from keras_transformer.errors import InputError, printable
from keras_transformer.exporting.loading import (
    check_engine,
    fingerprint_of,
    fingerprint_of_route,
    load_route,
)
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
    source_lang: Annotated[
        str | None,
        typer.Option(
            metavar="LANG",
            help="Such as de or German. By default a file's own, or else English or Chinese.",
        ),
    ] = None,
    target_lang: Annotated[
        str | None,
        typer.Option(
            metavar="LANG",
            help="Such as fr or zh-TW. By default a file's own, or else Chinese for English, and "
            "English for the rest.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help=f"{MODEL_HELP} By default the languages choose one."),
    ] = None,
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
    place = None if model is None else chosen(model)
    asked: Languages = source_lang, target_lang
    if not place:
        choosing.check_no_prefix(prefix)
        choosing.completed(asked)  # An unknown language shows at once, as these mistakes do.
    check_files(glossary, memory)
    check_engine(engine)
    check_beam(max(n_best or 1, 4) if beam is None else beam, n_best or 1)

    @cache
    def route(languages: Languages) -> choosing.Route:
        return choosing.announced(choosing.route(*languages))

    @cache
    def translator(languages: Languages) -> "TextTranslator":
        if file or not (texts or sys.stdin.isatty()):
            one_batch_on_each_core()
        if place:
            return opened(place, prefix, "translate", target_lang, engine, source_lang, True)
        return load_route(route(languages), engine, quickest=True)

    @cache
    def resources(languages: Languages) -> "Resources":
        return resources_for(languages, glossary, memory, skip_bad_files)

    if file or out or overwrite:
        if not (file and out) or texts or n_best:
            raise InputError("Give --file IN with --out OUT, and without TEXT or --n-best.")
        origin = context.get_parameter_source("encoding")
        given = encoding if origin and origin.name == "COMMANDLINE" else None
        if place:
            fingerprint = fingerprint_of(place, prefix, target_lang)()
        else:
            asked = _languages_of_files(asked, file, out, given)
            fingerprint = fingerprint_of_route(route(asked))
        report = _translate_files(
            file, out, partial(translator, asked), fingerprint, beam, resources, given, overwrite
        )
        if as_json:
            print(json.dumps(vars(report), ensure_ascii=False, default=str))
        return
    if not texts and "-" in (memory or ()):
        raise InputError("--memory - takes standard input, so give TEXT or --file to translate.")
    _hint_at_file(texts or [])
    batches, unit = ([texts], "text") if texts else (batches_of_lines(encoding), "line")
    if place or source_lang:  # A bad model or glossary shows before any typing.
        resources(translator(asked).settings.languages)
    else:
        choosing.check_source(asked, " ".join(texts or ()))
    languages_of = choosing.for_each_line(asked)

    def paragraphs(lines: list[str]) -> list[tuple["TextTranslator", "Translated"]]:
        """Lines in one language go together, whatever comes between them."""
        keys, found = [asked if place or source_lang else languages_of(x) for x in lines], {}
        for key in dict.fromkeys(keys):
            own = [line for line, each in zip(lines, keys, strict=True) if each == key]
            known = resources(translator(key).settings.languages)
            found[key] = iter(
                translator(key).paragraphs(own, n_best or 1, beam, known, bool(n_best))
            )
        return [(translator(key), next(found[key])) for key in keys]

    _translate_lines(paragraphs, batches, unit, n_best, as_json)


def _languages_of_files(
    asked: Languages, source: Path, out: str, encoding: str | None
) -> Languages:
    if all(asked):
        return asked
    from keras_transformer.translation.projects.surveying import survey

    declared, sample = survey(source, out, asked, encoding)
    asked = choosing.with_declared(asked, declared, sample)
    choosing.check_source(asked, sample)
    return choosing.completed(asked, sample)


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
    paragraphs: Callable[[list[str]], list[tuple["TextTranslator", "Translated"]]],
    batches: Iterable[list[str]],
    unit: str,
    n_best: int | None,
    as_json: bool,
) -> None:
    if unit == "line" and sys.stdin.isatty():
        _say("Type a line to translate it. Ctrl-D ends.")
    number, last_report = 0, time.monotonic()
    noticed = set()  # A file in the wrong script gets one warning, not many.
    for batch in batches:
        for source, (model, translated) in zip(batch, paragraphs(batch), strict=True):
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
    for text in (text for text in texts if re.search(r"\.[A-Za-z0-9]+$", text)):
        from keras_transformer.formats.documents import format_of  # With every format's reader.

        if (format_of(Path(text)) and " " not in text) or os.path.isfile(text):  # noqa: PTH113
            _say(printable(f"To translate the file {text}, give --file {text} --out OUT."))


def _say(line: str) -> None:
    print(line, file=sys.stderr)
