"""Joining lines into running text, and cutting text into lines or shares again."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

import wcwidth

from keras_transformer.formats.segments import Piece, Pieces, Tag, joined, text_of

# Han, kana and their punctuation: the scripts that put no space between words.
UNSPACED = re.compile(r"[\u3001-\u30ff\u3400-\u9fff\uff01-\uff60\U00020000-\U0003ffff]")

# Words that leave an English sentence open. Those that can end one, such as "on", are left out.
_DANGLING = re.compile(
    r"\b(?:an?|the|my|your|our|their|its|and|or|but|of|to|at|into|than|because|if|Mrs?\.|Ms\.|Dr\.)$"
)
_SPACING = re.compile(r"[ \t\n\r\v\f\x85\u2028\u2029]+")
_PAUSES = tuple(",.;:!?…，。；：！？、")


def width(text: str) -> int:
    """In columns, of which a Chinese character takes two."""
    return wcwidth.width(text, control_codes="ignore")


def on_one_line(text: str) -> str:
    return _SPACING.sub(" ", text)


def breaks_off(text: str) -> bool:
    """Whether its last word calls for another, as "the" does."""
    return bool(_DANGLING.search(text[-10:]))


def unwrapped(lines: Sequence[Pieces]) -> Pieces:
    """With a space for each line end, unless it is in Chinese or Japanese text."""
    pieces: list[Piece] = []
    last = ""
    for line in lines:
        if text := text_of(line):
            pieces += [" "] if last and not UNSPACED.search(last + text[0]) else []
            last = text[-1]
        pieces += line
    return joined(*pieces)


def words(text: str) -> list[str]:
    """Cut wherever a line may end. A space stays with the word before it.

    Unicode's rules keep "。" from starting a line. They also allow cuts inside "and/or", addresses
    and Korean words, and before a dash, which would then look like a list or a new speaker.
    """
    cuts = [
        cut
        for cut in (found.index for found in wcwidth.iter_line_breaks(text))
        if cut < len(text)
        and (text[cut - 1] == " " or UNSPACED.search(text, cut - 1, cut + 1))
        and text[cut] not in "-–—*•"
    ]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def wrapped(text: str, columns: int, first_indent: str, indent: str) -> list[str]:
    lines, used = [first_indent], width(first_indent)
    for number, word in enumerate(words(text)):
        if number and used + width(word.rstrip()) > columns:
            lines.append(indent)
            used = width(indent)
        lines[-1] += word
        used += width(word)
    return [line.rstrip() for line in lines]


def shares(pieces: Pieces, weights: Sequence[int]) -> list[Pieces]:
    """One share for each weight, and about in proportion. Each has a word, while words last."""
    parts = words(text_of(pieces))
    ends, columns = (list(accumulate(map(size, parts))) for size in (len, width))
    reach = columns[-1] / len(weights) / 3  # How far to go for a cut at a comma or a full stop.
    bonus = [reach * part.rstrip(" \"'”’)）").endswith(_PAUSES) for part in parts]
    cuts, first = [], 0
    for number, weight in enumerate(accumulate(weights[:-1]), start=1):
        ideal = columns[-1] * weight / sum(weights)
        stop = min(max(len(parts) - len(weights) + number, first + 1), len(parts) - 1)
        costs = [(abs(columns[i] - ideal) - bonus[i], i) for i in range(first, stop)]
        if costs:
            first = min(costs)[1] + 1
            cuts.append(ends[first - 1])
    found = _cut(pieces, cuts)
    return found + [()] * (len(weights) - len(found))


def stripped(pieces: Pieces) -> Pieces:
    """Without white space at the ends of its text, even if that is inside a tag."""
    result = list(pieces)
    for order, strip in ((1, str.lstrip), (-1, str.rstrip)):
        for index in range(len(result))[::order]:
            if isinstance(piece := result[index], str):
                result[index] = strip(piece)
                if result[index]:
                    break
    return joined(*result)


def _cut(pieces: Pieces, cuts: list[int]) -> list[Pieces]:
    """At these places in the text. A close stays with the words before it."""
    result: list[list[Piece]] = [[]]
    done = 0
    for piece in pieces:
        if isinstance(piece, Tag):
            if piece.kind != "close" and done in cuts[len(result) - 1 :]:
                result.append([])
            result[-1].append(piece)
            continue
        here = cuts[len(result) - 1 : bisect_left(cuts, done + len(piece))]
        first, *rest = (piece[a:b] for a, b in pairwise([0, *(c - done for c in here), None]))
        result[-1].append(first)
        result += [[text] for text in rest]
        done += len(piece)
    return [stripped(joined(*share)) for share in result]
