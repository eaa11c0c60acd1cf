"""A first look at the files to translate, for their languages, before there is a model."""

from contextlib import suppress
from pathlib import Path

from keras_transformer.errors import InputError
from keras_transformer.formats.documents import checked_format, format_of, parse_document
from keras_transformer.formats.encodings import check_encoding
from keras_transformer.formats.segments import Document, text_of
from keras_transformer.languages import Languages
from keras_transformer.translation.projects import tree

_DECLARING = ("PO", "XLIFF")
_SAMPLE, _FROM_EACH = 20_000, 2000  # Characters.


def survey(
    source: Path, out: str, asked: Languages, encoding: str | None
) -> tuple[list[Languages], str]:
    """The languages that the PO and XLIFF files name, and a sample of the text.

    A template names no target, but the catalogue that it is to update does.
    """
    check_encoding(encoding)
    source, target = source.expanduser(), Path(out).expanduser()
    if source.is_dir():
        paths = [path for path, reason in tree.walk(source) if not reason]
        files = [(x, tree.format_in_tree(x), target / x.relative_to(source)) for x in paths]
    else:
        files = [
            (source, checked_format(source), target / source.name if target.is_dir() else target)
        ]
    declared: list[Languages] = []
    sample = ""
    for path, kind, there in files:
        if kind in _DECLARING or (kind and not asked[0] and len(sample) < _SAMPLE):
            if not (document := _read(path, kind, encoding, asked[0])):
                continue
            texts = " ".join(text_of(each.pieces) for each in document.segments[:200])
            sample += f" {texts[:_FROM_EACH]}"
            there = (
                there.with_suffix(".po") if there.suffix == ".pot" and not there.exists() else there
            )
            if kind in _DECLARING:
                earlier = _read(there, kind, None, None) if format_of(there) == kind else None
                into = (earlier and earlier.target_lang) or document.target_lang
                declared.append((document.source_lang, into))
    return declared, sample


def _read(path: Path, kind: str, encoding: str | None, lang: str | None) -> Document | None:
    """Whatever is wrong with a file is reported when it is translated."""
    with suppress(InputError):
        checked_format(path)
        return parse_document(path.read_bytes(), str(path), kind, "und", encoding, lang)
    return None
