"""CC-CEDICT, and finding an English text's sentences in its Chinese version with its help."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache

from keras_transformer.corpus.datasets import chinese_sources
from keras_transformer.corpus.sentences import sentences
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
    text = File(chinese_sources.CEDICT.fetch()).read().decode()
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


Move = tuple[int, int]  # So many English segments go with so many Chinese ones.

LETTERS_IN_CHARACTER = 3.3
BAND = 25  # How many segments the two texts may drift apart.
LEAST_COVER = 0.3  # The share of the English words that the dictionary must find in the Chinese.
_MERGES = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1))


def aligned_sentences(english: Sequence[str], chinese: Sequence[str]) -> Iterator[Pair]:
    """From two lists of paragraphs. A text that was rewritten after its translation gives none."""
    paragraphs = align(english, chinese, [(1, 1)])
    for one, other in paragraphs if len(paragraphs) >= 0.4 * len(english) else ():
        clauses = re.findall(r"[^。！？]+[。！？]*[”’」』）]*", other)
        yield from align(sentences(one, "en"), clauses, _MERGES)


def align(english: Sequence[str], chinese: Sequence[str], moves: Sequence[Move]) -> list[Pair]:
    """The best path through both, in order, by dynamic programming. Any segment may be skipped."""
    said, meant = list(map(stems, english)), list(map(meanings, chinese))

    def judge(rows: slice, columns: slice) -> tuple[float, bool]:
        """What pairing these adds to a path, and whether they are fit to keep."""
        words = set().union(*said[rows])
        cover = sum(any(word in each for each in meant[columns]) for word in words)
        share = cover / (len(words) + 1)
        expected = LETTERS_IN_CHARACTER * sum(map(len, chinese[columns]))
        off = abs(math.log((sum(map(len, english[rows])) + 10) / (expected + 10)))
        count = len(said[rows]) + len(meant[columns])
        gain = (share - 0.5 * max(off - 0.15, 0) - 0.1) * count / 2 - 0.12 * (count - 2)
        return gain, share >= LEAST_COVER and off <= 0.6

    best: dict[Move, tuple[float, Move, bool]] = {(0, 0): (0.0, (0, 0), False)}
    for row in range(len(english) + 1):
        middle = row * len(chinese) // max(len(english), 1)
        for column in range(max(middle - BAND, 0), min(middle + BAND, len(chinese)) + 1):
            for down, across in ((1, 0), (0, 1), *moves) if (row, column) in best else ():
                end = row + down, column + across
                if end[0] <= len(english) and end[1] <= len(chinese):
                    spans = slice(row, end[0]), slice(column, end[1])
                    gain, is_fit = judge(*spans) if down and across else (0, False)
                    if end not in best or best[row, column][0] + gain > best[end][0]:
                        best[end] = best[row, column][0] + gain, (row, column), is_fit
    pairs, end = [], (len(english), len(chinese))
    while end in best and end != (0, 0):
        _, start, is_fit = best[end]
        if is_fit:
            pairs.append(
                (" ".join(english[start[0] : end[0]]), "".join(chinese[start[1] : end[1]]))
            )
        end = start
    return pairs[::-1]
