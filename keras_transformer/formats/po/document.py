"""Gettext catalogues and templates. Empty entries are filled, and marked fuzzy for review."""

import re
from collections.abc import Iterator
from dataclasses import astuple

from keras_transformer.errors import InputError
from keras_transformer.formats.json.icu import with_branches
from keras_transformer.formats.placeholders import Syntax, syntax_of, unnumbered
from keras_transformer.formats.plurals import (
    as_language,
    new_language,
    plural_forms,
    singular_forms,
)
from keras_transformer.formats.po.entries import (
    Entry,
    decoded_po,
    header_value,
    marked_fuzzy,
    read_entries,
    spelled,
    with_header_values,
)
from keras_transformer.formats.po.rst import LOCATION, Rst, has_markup
from keras_transformer.formats.segments import (
    Document,
    Edit,
    Pieces,
    Segment,
    Translations,
    joined,
    line_end,
    tags_of,
    text_of,
    without_controls,
)
from keras_transformer.languages import closeness


def read_po(
    data: bytes, name: str, target_lang: str | None, encoding: str | None = None
) -> Document:
    text, encoding, _ = decoded_po(data, name, encoding)
    return parse_po(text, name, target_lang, encoding)


def parse_po(text: str, name: str, target_lang: str | None, encoding: str = "utf-8") -> Document:
    entries = list(read_entries(text, name, encoding))
    if not entries:
        raise InputError(f"{name} has no msgid, so it is not a PO file. Check its suffix.")
    newline = line_end(text)
    header = next((entry for entry in entries if entry.is_header), None)
    entries = [entry for entry in entries if entry.fields["msgid"].text]
    empty = [entry for entry in entries if _needs_filling(entry)]

    metadata = header.forms[0].text if header else ""
    declared = as_language(header_value(metadata, "Language"))
    # With nothing to add, a catalogue is still all in the language that it was in.
    lang = new_language(name, declared, target_lang if empty or not declared else None)
    rule = header_value(metadata, "Plural-Forms") or ""
    started = any(len(entry.forms) > 1 and entry.forms[0].text for entry in entries)
    same_language = closeness(lang, declared) if declared else started
    if not (same_language and singular_forms(rule)):
        rule = plural_forms(lang)
    singular = singular_forms(rule) or []

    fixed = [*_header_edits(header, lang, rule, newline)]
    for entry in entries:
        forms = [form.text for form in entry.forms]
        if "msgid_plural" in entry.fields and any(forms) and len(forms) != len(singular):
            fixed += _filled(entry, _spread(forms, singular), newline)  # Or msgfmt would refuse it.
    located = [x.text for entry in entries for x in entry.comments if x.text.startswith("#:")]
    is_sphinx = 2 * sum(bool(LOCATION.match(line)) for line in located) > len(located)
    syntaxes = [_syntax(entry, is_sphinx) for entry in empty]
    sources = [_sources(*each, any(singular)) for each in zip(empty, syntaxes, strict=True)]

    def edits(translations: Translations) -> Iterator[Edit]:
        yield from fixed
        queue = (each or () for each in translations)
        for entry, syntax, originals in zip(empty, syntaxes, sources, strict=True):
            forms = [_message(next(queue), *original, syntax) for original in originals]
            plural = "msgid_plural" in entry.fields
            yield from _filled(entry, _spread(forms, singular) if plural else forms, newline)

    segments = [
        Segment(pieces, f"line {entry.line}", key=key_of(entry))
        for entry, originals in zip(empty, sources, strict=True)
        for pieces, _ in originals
    ]
    source_lang = as_language(header_value(metadata, "X-Source-Language"))
    return with_branches(Document(text, segments, edits, source_lang, declared), lang)


def key_of(entry: Entry) -> str:
    """As gettext looks it up. An empty context is not the same as none."""
    return "\x04".join(
        entry.fields[key].text for key in ("msgctxt", "msgid") if key in entry.fields
    )


def _needs_filling(entry: Entry) -> bool:
    """msgfmt accepts no translation at all if the two sources differ in their outer newlines."""
    sources = [value.text for key, value in entry.fields.items() if key.startswith("msgid")]
    ends = {(source.startswith("\n"), source.endswith("\n")) for source in sources}
    return all(sources) and len(ends) == 1 and not any(form.text for form in entry.forms)


def _syntax(entry: Entry, is_sphinx: bool) -> Syntax:
    syntax = syntax_of(entry.flags)
    if is_sphinx or has_markup(entry.fields["msgid"].text):
        return Rst(*astuple(syntax))
    return syntax


def _sources(entry: Entry, syntax: Syntax, has_singular: bool) -> list[tuple[Pieces, str]]:
    """What there is to translate, each with its spelling: a message, its plural, or both."""
    texts = [value.text for key, value in entry.fields.items() if key.startswith("msgid")]
    sources = [(syntax.read(text), text) for text in texts]
    both = has_singular and _takes_same_arguments(sources[0][0], sources[-1][0], syntax)
    return sources if both else sources[-1:]


def _takes_same_arguments(one: Pieces, many: Pieces, syntax: Syntax) -> bool:
    """msgfmt checks each form against the plural. Only arguments with names may be left out."""
    few, every = ({tag.code for tag in tags_of(pieces)} for pieces in (one, many))
    if not few and syntax.can_omit:
        return True
    same_turns = [tag.code for tag in unnumbered(one)] == [tag.code for tag in unnumbered(many)]
    return same_turns and few <= every and all(re.match(r"%?[({]", code) for code in every - few)


def _message(translation: Pieces, source: Pieces, spelling: str, syntax: Syntax) -> str:
    """It starts and ends with a newline just where its source does, as msgfmt demands."""
    if translation == source:
        return spelling
    allowed = set(text_of(source))
    pieces = joined(
        *(without_controls(p, allowed) if isinstance(p, str) else p for p in translation)
    )
    message = syntax.write(pieces, source).strip("\n")
    if not message.strip() or not spelling.strip():
        return spelling
    before = spelling[: len(spelling) - len(spelling.lstrip("\n"))]
    return before + message + spelling[len(spelling.rstrip("\n")) :]


def _spread(forms: list[str], singular: list[bool]) -> list[str]:
    return [forms[0] if is_singular else forms[-1] for is_singular in singular]


def _filled(entry: Entry, forms: list[str], newline: str) -> list[Edit]:
    keyword = "msgstr[{}]" if "msgid_plural" in entry.fields else "msgstr"
    fields = (spelled(keyword.format(index), form, newline) for index, form in enumerate(forms))
    filling = (entry.forms[0].start, entry.forms[-1].end, newline.join(fields))
    return [*marked_fuzzy(entry, newline), filling]


def _header_edits(header: Entry | None, lang: str, rule: str, newline: str) -> Iterator[Edit]:
    old = header.forms[0].text if header else ""
    content_type = header_value(old, "Content-Type") or ""
    if not content_type.lower().endswith("charset=utf-8"):
        content_type = "text/plain; charset=UTF-8"
    values = {"Language": lang.replace("-", "_"), "Content-Type": content_type}
    new = with_header_values(old, {**values, "Plural-Forms": rule})
    if header is None:
        yield 0, 0, newline.join(['msgid ""', spelled("msgstr", new, newline), "", ""])
        return
    if new != old:
        yield header.forms[0].start, header.forms[0].end, spelled("msgstr", new, newline)
    if header.flags_line and header.flags == ["fuzzy"]:  # The mark of a template's blank header.
        yield *header.flags_line, ""
