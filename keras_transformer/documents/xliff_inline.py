"""The content of an XLIFF source: text, and elements that stand for the original's markup."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from keras_transformer.documents.editing import in_order, paired, tags_of
from keras_transformer.documents.segments import Piece, Pieces, Tag, joined
from keras_transformer.documents.xml_tree import Element, as_text

_AROUND = {"g", "pc", "mrk"}  # These hold text. What any other holds is code.
_STARTS = {"bx", "bpt", "sc", "sm"}
_ENDS = {"ex": "bx", "ept": "bpt", "ec": "sc", "em": "sm"}
_SPACING = re.compile(r"[ \t\n]+")


@dataclass(frozen=True)
class Source:
    pieces: Pieces
    spelling: str
    keeps_order: bool  # Its tags overlap, reach into another segment, or must not be reordered.

    def translated(self, translation: Pieces, newline: str) -> str:
        if translation == self.pieces:
            return self.spelling
        if self.keeps_order:
            translation = in_order(translation, tags_of(self.pieces))
        return "".join(as_text(p, newline) if isinstance(p, str) else p.code for p in translation)


def read_source(element: Element, text: str, locks: set[str]) -> Source:
    """`locks` has the ids of each <sm translate="no"/> in the unit that has not yet ended."""
    pieces, nested = paired(_pieces(element, text, locks))
    if element.inherited("xml:space") != "preserve":
        pieces = joined(
            *(_SPACING.sub(_unindented, p) if isinstance(p, str) else p for p in pieces)
        )
    spelling = text[element.inside]
    pinned = re.search(r"""canReorder\s*=\s*["'](no|firstNo)""", spelling)
    return Source(pieces, spelling, bool(pinned) or not nested or _has_lock(pieces))


def _pieces(parent: Element, text: str, locks: set[str]) -> Iterator[Piece]:
    for item in parent.content:
        if isinstance(item, str):
            yield Tag("word", as_text(item, "\n"), "locked") if locks else item
            continue
        get, code = item.attributes.get, text[item.start : item.end]
        protected = get("translate") == "no" or get("mtype") == "protected"
        if item.name in _AROUND and item.content and not protected:
            yield Tag("open", item.start_tag, item)
            yield from _pieces(item, text, locks)
            yield Tag("close", item.end_tag, item)
        elif item.name in _STARTS:
            if protected:
                locks.add(get("id", ""))
            yield Tag("open", code, (item.name, get("rid") or get("id")))
        elif item.name in _ENDS:
            locks.discard(get("startRef", ""))
            yield Tag("close", code, (_ENDS[item.name], get("startRef") or get("rid") or get("id")))
        elif item.name == "it":  # Half of a pair, whose other half is in another unit.
            yield Tag("close", code)
        else:
            yield Tag(_kind(item), code)


def _kind(element: Element) -> Literal["word", "point", "break"]:
    if element.attributes.get("ctype") == "lb" or element.attributes.get("subType") == "xlf:lb":
        return "break"
    return "point" if element.name == "cp" else "word"


def _has_lock(pieces: Pieces) -> bool:
    return any(tag.payload == "locked" for tag in tags_of(pieces))


def _unindented(spacing: re.Match[str]) -> str:
    """A line break with an indent after it is the XML's layout. One without is the message's."""
    return " " if "\n" in spacing[0] and not spacing[0].endswith("\n") else spacing[0]
