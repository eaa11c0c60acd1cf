"""Which word of a pair translates which, as far as counting can tell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from keras_transformer.formats.pairs import Pair
from keras_transformer.translation.patterns import syntax_in

FEWEST, MOST = 4, 40  # Pairs in which a word is looked at.
LEAST_DICE = 0.5
COMMON = 0.01  # A word in more of the pairs than this is grammar.

_UNSPACED = "\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Han.
_LETTER = rf"[^\W_{_UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}+(?:[-'’.,_]{_LETTER}+)*")
_RUN = re.compile(f"[{_UNSPACED}]+")
_CODE = re.compile(r"`+[^`\n]{1,60}`+|https?://[!-~]*[\w/]", re.ASCII)

Span = tuple[int, int]


class Link(NamedTuple):
    """Where something stands in the source and in the target."""

    spans: tuple[Span, Span]
    kind: str  # "code", "number" or "copy" if it is the same on both sides; else "word".


class Lexicon:
    """Words that mostly come together, by Dice's coefficient. One side may lack spaces."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        unspaced = [sum(bool(_RUN.search(pair[side])) for pair in pairs) for side in (0, 1)]
        self.side = int(unspaced[0] > unspaced[1])  # The one whose words are looked up.
        holders, counts = defaultdict(list), Counter[str]()
        for pair in pairs:
            counts.update(_units(pair[1 - self.side]))
            for word in dict.fromkeys(_WORD.findall(pair[self.side])):
                holders[word].append(pair[1 - self.side])
        self.translations = {}
        for word, others in holders.items():
            if FEWEST <= len(others) <= max(COMMON * len(pairs), MOST):
                together = Counter(unit for other in others[:MOST] for unit in _units(other))
                scale = 2 * len(others) / len(others[:MOST])
                dice, _, unit = max(
                    (
                        (scale * n / (len(others) + counts[u]), len(u), u)
                        for u, n in together.items()
                    ),
                    default=(0, 0, ""),
                )
                if dice >= LEAST_DICE:
                    self.translations[word] = unit

    def links(self, pair: Pair) -> list[Link]:
        """All that is once on each side, and overlaps nothing else."""
        found: list[Link] = []
        for mine, theirs, kind in self._candidates(pair[self.side]):
            one, other = (
                _only_place(mine, pair[self.side]),
                _only_place(theirs, pair[1 - self.side]),
            )
            if one and other:
                spans = (other, one) if self.side else (one, other)
                if not any(any(map(_overlap, spans, link.spans)) for link in found):
                    found.append(Link(spans, kind))
        return found

    def _candidates(self, text: str) -> Iterator[tuple[str, str, str]]:
        for code in (*_CODE.findall(text), *(syntax_in(text) if re.search("[%{<$]", text) else ())):
            yield code, code, "code"
        for word in _WORD.findall(text):
            if word[0].isdigit():
                yield word, word, "number"
            elif not word.islower() and len(word) > 1:  # "in" is German too, but not a copy.
                yield word, word, "copy"
            if word in self.translations:
                yield word, self.translations[word], "word"


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def is_letter(character: str) -> bool:
    """Whether it would run into a word beside it."""
    return bool(_WORD.match(character))


def _units(text: str) -> set[str]:
    """Words; and where there are no spaces, every run of up to five characters."""
    runs = _RUN.findall(text)
    grams = (run[at : at + n] for run in runs for n in range(1, 6) for at in range(len(run)))
    return {*_WORD.findall(text), *grams}


def _only_place(part: str, text: str) -> Span | None:
    if text.count(part) != 1:
        return None
    start = text.index(part)
    end = start + len(part)
    is_cut = (is_letter(part[0]) and is_letter(text[start - 1 : start])) or (
        is_letter(part[-1]) and is_letter(text[end : end + 1])
    )
    return None if is_cut else (start, end)


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]
