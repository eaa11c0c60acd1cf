"""What every format makes of a file: segments to translate, and a way to write them back."""

from collections.abc import Callable, Iterable, Sequence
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
