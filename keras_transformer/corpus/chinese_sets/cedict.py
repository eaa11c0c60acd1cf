"""CC-CEDICT, as pairs of words and as the English that a Chinese text may mean."""

import re
from collections.abc import Iterator
from functools import cache

from keras_transformer.corpus.chinese_sets import sources
from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import to_simplified

_ENTRY = re.compile(r"(?m)^[^#\s]\S* (\S+) \[(.*?)\] /(.*)/")
_ASIDE = re.compile(r"\s*(\([^()]*\)|\[.*?\])")
_NO_MEANING = re.compile(r"CL:|variant of|^see |^surname |^used in|abbr\.|\bpr\.|[\u2e80-\u9fff]")
_COMMON = re.compile(
    "the|and|for|that|with|from|this|was|were|are|has|have|had|not|but|its|his|her|their|one|who"
    "|which|sth|also|you|they|into|been"
)


def entries() -> Iterator[tuple[str, str, str]]:
    """The word in Simplified characters, its pinyin, and its senses."""
    text = File(sources.CEDICT.fetch()).read().decode()
    return ((found[1], found[2], found[3]) for found in _ENTRY.finditer(text))


def words() -> Iterator[Pair]:
    """Each word with its first sense. A name goes without what is said about it."""
    for word, pinyin, senses in entries():
        plain = (_ASIDE.sub("", sense).strip() for sense in re.split("[/;]", senses))
        sense = next((each for each in plain if each and not _NO_MEANING.search(each)), "")
        if pinyin[0].isupper():
            sense = re.split(r",| (?:in|at|near|on) ", sense)[0]
        sense = re.sub(r"\bsb\b", "someone", re.sub(r"\bsth\b", "something", sense))
        if 1 < len(word) <= 12 and 0 < len(sense.split()) <= 6:
            yield sense.removeprefix("to "), word


def stems(text: str) -> set[str]:
    found = re.findall(r"[a-z]{3,}|\d+", text.lower())
    return {word[:5] for word in found if not _COMMON.fullmatch(word)}


def meanings(chinese: str) -> set[str]:
    """The stems of every sense of every word that the text may hold."""
    known, text = _stems_of_words(), to_simplified(chinese)
    pieces = (text[start : start + size] for size in range(1, 5) for start in range(len(text)))
    return stems(text).union(*(known.get(piece, ()) for piece in pieces))


@cache
def _stems_of_words() -> dict[str, set[str]]:
    known: dict[str, set[str]] = {}
    for word, _, senses in entries():
        known.setdefault(word, set()).update(stems(_ASIDE.sub("", senses)))
    return known
