"""Plain text. Lines that were only wrapped to fit are one paragraph, and others stay lines."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from keras_transformer.formats.segments import (
    LINE_END,
    Document,
    Edit,
    Segment,
    Translations,
    lines_of,
    text_of,
    without_controls,
)
from keras_transformer.formats.wrapping import (
    UNSPACED,
    on_one_line,
    unwrapped,
    width,
    words,
    wrapped,
)

_WRAP_WIDTHS = range(40, 133)  # Outside these, lines are as short or as long as their author chose.
_SLACK = 0.85  # People who wrap by hand end some lines early.

# A list's item, a quotation, a heading, a rule, or a row of a table.
_SET_APART = re.compile(
    r"\s*+(?:(?:[-*+–—]|#+|\(?(?:\d{1,3}|[a-z]|[ivx]+)[.)])\s|[•·>|]|\d+、|（\w）"
    r"|[-=*_~]{3}|.*\S(?:\t| {3,}+\S))"
)
_SENTENCE_END = re.compile(r"""[.!?:…。！？：]["'”’)）」]?$""")

_Line = tuple[int, re.Match[str]]  # With its number.


def read_plain(text: str, name: str, target_lang: str | None) -> Document:
    blocks = groupby(enumerate(lines_of(text), start=1), lambda line: bool(line[1][1].strip()))
    paragraphs = [each for filled, block in blocks if filled for each in _paragraphs(list(block))]
    segments = [
        Segment(
            unwrapped([(line[1].strip(),) for _, line in lines]),
            f"line {lines[0][0]}",
            ((lines[0][1].start(), lines[-1][1].start() + len(lines[-1][1][1].rstrip())),),
        )
        for lines in paragraphs
    ]

    def edits(translations: Translations) -> Iterator[Edit]:
        for lines, segment, translation in zip(paragraphs, segments, translations, strict=True):
            new = without_controls(text_of(translation or ()), set(text_of(segment.pieces))).strip()
            if new and translation != segment.pieces:
                yield *segment.spans[0], _laid_out([line for _, line in lines], new)

    return Document(text, segments, edits)


def without_wraps(text: str) -> str:
    """Each paragraph on one line. Pasted text may be wrapped unevenly, as that of a PDF is."""
    result = []
    for filled, block in groupby(lines_of(text), lambda line: bool(line[1].strip())):
        lines = list(block)
        texts = [line[1].rstrip() for line in lines]
        wraps = _wraps(texts) if filled else [False] * (len(lines) - 1)
        result.append(lines[0][1])
        for (above, line), is_full in zip(pairwise(lines), wraps, strict=True):
            if is_full or (filled and _runs_on(above[1].rstrip(), line[1])):
                seam = above[1].rstrip()[-1] + line[1][0]
                result[-1] = result[-1].rstrip() + ("" if UNSPACED.search(seam) else " ")
            else:
                result.append(above[0].removeprefix(above[1]))
            result.append(line[1])
        result.append(lines[-1][0].removeprefix(lines[-1][1]))
    return "".join(result)


def _runs_on(line: str, below: str) -> bool:
    """Three words or more with no full stop, and then a small letter."""
    is_open = len(line.split(None, 2)) == 3 and not _SENTENCE_END.search(line[-2:])
    return is_open and below[0].islower() and not any(map(_SET_APART.match, (line, below)))


def _paragraphs(block: list[_Line]) -> Iterator[list[_Line]]:
    """A block is what stands between blank lines."""
    start = 0
    for index, runs_on in enumerate([*_wraps([line[1].rstrip() for _, line in block]), False], 1):
        if not runs_on:
            yield block[start:index]
            start = index


def _wraps(lines: list[str]) -> list[bool]:
    """For each line but the last, whether it ends only because the next word would not fit."""
    if len(lines) == 1 or (columns := _columns(lines)) not in _WRAP_WIDTHS:
        return [False] * (len(lines) - 1)
    pairs = list(pairwise(lines))
    full = [
        not (_SET_APART.match(line) or _SET_APART.match(below) or below[0].isspace())
        and width(f"{line} {words(below[:200])[0].rstrip()}") > _SLACK * columns
        for line, below in pairs
    ]
    # Lines of like length may yet be sentences, or verse. Wrapping shows by cutting sentences.
    cuts = [_cuts_sentence(*pair) for pair, is_full in zip(pairs, full, strict=True) if is_full]
    return full if 2 * sum(cuts) >= len(cuts) else [False] * len(pairs)


def _columns(lines: list[str]) -> int:
    """A long address cannot be wrapped, so it says nothing about the width."""
    return max(map(width, [line for line in lines if " " in line or not line.isascii()] or lines))


def _cuts_sentence(line: str, below: str) -> bool:
    """Verse starts each line with a capital, and is seldom as wide as prose."""
    return not _SENTENCE_END.search(line[-2:]) and (not below[0].isupper() or width(line) >= 60)


def _laid_out(lines: list[re.Match[str]], new: str) -> str:
    first = lines[0]
    indent = first[1].removesuffix(first[1].lstrip())
    if len(lines) == 1:
        return indent + LINE_END.sub(" ", new)
    columns = _columns([line[1].rstrip() for line in lines])
    newline = first[0].removeprefix(first[1])
    return newline.join(wrapped(indent + on_one_line(new), columns))
