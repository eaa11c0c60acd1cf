"""Finding the sentences of an English text in its Chinese version, by length and by dictionary."""

import math
import re
from collections.abc import Iterator, Sequence

from keras_transformer.corpus.chinese_sets.cedict import meanings, stems
from keras_transformer.corpus.paragraphs import sentences
from keras_transformer.formats.pairs import Pair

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
