"""What every format makes of a file: segments to translate, and edits that write them back.

All the rest of the file then stays as its author spelled it.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal


@dataclass(frozen=True, eq=False)
class Tag:
    """Something inside a segment that is not translated. Two tags are equal only if they are one.

    A "word" stands for content, as a placeholder, inline code or a picture does. An "open" and its
    "close" surround text, as bold or a link does. A "point", such as an anchor or a footnote's
    mark, has a place and no content. A "break" ends a sentence and a line, as <br> does.
    """

    kind: Literal["word", "open", "close", "point", "break"]
    code: str  # As the file spells it, or near enough to name it in a warning.
    payload: Any = None  # Whatever else the format needs, to write it back.


IN_TURN = "in turn"  # The payload of tags that must keep their order, as Python's "%s of %s" must.

Piece = str | Tag  # A string is plain text: no entity or escape of the format is left in it.
Pieces = tuple[Piece, ...]  # No string is empty or follows another. Opens and closes nest.


Span = tuple[int, int]  # Where something starts and ends in a file's text.
Edit = tuple[int, int, str]  # (start, end, what takes that place)
Translations = Sequence[Pieces | None]  # None where an earlier translation will be put in.


@dataclass(frozen=True)
class Segment:
    """A paragraph, a heading, a cell or a message. A "\\n" in its text is a line break to keep."""

    pieces: Pieces
    place: str  # Where a person finds it, such as "line 12" or "key menu.open".
    spans: tuple[Span, ...] = ()  # In prose. A sentence that runs over cues has several.
    key: str = ""  # In a catalogue: that of its unit.


def as_utf_8(text: str) -> bytes:
    return text.encode(errors="replace")


@dataclass(frozen=True)
class Document:
    """`edits` takes a translation of each segment, and says how the text changes.

    A translation has each tag of its segment once, and every close still closes its own open. Tags
    may have moved. Its strings may hold anything, which must stay text in the file.
    """

    text: str
    segments: Sequence[Segment]
    edits: Callable[[Translations], Iterable[Edit]]
    source_lang: str | None = None  # If the file declares them.
    target_lang: str | None = None
    encode: Callable[[str], bytes] = as_utf_8
    guessed_encoding: str | None = None

    def write(self, translations: Translations) -> bytes:
        """The whole new file."""
        return self.encode(edited(self.text, self.edits(translations)))


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The edits may come in any order, and must not overlap."""
    parts, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])


def joined(*pieces: Piece) -> Pieces:
    """With neighbouring strings made one, and empty ones left out."""
    result: list[Piece] = []
    for is_text, group in groupby(pieces, lambda piece: isinstance(piece, str)):
        run = list(group)
        result += filter(None, ["".join(map(str, run))]) if is_text else run
    return tuple(result)


LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"(?!\Z)([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def lines_of(text: str) -> list[re.Match[str]]:
    """Group 1 of each is the line without its end. Unlike `splitlines`, only CR and LF end one."""
    return list(_LINE.finditer(text))


def line_starts(text: str) -> list[int]:
    return [0, *(line_end.end() for line_end in LINE_END.finditer(text))]


def line_end(text: str) -> str:
    """The first line end, for new lines to be like the old."""
    found = LINE_END.search(text)
    return found[0] if found else "\n"


def without_controls(text: str, allowed: Collection[str] = ()) -> str:
    """Without the control characters that files cannot hold. Tabs and line ends stay."""
    return _UNPRINTABLE.sub(lambda found: found[0] if found[0] in allowed else "", text)


def full_width(found: re.Match[str]) -> str:
    """For a format that has no escape: "＜" reads as "<" does, and starts no tag."""
    return chr(ord(found[0][0]) + 0xFEE0) + found[0][1:]


def text_of(pieces: Iterable[Piece]) -> str:
    return "".join(piece for piece in pieces if isinstance(piece, str))


def tags_of(pieces: Iterable[Piece]) -> list[Tag]:
    return [piece for piece in pieces if isinstance(piece, Tag)]


def in_order(pieces: Pieces, tags: list[Tag]) -> Pieces:
    """With these tags back in this order, in the places that the translation gave them."""
    among, queue = set(tags), iter(tags)
    return tuple(next(queue) if piece in among else piece for piece in pieces)


def paired(pieces: Iterable[Piece]) -> tuple[Pieces, bool]:
    """The pieces, and whether all their tags nest. Those that do not are made points.

    An open and its close are known by having the same payload.
    """
    result = list(joined(*pieces))
    strays = list(_strays(result))
    for index, tag in strays:
        result[index] = Tag("point", tag.code, tag.payload)
    return tuple(result), not strays


def _strays(pieces: list[Piece]) -> Iterator[tuple[int, Tag]]:
    opens: list[tuple[int, Tag]] = []
    for index, piece in enumerate(pieces):
        if isinstance(piece, Tag) and piece.kind == "open":
            opens.append((index, piece))
        elif isinstance(piece, Tag) and piece.kind == "close":
            if opens and opens[-1][1].payload == piece.payload:
                opens.pop()
            else:
                yield index, piece
    yield from opens
