"""A file of prose as a row of blocks: its paragraphs, and the markup and white space between.

Prose has no keys. So an update compares blocks, and copies those that it keeps byte for byte.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from keras_transformer.formats.segments import (
    LINE_END,
    Document,
    Edit,
    Span,
    line_end,
    line_starts,
    text_of,
)

TEXT, VALUE = "t", "v"  # The kinds of block that are translated. A value is an attribute's.
SPACE, LINE_BREAK, BLANK_LINE, END = "s", "n", "b", "e"
WORDS, WHITE = (TEXT, VALUE), (SPACE, LINE_BREAK, BLANK_LINE, END)

_BETWEEN = re.compile(r"(?P<white>\s+)|<(?P<tag>/?\w*)[^<>\r\n]*>?|[^<\r\n]+")
_CUE_NUMBER = re.compile(r"(?<![^\r\n])\d+(?=[ \t]*[\r\n]+[\d:., ]+-->)")


class Unmatched(Exception):
    """An edited file cannot be updated without risk to the edits. The message says why."""


class Block(NamedTuple):
    start: int
    end: int
    kind: str  # For markup, "m" and the name of its tag.
    content: str  # What counts, in telling whether it has changed.
    segments: tuple[int, ...] = ()


class Prose:
    def __init__(self, document: Document) -> None:
        self.document = document
        self._line_end = line_end(document.text)
        self.blocks = list(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        text, done = self.document.text, 0
        for (start, end), segments in self._passages():
            yield from self._between(done, start)
            kind = VALUE if text[start - 1 : start + 1] in ('="', "='") else TEXT
            yield Block(start, end, kind, LINE_END.sub("\n", text[start:end]), segments)
            done = end
        last = max(done, len(text.rstrip()))
        yield from self._between(done, last)
        yield Block(last, len(text), END, LINE_END.sub("\n", text[last:]))

    def _passages(self) -> Iterator[tuple[Span, tuple[int, ...]]]:
        """Each with its segments. A picture's description is part of the paragraph around it."""
        spans = sorted(
            (start, -end, number)
            for number, segment in enumerate(self.document.segments)
            for start, end in segment.spans
        )
        found: list[tuple[Span, list[int]]] = []
        for start, negated_end, number in spans:
            if not found or start >= found[-1][0][1]:
                found.append(((start, -negated_end), []))
            found[-1][1].append(number)
        return ((span, tuple(dict.fromkeys(numbers))) for span, numbers in found)

    def _between(self, start: int, end: int) -> Iterator[Block]:
        for found in _BETWEEN.finditer(self.document.text, start, end):
            content = LINE_END.sub("\n", found[0])
            white = (SPACE, LINE_BREAK, BLANK_LINE)[min(content.count("\n"), 2)]
            tag = (found["tag"] or "").lower()[:12]
            # The rule under a table's head is layout too: formatters pad it to the cells' width.
            is_rule = "|" in content and "-" in content and not content.strip("|:- \t")
            yield Block(*found.span(), white if found["white"] or is_rule else f"m{tag}", content)

    def words_of(self, block: Block) -> str:
        """With the whole of any sentence of which it holds a part."""
        return " ".join(text_of(self.document.segments[n].pieces) for n in block.segments)

    def shown(self, block: Block) -> str:
        return self.words_of(block) or block.content

    def carried(self, old: "Prose", kept: Sequence[Block], new: Sequence[Block]) -> str | None:
        """The text of blocks of an earlier translation, fit to stand for these new ones.

        None if no text can, and the file is to be updated all the same.
        """
        text = old.document.text[kept[0].start : kept[-1].end] if kept else ""
        return LINE_END.sub(self._line_end, text)

    def declarations(self, text: str, carried: str, old: "Prose") -> Iterator[Edit]:
        """What the new text must say elsewhere, for the carried blocks to be valid in it."""
        yield from ()

    def place(self, block: Block) -> str:
        return f"line {bisect_right(self._line_starts, block.start)}"

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.document.text)


class Cues(Prose):
    """Subtitles. Their numbers change whenever a cue is added or removed, so they are no edits."""

    def _between(self, start: int, end: int) -> Iterator[Block]:
        for block in super()._between(start, end):
            is_number = _CUE_NUMBER.match(self.document.text, block.start)
            yield block._replace(content="0") if is_number else block

    def declarations(self, text: str, carried: str, old: Prose) -> Iterator[Edit]:
        """The cues are counted anew, if the source counts its own."""
        numbers = _CUE_NUMBER.findall(self.document.text)
        if numbers and numbers == [str(n + 1) for n in range(len(numbers))]:
            for number, found in enumerate(_CUE_NUMBER.finditer(text), start=1):
                yield found.start(), found.end(), str(number)


def moved(spans: Sequence[Span], edits: Sequence[Edit]) -> list[Span]:
    """Where these spans are after the edits. An insertion goes with the span before it."""
    edits = sorted(edits, key=lambda edit: edit[:2])
    ends = [end for _, end, _ in edits]
    shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in edits)]

    def position(at: int) -> int:
        done = bisect_right(ends, at)
        inside = done < len(edits) and edits[done][0] < at
        return ends[done] + shifts[done + 1] if inside else at + shifts[done]

    return [(position(start) if start else 0, position(end)) for start, end in spans]
