"""ICU MessageFormat, in which a message chooses between branches by a number or a keyword.

A message is pieces, as a segment is. A choice is a tag among them, with a `Choice` as its payload.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from keras_transformer.formats.plurals import categories, numbers_of
from keras_transformer.formats.segments import (
    Document,
    Edit,
    Piece,
    Pieces,
    Tag,
    Translations,
    full_width,
    joined,
    tags_of,
    text_of,
)

MAX_DEPTH = 10

# Only ICU spells an argument like this. "{name}" alone could be any library's.
TYPED_ARGUMENT = re.compile(
    r"(?<!\{)\{\s*+[\w.]++\s*,\s*(plural|select|selectordinal|number|date|time)\s*[,}]"
)
_CHOICE = re.compile(
    r"\{\s*+([\w.-]++)\s*,\s*(plural|selectordinal|select)\s*,(?:\s*(offset:\s*\d+))?"
)
_ARGUMENT = re.compile(r"\{\s*+[\w.-]++\s*+(?:,(?!\s*(?:plural|select))[^{}]*+)?\}")
_BRANCH = re.compile(r"\s*+(=-?[\d.]+|[\w-]+)\s*\{")
_END = re.compile(r"\s*+\}")
_TEXT = re.compile(r"[^{}#']+|.", re.DOTALL)
_QUOTED_TAG = re.compile(r"'</?\w+/?>'|'<'")  # FormatJS shows these as text.
_QUOTED = re.compile(r"'((?:[^']|'')*+)'?")


@dataclass(frozen=True)
class Choice:
    name: str
    kind: str  # "plural", "selectordinal" or "select".
    offset: str
    branches: dict[str, Pieces]

    def tag(self) -> Tag:
        return Tag("word", f"{{{self.name}, {self.kind}}}", self)


def parse(text: str, quoting: bool) -> Pieces:
    """Raises ValueError with the cause. Without `quoting`, an apostrophe is only an apostrophe."""

    def message(at: int, around: list[Choice]) -> tuple[Pieces, int]:
        pieces: list[Piece] = []
        counting = bool(around) and around[-1].kind != "select"
        quotes = ("'{", "'}", "'#") if counting else ("'{", "'}")
        while at < len(text) and not (around and text[at] == "}"):
            piece: Piece
            if quoting and text.startswith("''", at):
                piece, at = "'", at + 2
            elif quoting and (found := _QUOTED_TAG.match(text, at)):
                piece, at = Tag("word", found[0]), found.end()
            elif quoting and text.startswith(quotes, at) and (found := _QUOTED.match(text, at)):
                piece, at = found[1].replace("''", "'"), found.end()
            elif found := _CHOICE.match(text, at):
                choice = Choice(found[1], found[2], found[3] or "", {})
                piece, at = choice.tag(), branches(found.end(), [*around, choice])
            elif found := _ARGUMENT.match(text, at):
                piece, at = Tag("word", found[0]), found.end()
            elif text[at] == "#" and any(choice.kind != "select" for choice in around):
                # Its payload says the same under any other choice, if anything can.
                plain = counting and not around[-1].offset
                number = f"{{{around[-1].name}, number}}" if plain else None
                piece, at = Tag("word", "#", number), at + 1
            elif text[at] != "{" and (found := _TEXT.match(text, at)):
                piece, at = found[0], found.end()
            else:
                raise ValueError(f"the brace at character {at + 1} starts no argument")
            pieces.append(piece)
        return joined(*pieces), at

    def branches(at: int, around: list[Choice]) -> int:
        if len(around) > MAX_DEPTH:
            raise ValueError(f"its choices are nested more than {MAX_DEPTH} deep")
        choice = around[-1]
        while found := _BRANCH.match(text, at):
            choice.branches[found[1]], at = message(found.end(), around)
            at += 1
        if not (found := _END.match(text, at)):
            raise ValueError(f"the {choice.kind} of {choice.name[:40]!r} is not closed")
        if "other" not in choice.branches:
            raise ValueError(f'the {choice.kind} of {choice.name[:40]!r} has no "other"')
        return found.end()

    return message(0, [])[0]


def spelled(message: Pieces, quoting: bool, translate: Callable[[Pieces], Pieces]) -> str:
    """The message as ICU writes it, with `translate` applied to it and to each branch."""

    def spell(message: Pieces, counting: bool) -> str:
        parts = []
        for piece in translate(message):
            if isinstance(piece, str):
                parts.append(_escaped(piece, "{}#" if counting else "{}", quoting))
            elif isinstance(choice := piece.payload, Choice):
                branches = (
                    f"{key} {{{spell(branch, choice.kind != 'select')}}}"
                    for key, branch in choice.branches.items()
                )
                body = " ".join([choice.offset, *branches]).lstrip()
                parts.append(f"{{{choice.name}, {choice.kind}, {body}}}")
            else:
                parts.append(piece.code)
        return "".join(parts)

    return spell(message, False)


def _escaped(text: str, special: str, quoting: bool) -> str:
    def quoted(run: re.Match[str]) -> str:
        doubled = run[0].replace("'", "''")
        if run[0].strip("'"):
            return f"'{doubled}'"
        # One apostrophe will do before a word. Before a brace or a tag it would start a quotation.
        return (
            "'"
            if run[0] == "'" and text[run.end() : run.end() + 1] not in ("", *"<>|#")
            else doubled
        )

    if quoting:
        return re.sub(f"[{special}']+", quoted, text)
    return re.sub(f"[{special}]", full_width, text)


# Each further choice in a message multiplies its branches.
MAX_SENTENCES = 32
MAX_PLURALS = 3


def with_whole_sentences(message: Pieces) -> Pieces:
    """Makes "{n, plural, one {A B} other {A C}}" of "A {n, plural, one {B} other {C}}".

    A fragment cannot be translated alone, as gender, case and word order reach across it.
    """
    # A "#" that counts from an offset has no spelling under another choice.
    can_move = not any(tag.code == "#" and not tag.payload for tag in tags_of(message))
    whole = can_move and _count(message) <= MAX_SENTENCES
    result: list[Piece] = []
    for index, piece in enumerate(message):
        if choice := _choice(piece):
            around = (message[:index], message[index + 1 :]) if whole else ((), ())
            before, after = (list(map(_with_named_number, side)) for side in around)
            branches = {
                key: with_whole_sentences(joined(*before, *branch, *after))
                for key, branch in choice.branches.items()
            }
            piece = replace(choice, branches=branches).tag()
            if whole:
                return (piece,)
        result.append(piece)
    return tuple(result)


def with_categories(
    message: Pieces, lang: str, for_flutter: bool = False, levels: int = MAX_PLURALS
) -> Pieces:
    """Each plural form that the language has and the message lacks starts as a copy of "other"."""
    result = []
    for piece in message:
        if levels and (choice := _choice(piece)):
            counting = choice.kind != "select"
            branches = {
                key: with_categories(branch, lang, for_flutter, levels - counting)
                for key, branch in choice.branches.items()
            }
            choice = replace(choice, branches=branches)
            choice = _completed(choice, lang) if counting else choice
            piece = (_without_twins(choice, lang) if counting and for_flutter else choice).tag()
        result.append(piece)
    return tuple(result)


def with_branches(document: Document, lang: str | None) -> Document:
    """For PO and XLIFF, which hold messages as text. One with a choice becomes its sentences."""
    messages = [_whole_message(segment.pieces, lang) for segment in document.segments]
    parts = [
        list(dict.fromkeys(sentences(message))) if message else [segment.pieces]
        for segment, message in zip(document.segments, messages, strict=True)
    ]

    def edits(translations: Translations) -> Iterable[Edit]:
        queue, whole = iter(translations), []
        for segment, message, own in zip(document.segments, messages, parts, strict=True):
            new = {part: next(queue) for part in own}
            if not message:
                whole.append(new[segment.pieces])
            elif all(each in (part, None) for part, each in new.items()):
                whole.append(segment.pieces)
            else:
                whole.append((_respelled(message, _has_quoting(segment.pieces), new),))
        return document.edits(whole)

    pairs = zip(document.segments, parts, strict=True)
    segments = [replace(segment, pieces=part) for segment, own in pairs for part in own]
    return replace(document, segments=segments, edits=edits)


def _whole_message(pieces: Pieces, lang: str | None) -> Pieces | None:
    """None if it has tags of the file's own, which may not be repeated in each branch."""
    if not tags_of(pieces) and _CHOICE.search(text := text_of(pieces)):
        with suppress(ValueError):  # Nothing says that it is ICU's.
            message = with_whole_sentences(parse(text, _has_quoting(pieces)))
            return with_categories(message, lang) if lang else message
    return None


def _has_quoting(pieces: Pieces) -> bool:
    return "{VAR_" not in text_of(pieces)  # Angular's messages have none.


def _respelled(message: Pieces, quoting: bool, new: dict[Pieces, Pieces | None]) -> str:
    return spelled(message, quoting, lambda part: new.get(part) or part)


def sentences(message: Pieces) -> Iterator[Pieces]:
    """The message and each of its branches, but for those that are empty or only a choice."""
    if len(message) > 1 or (message and not _choice(message[0])):
        yield message
    for choice in filter(None, map(_choice, message)):
        for branch in choice.branches.values():
            yield from sentences(branch)


def _completed(choice: Choice, lang: str) -> Choice:
    needed = categories(lang, choice.kind == "selectordinal")
    old = dict(choice.branches)
    other = old.pop("other")
    # "One file" is no text for the Russian "one", which 21 selects as well.
    if "one" in old and needed.get("one") is False and not choice.offset:
        only_one = _shows(other, choice.name) and not _shows(old["one"], choice.name)
        old = {"=1": old.pop("one"), **old} if only_one else old
    added = {category: other for category in needed if category not in old}
    return replace(choice, branches={**old, **added, "other": other})


def _without_twins(choice: Choice, lang: str) -> Choice:
    """To Flutter "=1" is another name for "one", and of two branches the later wins."""
    branches = dict(choice.branches)
    for exact, category in (("=0", "zero"), ("=1", "one"), ("=2", "two")):
        if exact in branches and category in branches:
            has_more = any(f"={n}" not in choice.branches for n in numbers_of(lang, category))
            del branches[exact if has_more else category]
    return replace(choice, branches=branches)


def _shows(message: Pieces, name: str) -> bool:
    codes = (tag.code for part in sentences(message) for tag in tags_of(part))
    return any(code.strip("{}").split(",")[0].strip() in ("#", name) for code in codes)


def _count(message: Pieces) -> int:
    """How many whole sentences it makes. It stops counting at some point past the limit."""
    choices = [*filter(None, map(_choice, message))][:MAX_SENTENCES]
    return math.prod(max(2, sum(map(_count, choice.branches.values()))) for choice in choices)


def _choice(piece: Piece) -> Choice | None:
    return piece.payload if isinstance(piece, Tag) and isinstance(piece.payload, Choice) else None


def _with_named_number(piece: Piece) -> Piece:
    return Tag("word", piece.payload) if isinstance(piece, Tag) and piece.code == "#" else piece
