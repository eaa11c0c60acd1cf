"""The commands that read one long text: `summarize` and `answer`."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from keras_transformer import shipped
from keras_transformer.cli.lines import batches_of_lines
from keras_transformer.cli.options import MODEL_HELP, Beam, EngineName, Json, Prefix, opened
from keras_transformer.errors import InputError, printable
from keras_transformer.formats.encodings import read_text
from keras_transformer.translation.arguments import checked
from keras_transformer.translation.long_texts import answering, summarizing
from keras_transformer.translation.settings import MODELS_FOR
from keras_transformer.translation.text_translator import TextTranslator

MAX_CHARACTERS = 5_000_000  # More than War and Peace.

AbleModel = Annotated[str | None, typer.Option(metavar="MODEL", help=MODEL_HELP)]
TextFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Plain text. By default, standard input.")
]
Encoding = Annotated[
    str | None, typer.Option(help="By default a file's is detected, and standard input's is utf-8.")
]


def summarize(
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", show_default=False)] = None,
    file: TextFile = None,
    model: AbleModel = None,
    prefix: Prefix = None,
    engine: EngineName = None,
    beam: Beam = None,
    as_json: Json = False,
    encoding: Encoding = None,
) -> None:
    """Summarise a text of any length."""
    place, text = _able(model, "summarize"), _read(text, file, encoding)
    reader = opened(place, prefix, "summarize", engine=engine, quickest=True)
    summary = _do(reader, summarizing, text, beam)
    fields = {"summary": summary.text, "truncated": summary.truncated, "windows": summary.windows}
    print(printable(json.dumps(fields, ensure_ascii=False) if as_json else _line(summary.text)))


def answer(
    question: Annotated[str, typer.Argument(metavar="QUESTION", show_default=False)],
    file: TextFile = None,
    model: AbleModel = None,
    prefix: Prefix = None,
    engine: EngineName = None,
    beam: Beam = None,
    as_json: Json = False,
    encoding: Encoding = None,
) -> None:
    """Answer a question about a text of any length, and say where the text has the answer."""
    if not question.strip():
        raise InputError("QUESTION is blank. Ask something about the text.")
    place, text = _able(model, "answer"), _read(None, file, encoding)
    reader = opened(place, prefix, "answer", engine=engine, quickest=True)
    found = _do(reader, answering, (question, text), beam)
    line = None if found.start is None else text.count("\n", 0, found.start) + 1
    if as_json:
        fields = asdict(found) | {"line": line}
        print(printable(json.dumps({"answer": fields.pop("text"), **fields}, ensure_ascii=False)))
        return
    print(printable(_line(found.text)), flush=True)
    if line is None:
        print("The text does not hold these words, so check the answer.", file=sys.stderr)
    else:
        before, after = text[: found.start][-60:], text[found.end :][:60]
        around = _line(f"{before}[{found.text}]{after}")
        print(f"Line {line}: ...{printable(around)}...", file=sys.stderr)


def _able(model: str | None, task: str) -> Path | str:
    if model is None:
        raise InputError(f"Name a model with --model. These can {task}: {MODELS_FOR[task]}.")
    return shipped.locate(model)


def _read(text: str | None, file: Path | None, encoding: str | None) -> str:
    if text is not None and file:
        raise InputError("Give TEXT or --file, not both.")
    if text and len(text) < 200 and Path(text).suffix and Path(text).is_file():
        raise InputError(f"{text} is a file. To read it, give --file {text}.")
    if file:
        text = read_text(file.expanduser(), encoding, 4 * MAX_CHARACTERS)
    elif text is None:
        if sys.stdin.isatty():
            print("Paste the text, then press Ctrl-D.", file=sys.stderr)
        text = ""
        for lines in batches_of_lines(encoding or "utf-8"):
            if len(text := text + "".join(f"{line}\n" for line in lines)) > MAX_CHARACTERS:
                break
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The text has over {MAX_CHARACTERS:,} characters. Give it in parts.")
    if not text.strip():
        raise InputError("The text is blank. Give one with --file, or on standard input.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _do(model: TextTranslator, coroutine: Callable, item: Any, beam: int | None) -> Any:
    if notice := model.script_notice("".join(checked(item))):
        print(f"Warning: {notice}", file=sys.stderr)
    [result] = model.do(coroutine([item], model.window), beam, _report)
    if result.truncated:
        print(f"Warning: {model.truncation_notice}", file=sys.stderr)
    return result


def _report(done: int, count: int) -> None:
    if count > 1:
        print(f"Reading overlapping windows: {done:,} of {count:,} done...", file=sys.stderr)


def _line(text: str) -> str:
    return " ".join(text.split())
