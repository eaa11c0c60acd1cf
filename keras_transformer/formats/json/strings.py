"""The strings of a JSON file: where each is, which are messages, and how the file spells them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from keras_transformer.errors import InputError

MAX_DEPTH = 100

_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[\[\]{},]|([\w.+-]++)')
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)")
_NOTES = {"description", "placeholders", "context", "meaning", "example", "comment", "hash", "file"}
_SHOWN = {"title", "subtitle", "heading", "header", "label", "text", "button", "action", "confirm"}
_FOR_A_PROGRAM = re.compile(
    r"(?:\A|[_.-])(?:id|icon|slug|href|url|src|locale|lang)\Z|[a-z](?:Id|ID|Icon|Url|URL)\Z"
)
# In an item of a list, such as a menu's. Elsewhere these are as likely to be keys of messages.
_OF_AN_ITEM = {"key", "type", "value", "class", "color", "variant", "route", "path", "code"}
_NAME = re.compile(r"[a-z0-9#/][\w./:#-]*+(?<![.:])", re.ASCII)


@dataclass(frozen=True)
class String:
    path: tuple[str | int, ...]  # The keys and indexes that lead to it.
    text: str
    start: int
    end: int

    @property
    def key(self) -> str:
        return json.dumps(self.path, ensure_ascii=False)

    @property
    def place(self) -> str:
        return "key " + ".".join(str(key)[:80] for key in self.path)


def _dropped(value: object) -> None:
    """An integer may be of any length. And while Python code runs, other threads get a turn."""


def read_strings(text: str, name: str, literals: bool = False) -> Iterator[String]:
    """Those that are values, in the order of the file. `literals` adds numbers and the like."""
    try:
        with suppress(RecursionError):  # The loop below finds the place.
            json.loads(text, parse_int=_dropped, object_hook=_dropped)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{_place(name, text, error.pos)}: the JSON cannot be read ({error.msg}). "
            "Mend it; JSON allows no comments, and no comma after the last item."
        ) from None
    path: list[str | int] = []
    for token in _TOKEN.finditer(text):
        if token[2]:
            path[-1] = json.loads(token[1])
        elif token[1]:
            yield String(tuple(path), json.loads(token[1]), *token.span())
        elif token[3]:
            yield from [String(tuple(path), token[3], *token.span())] * literals
        elif token[0] in "]}":
            path.pop()
        elif token[0] in "[{":
            path.append(0)
        elif isinstance(path[-1], int):
            path[-1] += 1
        if len(path) > MAX_DEPTH:
            raise InputError(
                f"{_place(name, text, token.start())}: it is nested more than {MAX_DEPTH} deep. "
                "Check that this is a file of messages."
            )


def find_messages(strings: Iterable[String]) -> tuple[list[String], bool]:
    """A file's messages, without metadata and notes, and whether they are a Chrome extension's."""
    strings = [string for string in strings if not _is_metadata(string)]
    records = _records(strings)
    return records or strings, any(string.path[-1] == "message" for string in records)


def _is_metadata(string: String) -> bool:
    """ARB has "@title" beside "title". A key such as "@me" further in is a message like any."""
    first = str(string.path[0]) if string.path else ""
    return first.startswith("@") or first == "$schema"


def _records(strings: list[String]) -> list[String]:
    """The messages of a file in which each is an object, with notes for translators beside it."""
    found = [s for s in strings if s.path[1:] in (("message",), ("defaultMessage",))]
    keys = {string.path[:1] for string in found}
    notes = set(strings) - set(found)
    if not all(s.path[:1] in keys and len(s.path) > 1 for s in notes):
        return []
    others = [s for s in notes if s.path[1] not in _NOTES]
    has_notes = len(others) < len(notes)
    is_shown = (s.path[1] in _SHOWN or (is_language(s.text) and not has_notes) for s in others)
    return [] if any(is_shown) else found


def is_language(value: str) -> bool:
    """Whether it reads as words for people. "standalone" and "npm run build" may be anything."""
    return bool(re.search(r"\A\W*[A-Z][a-z'’]+(?:[ -]|\W*\Z)|[a-z][.!?:]\Z|[^\0-~]|\\u", value))


def is_setting(string: String) -> bool:
    """Whether a program reads it, though it is among messages: a switch, an id or an icon."""
    keys = [key for key in string.path if isinstance(key, str)] or [""]
    if string.text.lower() == keys[-1].lower():  # As in {"type": "type"}.
        return False
    is_of_item = keys[-1] in _OF_AN_ITEM and any(isinstance(x, int) for x in string.path[-2:-1])
    is_name = (is_of_item or _FOR_A_PROGRAM.search(keys[-1])) and _NAME.fullmatch(string.text)
    return bool(is_name) or string.text in ("true", "false", "null", "ltr", "rtl")


def speller(text: str) -> Callable[[str], str]:
    """Writes a string as this file does: "/" or "\\/", and "é", "\\u00e9" or "\\u00E9"."""
    escapes = {json.loads(f'"{escape}"'): escape for escape in sorted(set(_ESCAPE.findall(text)))}
    only_ascii = text.isascii() and not all(map(str.isascii, escapes))
    capitals = any(re.search("[A-F]", escape) for escape in escapes.values())
    # Half of a surrogate pair has no UTF-8, so it is escaped in any file.
    special = re.compile(r"[^\w ]|[^\0-~]" if only_ascii else r"[^\w ]")

    def spelled(found: re.Match[str]) -> str:
        character = found[0]
        if character.isascii() and character in escapes:
            return escapes[character]
        escape = json.dumps(character, ensure_ascii=only_ascii or "\ud800" <= character <= "\udfff")
        is_number = capitals and escape.startswith('"\\u')
        return (escape.upper().replace("U", "u") if is_number else escape)[1:-1]

    return lambda string: f'"{special.sub(spelled, string)}"'


def _place(name: str, text: str, position: int) -> str:
    lines = re.split(r"\r\n?|\n", text[:position])
    return f"{name}, line {len(lines)}, column {len(lines[-1]) + 1}"
