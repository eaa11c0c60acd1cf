"""A file's text, and the passages in it to translate. All else is copied, so it cannot change."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from keras_transformer.errors import InputError
from keras_transformer.formats.inline_markup import Condensed, Item, merged
from keras_transformer.formats.segments import (
    Edit,
    Segment,
    Span,
    Translations,
    edited,
    line_starts,
)

MAX_DEPTH = 200  # Of markup inside markup. Real documents stay far below 100.

Spell = Callable[[list[Item]], Iterable[Item]]  # Turns plain strings into the format's own.

_WHITE_SPACE = re.compile(r"[ \t\n\r\f]+")
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_LIKE_A_SPACE = re.compile("[\t\r\v\f\x85\u2028\u2029]")


@dataclass(frozen=True)
class _Passage:
    start: int
    end: int
    condensed: Condensed
    spell: Spell
    place: str


class Source:
    """A passage may lie inside another's markup, as a picture's description does."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.name = name
        self._passages: list[_Passage] = []
        self._changes: dict[Span, str] = {}

    def add(
        self, start: int, end: int, items: Sequence[Item], spell: Spell, place: str = ""
    ) -> None:
        """Offer `text[start:end]` for translation, if it has any words."""
        if has_words(items):
            place = place or self.place(start)
            self._passages.append(_Passage(start, end, Condensed(items), spell, place))

    def change(self, start: int, end: int, text: str) -> None:
        """Replace `text[start:end]`, whatever the translation."""
        self._changes[start, end] = text

    def segments(self) -> list[Segment]:
        """In reading order, which is the order that `edits` expects."""
        self._passages.sort(key=lambda passage: passage.start)
        return [Segment(x.condensed.pieces, x.place, ((x.start, x.end),)) for x in self._passages]

    def edits(self, translations: Translations) -> list[Edit]:
        """The changes, and each passage translated. One that lies inside another is part of it."""
        new: dict[Span, Iterable[Item]] = {span: [text] for span, text in self._changes.items()}
        for passage, pieces in zip(self._passages, translations, strict=True):
            if pieces is not None and tuple(pieces) != passage.condensed.pieces:
                items = merged(map(_printable, passage.condensed.expand(pieces)))
                new[passage.start, passage.end] = passage.spell(items)
        return _outermost(self.text, new)

    def place(self, offset: int) -> str:
        return f"line {bisect_right(self._line_starts, offset)}"

    def too_deep(self, place: str) -> InputError:
        return InputError(
            f"{self.name}, {place}: markup is nested more than {MAX_DEPTH} deep. "
            "Close what was left open there, or simplify it."
        )

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.text)


def _outermost(source: str, new: dict[Span, Iterable[Item]]) -> list[Edit]:
    spans = sorted(new, key=lambda span: (span[0], -span[1]))
    done: dict[Span, str] = {}

    def inside(part: slice) -> list[Edit]:
        edits, at = [], part.start
        for i in range(bisect_left(spans, at, key=lambda span: span[0]), len(spans)):
            start, end = spans[i]
            if start >= part.stop:
                break
            if at <= start and end <= part.stop:
                edits.append((start - part.start, end - part.start, done[start, end]))
                at = end
        return edits

    def copy(part: slice | str) -> str:
        return part if isinstance(part, str) else edited(source[part], inside(part))

    for span in reversed(spans):  # So an edit is done before the one around it copies it.
        done[span] = "".join(
            item if isinstance(item, str) else "".join(map(copy, item.payload))
            for item in new[span]
        )
    return inside(slice(0, len(source)))


def has_words(items: Iterable[Item]) -> bool:
    return any(isinstance(item, str) and any(map(str.isalnum, item)) for item in items)


def unwrapped(text: str) -> str:
    """White space as a reader sees it: one space, or none where a line of Chinese was wrapped."""

    def shown(space: re.Match[str]) -> str:
        around = text[space.start() - 1 : space.start()] + text[space.end() : space.end() + 1]
        return "" if "\n" in space[0] and sum(map(_needs_no_spaces, around)) == 2 else " "

    return _WHITE_SPACE.sub(shown, text)


def _needs_no_spaces(character: str) -> bool:
    is_korean = "가" <= character <= "힣"
    return unicodedata.east_asian_width(character) in ("W", "F") and not is_korean


def _printable(item: Item) -> Item:
    return _NOT_TEXT.sub("", _LIKE_A_SPACE.sub(" ", item)) if isinstance(item, str) else item
