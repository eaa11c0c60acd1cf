"""A model that is lost says the same thing over and over."""

import re

_HAN = "\u2e80-\u9fff"
_WORD = re.compile(rf"[{_HAN}](?<=\w)|[^\W{_HAN}]+")
_WORD_OR_DIGIT = re.compile(rf"[{_HAN}](?<=\w)|\d|[^\W\d{_HAN}]+")
_PHRASE_AGAIN = re.compile(r"(.)\1{3,}|(..{1,23}?)\2{2,}", re.DOTALL)  # Here a word is a character.
_PHRASE_TWICE = re.compile(r"(.)\1+|(..{1,23}?)\2+", re.DOTALL)
_LETTERS_AGAIN = re.compile(r"([^\W\d]{1,8}?)\1{4,}|([^\s\d]{1,4}? ?)\2{11,}")
_READ = 10_000  # Characters: more than a model reads. A search of a megabyte stops every thread.


def without_loops(translation: str, source: str) -> str:
    """Each loop is cut to one round, unless the source repeats itself about as often."""
    if not _loops(translation):
        return translation
    source = source[:_READ]
    allowed = 1 + max(
        (rounds for *_, rounds in _loops(source, _WORD_OR_DIGIT, _PHRASE_TWICE)), default=0
    )
    while loop := next((x for x in _loops(translation) if x[2] > allowed), None):
        translation = translation[: loop[0]] + translation[loop[1] :]
    return translation


def _loops(
    text: str, word: re.Pattern[str] = _WORD, again: re.Pattern[str] = _PHRASE_AGAIN
) -> list[tuple[int, int, int]]:
    """For each: where its first round ends, where its last ends, and how many it has."""
    words = list(word.finditer(text))
    known: dict[str, str] = {}
    letters = "".join(known.setdefault(x[0].lower(), chr(len(known))) for x in words)
    loops = []
    if len(words) > len(known):
        for found in again.finditer(letters):
            size = len(found[1] or found[2])
            first, last = words[found.start() + size - 1], words[found.end() - 1]
            loops.append((first.end(), last.end(), len(found[0]) // size))
    for found in _LETTERS_AGAIN.finditer(text):
        size = len(found[1] or found[2])
        loops.append((found.start() + size, found.end(), len(found[0]) // size))
    return loops
