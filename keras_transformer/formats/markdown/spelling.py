"""Writing a translated paragraph so that Markdown reads its text as text, and its markup as markup.

People will edit the result, so it should have few escapes. But whether `*` or `[` is special
depends on all that is around it. So we try the plainest spelling, and ask the parser.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from markdown_it.token import Token

from keras_transformer.formats.inline_markup import Item, Markup, merged
from keras_transformer.formats.markdown.syntax import MENTION, SHORTCODE, inline_tokens, parser

FILLER = "&#8203;"  # A space with no width, for where Markdown needs there to be something.
_FILLER = Markup("point", FILLER, [FILLER])
_EDGE = Markup("break", "", [], role="line end")

# Each match's last character gets a backslash. Text is searched with a neighbour on each side.
_ALWAYS = r"""
    \\ | <(?!\ ) | (?<=\{)[{%\#:.]
    | (?<=\n)(?:> | [-+=:\#](?![A-Za-z0-9]) | \d+[.)](?=\s) | \[(?=[ xX]\]))
"""
_INLINE = r"[`*\[\]~|] | (?<!%\d)\$ | &(?=\#?\w+;) | (?<![^\W_])_ | _(?![^\W_])"
_RARELY = rf"""
    [!^](?=\[) | (?<=\])[(:] | \# | \{{ | (?<=\n)[!?] | (?<=www)\. | :(?=//)
    | (?={MENTION})@ | (?={SHORTCODE}): | (?<=\n)(?:im|ex)port\ (?=.)
"""
_SPECIAL = re.compile(
    rf"(?P<always>{_ALWAYS}) | (?P<inline>{_INLINE}) | (?P<rarely>{_RARELY}) | (?P<brace>\}})",
    re.VERBOSE,
)
_ESCAPES = {"<": "&lt;", "&": "&amp;", " ": "&#32;"}  # Not every dialect knows \< and \&.
_ENDS_AN_ADDRESS = re.compile(r"[.,:;!?)]*(\s|\Z)")


@dataclass(frozen=True)
class Speller:
    mdx: bool
    references: dict[str, Any]
    unescaped: set[str]  # The characters that the source's text had with no escape.
    starts_a_line: bool
    in_table: bool

    def __call__(self, items: list[Item]) -> list[Item]:
        items = _tidied(items)
        for careful in (False, True):
            spaced = _spaced(items)
            spelled = self._escaped(spaced, careful)
            if self._reads_as(spelled, spaced):
                return spelled
        return self._escaped(_kept_apart(items), careful=True)

    def _escaped(self, items: list[Item], careful: bool) -> list[Item]:
        edges = ["\n" if self.starts_a_line else " ", *map(_code, items), "\n"]
        return [
            self._escape(edges[i][-1] + item + edges[i + 2][:1], careful)
            if isinstance(item, str)
            else item
            for i, item in enumerate(items)
        ]

    def _escape(self, framed: str, careful: bool) -> str:
        def spell(match: re.Match[str]) -> str:
            character, when = match[0][-1], match.lastgroup
            if match.end() == len(framed) or match.start() == 0:
                return match[0]
            if character == "\\" and match.end() == len(framed) - 1:
                return "&#92;"  # \\ before a table's | would escape it.
            needed = (
                when == "always"
                or (careful and when != "brace")
                or (when == "inline" and character not in self.unescaped)
                or (self.mdx and character in "{}")
                or (self.in_table and character == "|")
            )
            return match[0][:-1] + _ESCAPES.get(character, "\\" + character) if needed else match[0]

        return _SPECIAL.sub(spell, framed)[1:-1]

    def _reads_as(self, spelled: list[Item], meant: list[Item]) -> bool:
        env: dict[str, Any] = {}
        text = "".join(map(_code, spelled))
        blocks = parser(self.mdx).parse(text if self.starts_a_line else f"# {text}", env)
        if len(blocks) != 3 or blocks[1].type != "inline" or env.get("references"):
            return False
        tokens = inline_tokens(blocks[1].content, self.mdx, self.references)
        return "".join(map(_as_read, tokens)) == "".join(map(self._as_meant, meant))

    def _as_meant(self, item: Item) -> str:
        if isinstance(item, str):
            return item
        if item is _FILLER:
            return "\u200b"
        if _is_mark(item):
            return ("\1" if item.kind == "open" else "\2") * len(item.code)
        if item.kind == "word" and item.code.startswith("<"):  # <kbd>Ctrl</kbd> is three tokens.
            return "".join(map(_as_read, inline_tokens(item.code, self.mdx, self.references)))
        return "\0"


def _as_read(token: Token) -> str:
    """Text stays text, and markup becomes control characters, which no text has here."""
    if token.type in ("text", "text_special"):
        return token.content
    is_emphasis = token.tag in ("em", "strong", "s")
    return ("\1" if token.nesting > 0 else "\2") * len(token.markup) if is_emphasis else "\0"


def _tidied(items: list[Item]) -> list[Item]:
    """With no white space just inside emphasis or at the ends of a line, and nothing left empty."""
    result: list[Item] = []
    for item in _words_and_spaces(items):
        if _is_space(item):
            opens = _pop_while(result, lambda last: _is_mark(last, "open"))
            result += [item, *opens]
        elif _is_mark(item, "close"):
            spaces = _pop_while(result, _is_space)
            result += [*([_FILLER] if _is_mark(result[-1], "open") else []), item, *spaces]
        else:
            result.append(item)
    lines: list[Item] = [_EDGE]
    for item in [*result, _EDGE]:
        if _is_line_end(item):
            _pop_while(lines, _is_blank)
            lines += [_FILLER, item] if _is_line_end(lines[-1]) else [item]
        elif not (_is_blank(item) and _is_line_end(lines[-1])):
            lines.append(item)
    return merged(lines[1:-1])


def _words_and_spaces(items: list[Item]) -> Iterator[Item]:
    for item in items:
        if isinstance(item, str):
            yield from filter(None, re.split(r"(\s+)", re.sub("[ \n]+", " ", item)))
        else:
            yield item


def _pop_while(items: list[Item], test: Callable[[Item], bool]) -> list[Item]:
    popped = []
    while items and test(items[-1]):
        popped.append(items.pop())
    return popped[::-1]


def _spaced(items: list[Item]) -> list[Item]:
    """With a space wherever a letter would undo the markup that it touches.

    In `**注意：**这` the second mark does not close, since it has punctuation inside and a letter
    outside (CommonMark, 6.2). Nor does `_` work within a word, nor does a bare address end there.
    """
    codes = [" ", *map(_code, items), " "]
    result: list[Item] = []
    for i, item in enumerate(items):
        before, after = codes[i][-1], codes[i + 2]
        left = right = False
        if _is_mark(item, "open"):
            left = _is_letter(before) and not _is_letter(after[0])
        elif _is_mark(item, "close"):
            right = _is_letter(after[0]) and not _is_letter(before)
        elif isinstance(item, Markup) and item.role == "address":
            left = before.isascii() and before.isalnum()
            right = i + 1 < len(items) and isinstance(items[i + 1], str)
            right = right and not _ENDS_AN_ADDRESS.match(after)
        result += [" " * left, item, " " * right]
    return _starred(merged(result))


def _starred(items: list[Item]) -> list[Item]:
    """With `*` in place of `_`, if any such mark is inside a word."""
    codes = [" ", *map(_code, items), " "]
    marks = [i for i, item in enumerate(items) if _is_mark(item) and "_" in _code(item)]
    if any(_is_letter(codes[i][-1]) and _is_letter(codes[i + 2][0]) for i in marks):
        for i in marks:
            stars = "*" * len(codes[i + 1])
            items[i] = replace(items[i], code=stars, payload=[stars])  # type: ignore[type-var]
    return items


def _kept_apart(items: list[Item]) -> list[Item]:
    """The last resort: spaces and fillers leave each piece of markup only one way to be read."""
    result: list[Item] = []
    for i, item in enumerate(items):
        if isinstance(item, str) or item is _FILLER or _is_line_end(item):
            result.append(item)
        elif _is_mark(item, "open"):
            result += [_FILLER, " ", item, _FILLER]
        elif _is_mark(item, "close"):
            result += [_FILLER, item, " ", _FILLER]
        elif i == 0 and item.role == "block":
            result.append(item)
        else:
            result += [_FILLER, " ", item, " ", _FILLER]
    return merged(result)


def _code(item: Item) -> str:
    """A line end is given without the next line's indentation."""
    if isinstance(item, str):
        return item
    return item.code.rstrip(" \t") if _is_line_end(item) else item.code


def _is_mark(item: Item, kind: str = "") -> bool:
    return isinstance(item, Markup) and item.role == "emphasis" and kind in ("", item.kind)


def _is_line_end(item: Item) -> bool:
    return isinstance(item, Markup) and item.role == "line end"


def _is_blank(item: Item) -> bool:
    return isinstance(item, str) and item.isspace()


def _is_space(item: Item) -> bool:
    return _is_blank(item) or _is_line_end(item)


def _is_letter(character: str) -> bool:
    """Anything but white space, punctuation and symbols."""
    return unicodedata.category(character)[0] not in "PSZ" and not character.isspace()
