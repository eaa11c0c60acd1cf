"""Gettext PO catalogues."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from keras_transformer.corpus.files import File
from keras_transformer.corpus.languages import Languages
from keras_transformer.corpus.lines import Lines
from keras_transformer.corpus.pairs import Corpus
from keras_transformer.errors import InputError

if TYPE_CHECKING:
    import polib


def read_po(file: File, asked: Languages) -> Corpus:
    import polib

    lines = Lines(file)
    # Given a string, polib would also end lines at U+2028. Given a file, it does not.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "catalogue.po")
        with copy.open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(lines)
        try:
            catalogue = polib.pofile(str(copy), encoding="utf-8")
        except (OSError, ValueError, IndexError) as error:
            cause = str(error).replace(f"{copy} ", "")
            raise InputError(f"{file}: {cause}. Mend it; `msgfmt --check` says more.") from None
    source, target = (catalogue.metadata.get(k) or None for k in ("X-Source-Language", "Language"))
    return Corpus(str(file), "PO", lines.encoding, source, target).filled(_entries(catalogue))


def _entries(catalogue: "polib.POFile") -> Iterator[tuple[int, str, str]]:
    for entry in catalogue:
        line = max(entry.linenum or 1, 1)
        if entry.obsolete or entry.fuzzy:
            yield line, entry.msgid, ""
        elif entry.msgstr_plural:
            forms = [form for _, form in sorted(entry.msgstr_plural.items())]
            # Chinese has one form for both. Arabic's six start with the form for zero.
            one, many = {1: (0, 0), 6: (1, 5)}.get(len(forms), (0, 1))
            yield line, entry.msgid, forms[one]
            yield line, entry.msgid_plural, forms[many]
        else:
            yield line, entry.msgid, entry.msgstr
