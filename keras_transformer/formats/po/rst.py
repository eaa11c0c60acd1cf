"""reStructuredText's inline markup, which the messages of a Sphinx catalogue are written in."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from keras_transformer.formats.placeholders import Syntax
from keras_transformer.formats.segments import Piece, Pieces, Tag, in_order, joined, tags_of

# Where Sphinx says that a message is from.
LOCATION = re.compile(r"#:.*(?:\.re?st\b|docstring of|:\d+ of$)")

_ROLE = r":[A-Za-z][\w.:+-]{0,60}:"
_INSIDE = r"(?:[^`\\]|\\.){1,2000}+"
_MARKUP = re.compile(
    rf"""\\. | (?<![\w*`|]) (?:
        ``\S.{{0,2000}}?``(?!`)
        | (?P<role>{_ROLE})?`(?P<inside>{_INSIDE})`(?P<link>_{{0,2}})
        | _`{_INSIDE}`
        | (?P<stars>\*\*?)(?![\s*])(?P<stressed>(?:[^\\]|\\.){{1,2000}}?)(?<!\s)(?P=stars)(?!\*)
        | \|(?!\s)[^|]{{1,99}}(?<!\s)\|_{{0,2}}                 # A substitution.
        | \[[\w\#*.-]{{1,99}}\]_                                # A footnote.
        | [^\W_](?:[.+_-]?[^\W_]){{0,99}}+__?                   # A link of one word.
        | https?://[!#-;=?-~]{{1,2000}}(?<![.,;:!?')])
    ) (?!\w)""",
    re.VERBOSE | re.DOTALL,
)
_TITLED = re.compile(r"(.*\S)(\s+<[^<>]+>)", re.DOTALL)
_PROSE_ROLES = ("ref", "doc", "term", "download", "numref")  # The others name code.
_BEFORE_BLOCK = re.compile(r"(?:\s|(?<!:))::\Z")  # It announces a literal block.
_ONLY_RST = re.compile(rf"{_ROLE}`|`_|(?<!\S)\|[\w-]+\|(?![\w|])|\s[\w']+ ?::\Z")
_SPECIAL = re.compile(r"[\\*`|]|_(?![A-Za-z0-9])|(?<=:):\Z")
_RST = "rst"  # The payload of a tag that must stand apart from the words around it.


def has_markup(text: str) -> bool:
    """Whether it shows its kind by itself, as it must in a catalogue with no locations."""
    return bool(_ONLY_RST.search(text))


class Rst(Syntax):
    """The text between its markup may be a format string as well."""

    def read(self, text: str) -> Pieces:
        ending = _BEFORE_BLOCK.search(text)
        text = text[: ending.start()] if ending else text
        pieces: list[Piece] = []
        done = 0
        for found in _MARKUP.finditer(text):
            pieces += [*super().read(text[done : found.start()]), *self._markup(found)]
            done = found.end()
        last = [Tag("break", ending[0])] if ending else []
        return joined(*pieces, *super().read(text[done:]), *last)

    def _markup(self, found: re.Match[str]) -> Iterator[Piece]:
        """A title is translated. A target is not, nor a link's name, which is its target too."""
        code, titled = found[0], _TITLED.fullmatch(found["inside"] or "")
        is_prose = found["link"] or (found["role"] or "::").split(":")[-2] in _PROSE_ROLES
        if titled and (is_prose or " " in titled[1]):
            start, words = code.index("`") + 1, titled[1]
        elif found["stars"]:
            start, words = len(found["stars"]), found["stressed"]
        else:
            yield Tag("word", code, None if code[0] == "\\" else _RST)
            return
        yield Tag("open", code[:start], _RST)
        for number, part in enumerate(re.split(r"(\\.)", words)):
            yield from [Tag("word", part)] if number % 2 else super().read(part)
        yield Tag("close", code[start + len(words) :], _RST)

    def write(self, translation: Pieces, source: Pieces) -> str:
        ending = [tag for tag in tags_of(source) if tag.kind == "break"]
        pieces = joined(*(piece for piece in translation if piece not in ending))
        marks = [tag for tag in tags_of(pieces) if tag.payload == _RST]
        if any(a.kind == "open" and b.kind != "close" for a, b in pairwise(marks)):
            pieces = in_order(pieces, [x for x in tags_of(source) if x in marks])  # None can nest.
        text = super().write(joined(*_set_apart(pieces)), source)
        return text.rstrip(" .:。：") + ending[0].code if ending else text


def _set_apart(pieces: Pieces) -> Iterator[Piece]:
    """Markup counts only between spaces or punctuation. An escaped space is not shown."""
    last = ""
    for before, piece, after in zip(("", *pieces), pieces, (*pieces[1:], ""), strict=False):
        if isinstance(piece, str):
            piece = piece.lstrip() if _is(before, "open") else piece
            piece = piece.rstrip() if _is(after, "close") else piece
            piece = _SPECIAL.sub(r"\\\g<0>", piece)
        code = piece if isinstance(piece, str) else piece.code
        starts, ended = _is(piece, "open", "word"), _is(before, "close", "word")
        if (starts and not _is_edge(last, "-:/'\"<([{", "Ps")) or (
            ended and not _is_edge(code[:1], "-.,:;!?\\/'\")]}>", "Pe")
        ):
            yield Tag("point", "\\ ")
        yield piece
        last = code[-1:] or last


def _is(piece: Piece, *kinds: str) -> bool:
    return isinstance(piece, Tag) and piece.payload == _RST and piece.kind in kinds


def _is_edge(character: str, in_ascii: str, bracket: str) -> bool:
    if character.isascii():
        return character.isspace() or character in in_ascii
    return character.isspace() or unicodedata.category(character) in (
        bracket,
        "Pi",
        "Pf",
        "Pd",
        "Po",
    )
