"""Reshaping the choices of an ICU message, so that each branch can be translated on its own."""

import math
from collections.abc import Iterator
from dataclasses import replace

from keras_transformer.documents.editing import tags_of
from keras_transformer.documents.icu import Choice
from keras_transformer.documents.plurals import categories
from keras_transformer.documents.segments import Piece, Pieces, Tag, joined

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


def with_categories(message: Pieces, lang: str, levels: int = MAX_PLURALS) -> Pieces:
    """Each plural form that the language has and the message lacks starts as a copy of "other"."""
    result = []
    for piece in message:
        if levels and (choice := _choice(piece)):
            counting = choice.kind != "select"
            branches = {
                key: with_categories(branch, lang, levels - counting)
                for key, branch in choice.branches.items()
            }
            choice = replace(choice, branches=branches)
            piece = (_completed(choice, lang) if counting else choice).tag()
        result.append(piece)
    return tuple(result)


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
