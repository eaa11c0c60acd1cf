"""Which reader a file needs, to be translated in place."""

import codecs
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from keras_transformer.errors import InputError, printable_errors
from keras_transformer.formats.blocks import Cues, Prose
from keras_transformer.formats.catalogues import Catalogue
from keras_transformer.formats.encodings import (
    Decoded,
    check_encoding,
    decoded,
    encodings_of,
    marked_encoding,
)
from keras_transformer.formats.html.document import declared_encoding, read_html
from keras_transformer.formats.json.document import read_labels, read_messages
from keras_transformer.formats.json.merging import JsonCatalogue
from keras_transformer.formats.json.plural_keys import with_plural_keys
from keras_transformer.formats.markdown.document import read_markdown
from keras_transformer.formats.markdown.merging import MarkdownProse
from keras_transformer.formats.plain import read_plain
from keras_transformer.formats.po.document import parse_po
from keras_transformer.formats.po.entries import decoded_po
from keras_transformer.formats.po.merging import PoCatalogue
from keras_transformer.formats.segments import Document
from keras_transformer.formats.subtitles import read_srt, read_vtt
from keras_transformer.formats.word.document import read_word
from keras_transformer.formats.word.merging import WordProse
from keras_transformer.formats.xliff.document import read_xliff
from keras_transformer.formats.xliff.merging import XliffCatalogue

MAX_MB = 20  # For a file of text. War and Peace has 3.
MAX_WORD_MB = 200  # With its pictures.
FORMATS = {
    **dict.fromkeys([".po", ".pot"], "PO"),
    **dict.fromkeys([".xlf", ".xliff"], "XLIFF"),
    **dict.fromkeys([".json", ".arb"], "JSON"),
    ".srt": "SRT",
    ".vtt": "WebVTT",
    **dict.fromkeys([".md", ".markdown", ".mdx"], "Markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "HTML"),
    ".docx": "Word",
    **dict.fromkeys([".txt", ".text"], "text"),
}
SUFFIXES = list(FORMATS)
SETTINGS = "JSON settings"  # Only its labels are translated.
CATALOGUES = ("PO", "XLIFF", "JSON", SETTINGS)
_TEXT_READERS: dict[str, Callable[[str, str, str | None], Document]] = {
    "JSON": read_messages,
    SETTINGS: read_labels,
    "SRT": read_srt,
    "WebVTT": read_vtt,
    "Markdown": read_markdown,
    "HTML": read_html,
    "text": read_plain,
}


def format_of(path: Path) -> str | None:
    return FORMATS.get(path.suffix.lower())


def checked_format(path: Path) -> str:
    """That of a file which is there, and not too large."""
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Check the name and the folder.")
    if not (kind := format_of(path)):
        raise InputError(
            f"{path} is of a kind that cannot be translated. Convert it to one of "
            f"{' '.join(SUFFIXES)}, and convert the translation back."
        )
    if path.stat().st_size > (most := MAX_WORD_MB if kind == "Word" else MAX_MB) * 10**6:
        raise InputError(f"{path} is larger than {most} MB. Give it in parts.")
    return kind


def read_document(path: Path, target_lang: str | None, encoding: str | None = None) -> Document:
    check_encoding(encoding)
    kind = checked_format(path)
    return parse_document(path.read_bytes(), str(path), kind, target_lang, encoding)


def parse_document(
    data: bytes,
    name: str,
    kind: str,
    target_lang: str | None,
    encoding: str | None,
    source_lang: str | None = None,
) -> Document:
    """What it writes is UTF-8, with a byte-order mark if the file had one and its readers may."""
    with printable_errors():
        if kind in ("XLIFF", "Word"):  # These name their own encoding.
            return (read_xliff if kind == "XLIFF" else read_word)(data, name, target_lang)
        text, encoding, is_guessed = _decoded(data, name, kind, encoding, source_lang)
        if kind == "PO":
            document = parse_po(text, name, target_lang, encoding)
        else:
            text = with_plural_keys(text, name, target_lang) if kind == "JSON" else text
            document = _TEXT_READERS[kind](text, name, target_lang)
    mark = codecs.BOM_UTF8 if marked_encoding(data) and kind != "PO" else b""
    return replace(
        document,
        encode=lambda text: mark + document.encode(text),
        guessed_encoding=encoding if is_guessed else None,
    )


def parse_catalogue(
    data: bytes,
    name: str,
    kind: str,
    target_lang: str | None,
    encoding: str | None = None,
    source_lang: str | None = None,
    *,
    is_translation: bool = True,
) -> Catalogue:
    with printable_errors():
        if kind == "XLIFF":
            return XliffCatalogue(data, name, target_lang)
        lang = target_lang if is_translation else source_lang
        text, encoding, _ = _decoded(data, name, kind, encoding, lang)
        if kind == "PO":
            return PoCatalogue(text, name, target_lang, encoding)
        if kind == "JSON" and not is_translation:
            text = with_plural_keys(text, name, target_lang)
        return JsonCatalogue(text, name, is_translation)


def as_prose(document: Document, kind: str) -> Prose:
    special = {"Word": WordProse, "Markdown": MarkdownProse, "SRT": Cues, "WebVTT": Cues}
    return special.get(kind, Prose)(document)


def _decoded(data: bytes, name: str, kind: str, given: str | None, lang: str | None) -> Decoded:
    if kind == "PO":
        return decoded_po(data, name, given, encodings_of([lang]))
    declared = declared_encoding(data) if kind == "HTML" else None
    return decoded(data, name, given, declared, encodings_of([lang]))
