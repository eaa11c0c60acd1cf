"""A PO catalogue as pairs."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Corpus
from keras_transformer.formats.plurals import as_language, plural_forms, read_rule
from keras_transformer.formats.po.entries import (
    Entry,
    decoded_po,
    header_value,
    read_entries,
)
from keras_transformer.languages import Languages

_OBSOLETE = re.compile(r'[\r\n]#~[ \t]*msgid[ \t"]')


def read_po(file: File, asked: Languages) -> Corpus:
    text, encoding, _ = decoded_po(file.read(), str(file), file.encoding, file.candidates)
    entries, before, metadata = read_entries(text, str(file), encoding), [], ""
    for entry in entries:
        if entry.is_header:
            metadata = entry.forms[0].text
            break
        before.append(entry)
    source, target = (
        as_language(header_value(metadata, key)) for key in ("X-Source-Language", "Language")
    )
    pairs = _pairs(chain(before, entries), header_value(metadata, "Plural-Forms") or "", target)
    obsolete = ((0, "", "") for _ in _OBSOLETE.finditer("\n" + text))
    empty = Corpus(str(file), "PO", encoding, source, target, catalogues=[("PO", file)])
    return empty.filled(chain(pairs, obsolete))


def _pairs(entries: Iterable[Entry], rule: str, lang: str | None) -> Iterator[tuple[int, str, str]]:
    for entry in entries:
        if entry.is_header:  # Catalogues joined by `cat` have several.
            continue
        message, forms = entry.fields["msgid"].text, entry.forms
        if "fuzzy" in entry.flags:
            yield entry.line, "", ""
        elif plural := entry.fields.get("msgid_plural"):
            indexes = _one_and_many(rule, lang, len(forms))
            for source, index in zip((message, plural.text), indexes, strict=True):
                form = entry.fields.get(f"msgstr[{index}]")
                yield entry.line, source, form.text if form else ""
        else:
            yield entry.line, message, forms[0].text


def _one_and_many(field: str, lang: str | None, count: int) -> tuple[int, int]:
    """The forms for 1 and for 3, the first number that is neither singular nor dual."""
    if not (rule := read_rule(field)):
        rule = read_rule(plural_forms(lang)) if lang else None
        if not rule or rule.forms != count:
            # Chinese has one form for both. Arabic's six start with the form for zero.
            return {1: (0, 0), 6: (1, 3)}.get(count, (0, 1))
    one = rule.chosen[1]
    return one, next((form for form in rule.chosen[3:] if form != one), one)
