"""Putting earlier translations into a PO file, as msgmerge does."""

import re
from collections.abc import Iterator, Mapping, Sequence

from keras_transformer.formats.catalogues import AUTHOR, Kept, Unit
from keras_transformer.formats.plurals import as_language, new_language, read_rule
from keras_transformer.formats.po.document import key_of, parse_po
from keras_transformer.formats.po.entries import (
    Entry,
    header_value,
    read_entries,
    spelled,
    with_header_values,
)
from keras_transformer.formats.segments import LINE_END, Document, Edit, edited, line_end

_OBSOLETE = re.compile(r"(?<![^\r\n])#~(\|)?")
_NOTE = f"# {AUTHOR}: "
_OF_THE_TEMPLATE = ("POT-Creation-Date", "Report-Msgid-Bugs-To")


class PoCatalogue:
    def __init__(self, text: str, name: str, lang: str | None, encoding: str) -> None:
        self._name, self._lang = name, lang
        self.text, self._encoding = text, encoding
        # Obsolete entries are read too, for their sources may come back. No offset changes.
        revived = _OBSOLETE.sub(lambda found: "#| " if found[1] else "  ", self.text)
        entries = list(read_entries(revived, name, self._encoding))
        self._header = next((entry for entry in entries if entry.is_header), None)
        self._metadata = self._header.forms[0].text if self._header else ""
        self.target_lang = as_language(header_value(self._metadata, "Language"))
        self.units = [self._unit(entry) for entry in entries]
        if self.text[(end := entries[-1].span[1] if entries else 0) :].strip():
            notes = self.text[end:].strip()
            self.units.append(Unit("#", "", "", "", notes, "its end", (self, None), False, False))

    def _unit(self, entry: Entry) -> Unit:
        forms = [form.text for form in entry.forms]
        sources = [x.text for keyword, x in entry.fields.items() if keyword.startswith("msgid")]
        comments = [x for x in _translators(entry) if not x.startswith(_NOTE)]
        return Unit(
            key=key_of(entry),
            context=entry.fields["msgctxt"].text if "msgctxt" in entry.fields else "",
            source="\0".join(sources),
            translation="\0".join(forms) if any(forms) else "",
            remarks="\n".join([*comments, *["fuzzy"] * ("fuzzy" in entry.flags)]),
            place=f"line {entry.line}",
            payload=(self, entry),
            is_message=not (entry.is_header or self._is_obsolete(entry)),
        )

    def _is_obsolete(self, entry: Entry) -> bool:
        start = entry.fields["msgid"].start
        return self.text[max(start - 8, 0) : start].rstrip(" \t").endswith("#~")

    def is_approved(self, unit: Unit) -> bool:
        entry = unit.payload[1]
        return unit.is_message and "fuzzy" not in entry.flags and all(x.text for x in entry.forms)

    def noted(self, notes: Mapping[Unit, str]) -> str:
        """As a translator's comment, which editors show and msgmerge keeps."""
        edits: list[Edit] = []
        for unit, note in notes.items():
            entry, newline = unit.payload[1], line_end(self.text)
            if old := next((x for x in entry.comments if x.text.startswith(_NOTE)), None):
                edits.append((old.start, old.end, _NOTE + note))
            else:
                edits.append((entry.span[0], entry.span[0], _NOTE + note + newline))
        return edited(self.text, edits)

    def merged(
        self, document: Document, kept: Mapping[Unit, Kept], orphans: Sequence[Kept]
    ) -> tuple[Document, list[Unit]]:
        if not (kept or orphans):
            return document, []
        newline = line_end(self.text)
        edits: list[Edit] = []
        header, ending = None, []
        for new, (old, is_stale) in [*kept.items(), *((None, each) for each in orphans)]:
            entry = old.payload[1]
            if entry is None:
                ending.append(old.remarks * (old.remarks not in self.text))
            elif entry.is_header:
                header = entry
            elif new and new.is_message:
                lines = self._carried(new.payload[1], old, is_stale)
                start, end = new.payload[1].span
                edits.append((start, end, LINE_END.sub(newline, "\n".join(lines))))
            elif new:
                start, end = new.payload[1].span
                start = max(map(self.text[:start].rfind, "\r\n")) + 1  # With its "#~".
                edits.append((start, end, LINE_END.sub(newline, _obsolete(entry))))
            else:
                ending.append(_obsolete(entry))
        edits.append(self._new_header(header, [each.unit for each in kept.values()], newline))
        text = edited(self.text, edits)
        if ending := [each for each in ending if each]:
            text = text.rstrip() + LINE_END.sub(newline, "\n\n".join(["", *ending]) + "\n")
        return parse_po(text, self._name, self._lang, self._encoding), []

    def _carried(self, new: Entry, kept: Unit, is_stale: bool) -> Iterator[str]:
        """The template's references and sources, with the translator's comments and words."""
        catalogue, old = kept.payload
        is_fuzzy = bool(kept.translation) and (is_stale or "fuzzy" in old.flags)
        own = [flag for flag in old.flags if not flag.endswith("-format")]
        flags = dict.fromkeys(flag for flag in (*new.flags, *own) if flag and flag != "fuzzy")
        yield from _translators(old) or _translators(new)
        yield from (x.text for x in new.comments if x.text.startswith(("#.", "#:")))
        if is_fuzzy or flags:
            yield ", ".join(["#", *["fuzzy"] * is_fuzzy, *flags])
        previous = [x.text for x in old.comments if x.text.startswith("#|") and is_fuzzy]
        if not previous and is_stale and _sources(old) != _sources(new):
            previous = ["#| " + line for each in _sources(old) for line in each.split("\n")]
        yield from previous
        yield self.text[next(iter(new.fields.values())).start : new.forms[0].start].rstrip()
        spelling = catalogue.text[old.forms[0].start : old.forms[-1].end]
        if ("msgid_plural" in new.fields) != ("msgid_plural" in old.fields):
            keyword = "msgstr[0]" if "msgid_plural" in new.fields else "msgstr"
            yield spelled(keyword, old.forms[0].text, "\n")
        elif kept.is_message and not re.search(r"\\[0-7x]", spelling):  # Those are in its charset.
            yield spelling
        else:
            yield from _fields(old, "msgstr")

    def _new_header(self, edited_header: Entry | None, kept: list[Unit], newline: str) -> Edit:
        """The template's, unless someone changed ours. It must suit the plural forms kept."""
        header = edited_header or self._header
        metadata = header.forms[0].text if header else ""
        values = {key: header_value(self._metadata, key) for key in _OF_THE_TEMPLATE}
        declared = as_language(header_value(metadata, "Language"))
        lang = new_language(self._name, declared, self._lang)
        values["Language"] = lang.replace("-", "_")
        rule = header_value(metadata, "Plural-Forms") or ""
        if lang != declared or not read_rule(rule):
            plurals = (x.payload[0] for x in kept if "\0" in str(x.source))
            rules = (header_value(each._metadata, "Plural-Forms") for each in plurals)
            values["Plural-Forms"] = next(filter(None, rules), "nplurals=INTEGER;")
        metadata = with_header_values(metadata, {k: v for k, v in values.items() if v})
        comments = [x.text for x in header.comments] if header else []
        lines = newline.join([*comments, 'msgid ""', spelled("msgstr", metadata, newline)])
        return (*self._header.span, lines) if self._header else (0, 0, lines + 2 * newline)


def _translators(entry: Entry) -> list[str]:
    return [x.text.rstrip() for x in entry.comments if x.text[1:2] not in (".", ":", ",", "|")]


def _fields(entry: Entry, *keywords: str) -> list[str]:
    return [spelled(k, x.text, "\n") for k, x in entry.fields.items() if k.startswith(keywords)]


def _sources(entry: Entry) -> list[str]:
    return _fields(entry, "msgctxt", "msgid")


def _obsolete(entry: Entry) -> str:
    lines = ("#~ " + line for each in _fields(entry, "msg") for line in each.split("\n"))
    return "\n".join([*_translators(entry), *["#, fuzzy"] * ("fuzzy" in entry.flags), *lines])
