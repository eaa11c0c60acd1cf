"""Putting earlier values into a JSON file of messages."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from keras_transformer.formats.catalogues import Kept, Unit
from keras_transformer.formats.json.strings import String, read_strings
from keras_transformer.formats.plurals import as_language
from keras_transformer.formats.segments import Document, Edit, Translations, line_end


def remembered(key: str, source: str, target: str) -> Unit:
    """A message of a translation memory."""
    spelling = json.dumps(target, ensure_ascii=False)
    return Unit(key, key, source, target, "", "", (String((), target, 0, 0), spelling))


class JsonCatalogue:
    """A file is all sources or all translations. Numbers and notes are units too."""

    def __init__(self, text: str, name: str, is_translation: bool) -> None:
        self.units = [
            Unit(
                key=value.key,
                context=value.key,
                source=None if is_translation else value.text,
                translation=value.text if is_translation else "",
                remarks="",
                place=value.place,
                payload=(value, text[value.start : value.end]),
                is_numbered=any(isinstance(key, int) for key in value.path),
            )
            for value in read_strings(text, name, literals=True)
        ]
        locales = (x.translation for x in self.units if x.payload[0].path == ("@@locale",))
        self.target_lang = as_language(next(locales, None))

    def is_approved(self, unit: Unit) -> bool:
        return bool(unit.translation)

    def noted(self, notes: Mapping[Unit, str]) -> None:
        return None

    def merged(
        self, document: Document, kept: Mapping[Unit, Kept], orphans: Sequence[Kept]
    ) -> tuple[Document, list[Unit]]:
        """A key that someone added stays, such as a plural form. One whose source went does not."""
        keys = {unit.key for unit in kept}
        fixed = {
            new.payload[0].start: (new.payload[0].start, new.payload[0].end, old.unit.payload[1])
            for new, old in kept.items()
        }
        whole = json.loads(document.text) if orphans else None
        added = [unit for unit, is_stale in orphans if not is_stale and _add(whole, unit)]

        def edits(translations: Translations) -> Iterator[Edit]:
            queue = iter(translations)
            every = [None if each.key in keys else next(queue) for each in document.segments]
            yield from (edit for edit in document.edits(every) if edit[0] not in fixed)
            yield from fixed.values()

        return replace(
            document,
            segments=[each for each in document.segments if each.key not in keys],
            edits=edits,
            encode=lambda text: document.encode(_with(added, text) if added else text),
        ), [unit for unit, _ in orphans if unit not in added]


def _with(units: list[Unit], text: str) -> str:
    """The text is laid out anew, with the indent that it had."""
    whole = json.loads(text)
    for unit in units:
        _add(whole, unit)
    indent = re.search(r"[\r\n]([ \t]+)", text)
    new = json.dumps(whole, ensure_ascii=False, indent=indent and indent[1])
    return new.replace("\n", line_end(text)) + text[len(text.rstrip()) :]


def _add(parent: Any, unit: Unit) -> bool:
    """Whether there is room for it: its path may lead through a string, or to an object."""
    path, value = unit.payload[0].path, json.loads(unit.payload[1])
    for depth, key in enumerate(path, start=1):
        child = value if depth == len(path) else [] if isinstance(path[depth], int) else {}
        if isinstance(parent, dict) and isinstance(key, str):
            parent = parent.setdefault(key, child)
        elif isinstance(parent, list) and isinstance(key, int) and key <= len(parent):
            parent += [child] * (key == len(parent))
            parent = parent[key]
        else:
            return False
    return parent == value
