"""Changing parts of a text in place. All the rest then stays as its author spelled it."""

import re
from collections.abc import Collection, Iterable, Iterator

from keras_transformer.documents.segments import Piece, Pieces, Tag, joined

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


def printable(text: str, allowed: Collection[str] = ()) -> str:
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
