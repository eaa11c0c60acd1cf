"""Plain text. Lines that were only wrapped to fit are one paragraph, and others stay lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from keras_transformer.formats.segments import (
    LINE_END,
    Document,
    Edit,
    Segment,
    Span,
    Translations,
    edited,
    lines_of,
    text_of,
    without_controls,
)
from keras_transformer.formats.wrapping import (
    breaks_off,
    on_one_line,
    unwrapped,
    width,
    words,
    wrapped,
)

# In columns. Lines outside these are as short or as long as their author chose.
_WRAP_WIDTHS = range(20, 133)
_NARROW = 40  # As the items of a list are. Such lines are joined only into whole sentences.
_WIDE = 60  # Verse and lists seldom have one line after another that is as wide.
_SLACK = 0.85  # People who wrap by hand end some lines early.

_MARGIN = re.compile(
    r"(?P<quote>(?:\s*+>)*+)\s*+"
    r"(?P<bullet>(?:[-*+–—]|\(?(?:\d{1,3}|[a-z]|[ivx]+)[.)])\s++|(?:[•·]|\d+、|（\w）)\s*+)?"
)
# A heading, a rule, or a row of a table.
_SET_APART = re.compile(r"#+\s|\||[-=*_~]{3}|.*\S(?:\t| {3,}+\S)")
# Who speaks in a chat, or when. The fields of a form or of a letter's head look the same.
_LABEL = re.compile(r"[\[(]?[\d/., -]{0,12}\d:\d\d|<\S+> |\w{1,20}(?: [A-Z]\w*)?(?:: |：)")
_SENTENCE_END = re.compile(r"""[.!?:…。！？：]["'”’)）」]?$""")
_INNER_END = re.compile(r"[a-z][.!?] +[A-Z]|[。！？]")


@dataclass(frozen=True)
class _Line:
    number: int
    match: re.Match[str]
    margin: str  # The marks of a quotation, the indent and the bullet.
    depth: int  # Of the quotation.
    has_bullet: bool
    text: str

    @classmethod
    def read(cls, number: int, match: re.Match[str]) -> "_Line":
        margin = _MARGIN.match(match[1])
        assert margin
        text = match[1][margin.end() :].rstrip()
        return cls(
            number, match, margin[0], margin["quote"].count(">"), bool(margin["bullet"]), text
        )

    @property
    def indent(self) -> int:
        return width(self.margin.expandtabs())

    @property
    def width(self) -> int:
        return self.indent + width(self.text)


def read_plain(text: str, name: str, target_lang: str | None) -> Document:
    paragraphs = list(_paragraphs(text))
    segments = [
        Segment((_joined(lines),), f"line {lines[0].number}", (_span(lines),))
        for lines in paragraphs
    ]

    def edits(translations: Translations) -> Iterator[Edit]:
        for lines, segment, translation in zip(paragraphs, segments, translations, strict=True):
            new = without_controls(text_of(translation or ()), set(text_of(segment.pieces))).strip()
            if new and translation != segment.pieces:
                yield *segment.spans[0], _laid_out(lines, new)

    return Document(text, segments, edits)


def without_wraps(text: str) -> str:
    """Each paragraph on one line."""
    paragraphs = (lines for lines in _paragraphs(text) if len(lines) > 1)
    return edited(text, ((*_span(x), x[0].margin + _joined(x)) for x in paragraphs))


def _span(lines: list[_Line]) -> Span:
    last = lines[-1].match
    return lines[0].match.start(), last.start() + len(last[1].rstrip())


def _joined(lines: list[_Line]) -> str:
    if len(lines) == 1:
        return lines[0].match[1].strip()
    return text_of(unwrapped([(line.text,) for line in lines]))


def _paragraphs(text: str) -> Iterator[list[_Line]]:
    lines = (_Line.read(*each) for each in enumerate(lines_of(text), start=1) if each[1][1].strip())
    # A block is what stands between blank lines.
    for _, group in groupby(enumerate(lines), lambda each: each[1].number - each[0]):
        for run in _runs([line for _, line in group]):
            yield from [run] if len(run) == 1 or _is_prose(run) else ([line] for line in run)


def _runs(block: list[_Line]) -> Iterator[list[_Line]]:
    """The lines that are laid out as one paragraph would be."""
    labelled = {line.number for line in block if _LABEL.match(line.text)}
    is_chat = len(labelled) > 1 and (block[0].number in labelled or 2 * len(labelled) >= len(block))
    columns, run = _columns(block), block[:1]
    for line, below in pairwise(block):
        goes_on = (
            not (is_chat and below.number in labelled)
            and _is_aligned(line, below, is_first=len(run) == 1)
            and (_is_full(line, below, columns) or _runs_on(line, below))
        )
        if not goes_on:
            yield run
            run = []
        run.append(below)
    yield run


def _is_aligned(line: _Line, below: _Line, is_first: bool) -> bool:
    if not all(x.text and not _SET_APART.match(x.text) for x in (line, below)):
        return False
    # Only a first line is indented further than the rest, and the rest may hang under a bullet.
    fits = below.indent <= line.indent + 2 * line.has_bullet if is_first else False
    return (
        line.depth == below.depth and not below.has_bullet and (fits or below.indent == line.indent)
    )


def _is_full(line: _Line, below: _Line, columns: int) -> bool:
    """Whether it ends only because the next word would not fit."""
    needed = line.width + 1 + width(words(below.text[:200])[0].rstrip())
    return columns in _WRAP_WIDTHS and needed > _SLACK * columns


def _runs_on(line: _Line, below: _Line) -> bool:
    """Text from a PDF is wrapped unevenly. But it stops in mid-sentence, before a small letter."""
    is_open = len(line.text.split(None, 2)) == 3 and not _ends_sentence(line)
    return is_open and below.text[0].islower()


def _is_prose(lines: list[_Line]) -> bool:
    """Lines of like length may yet be a list, a chat or verse. Wrapping cuts sentences."""
    first, *rest = lines
    cuts = [_cuts_sentence(*pair) for pair in pairwise(lines)]
    if 2 * sum(cuts) < len(cuts):
        return False
    hangs = first.has_bullet and rest[0].indent == first.indent
    if hangs or 3 * sum(breaks_off(line.text) for line in lines[:-1]) >= len(cuts):
        return True
    starts, ends = not first.text[0].islower(), _ends_sentence(lines[-1])
    if all(line.text[0].isupper() and not line.text.isupper() for line in rest):
        return ends and len(rest) < 3
    if (starts and ends) or (columns := _columns(lines)) not in _WRAP_WIDTHS:
        return starts and ends
    has_stop = ends or bool(_INNER_END.search(_joined(lines)))
    is_cut_short = first.text[0].isupper() and columns >= _WIDE
    return is_cut_short or (has_stop and (columns >= _NARROW or starts))


def _columns(lines: list[_Line]) -> int:
    """A long address cannot be wrapped, so it says nothing about the width."""
    breakable = [line for line in lines if " " in line.text or not line.text.isascii()]
    return max(line.width for line in breakable or lines)


def _ends_sentence(line: _Line) -> bool:
    return bool(_SENTENCE_END.search(line.text[-2:])) and not breaks_off(line.text)


def _cuts_sentence(line: _Line, below: _Line) -> bool:
    """Verse starts each line with a capital."""
    is_verse = below.text[0].isupper() and line.width < _WIDE and not line.text.isupper()
    hangs = line.has_bullet and below.indent == line.indent
    return not _ends_sentence(line) and (hangs or not is_verse or breaks_off(line.text))


def _laid_out(lines: list[_Line], new: str) -> str:
    first = lines[0].match
    if len(lines) == 1:
        return first[1].removesuffix(first[1].lstrip()) + LINE_END.sub(" ", new)
    newline = first[0].removeprefix(first[1])
    return newline.join(
        wrapped(on_one_line(new), _columns(lines), lines[0].margin, lines[1].margin)
    )
