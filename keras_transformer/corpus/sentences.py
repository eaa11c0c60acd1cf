"""Where sentences end, by sentencex, and pairs of paragraphs as pairs of sentences."""

import re
from collections.abc import Iterator
from itertools import pairwise

import sentencex

from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import Languages, is_chinese

# sentencex crashes on a no-break space after an initial.
ODD_SPACE = r"[^\S\x00-\x85\u2028\u2029]"
# It takes quadratic time on a line with many quotes, so it is given a part at a time.
_PART, _OVERLAP = 1500, 500  # Characters.


def segmenter_code(lang: str | None) -> str:
    return "zh" if is_chinese(lang) else re.split(r"[-_]", lang or "en")[0].lower()


def sentence_ends(line: str, code: str) -> Iterator[int]:
    """The line may hold no `ODD_SPACE`."""
    for start in range(0, len(line), _PART):
        done = max(start - _OVERLAP, 0)
        for piece in sentencex.segment(code, line[done : start + _PART + _OVERLAP]):
            if sentence := piece.strip():
                done = line.index(sentence, done) + len(sentence)
                if start < done <= start + _PART:
                    yield done


LONG = 200  # Bytes on either side. A shorter pair fits the model as it is.
MAX_RATIO = 1.5  # Of a sentence's share of its paragraph to its translation's share,
SLACK = 20  # give or take so many characters of the longer side.

_SPACE = re.compile(rf"{ODD_SPACE}|[\r\n]")  # Catalogues wrap their paragraphs.
# What a translation keeps as it is: numbers, code and placeholders.
_ANCHOR = re.compile(r"\d+|`+[^`\n]{1,80}`+|%\(\w+\)|\{\w+\}")
_CODE_SPAN = re.compile(r"``[^`]{1,200}``|`[^`]{1,200}`")
_CODE_BLOCK = re.compile(r"^(>>> |  +\S|\t)", re.MULTILINE)
_IN_A_NAME = re.compile(r"\.[!-~]")  # sentencex cuts asyncio.Queue in two.


def is_long(pair: Pair) -> bool:
    return any(len(side) > LONG // 4 and len(side.encode()) > LONG for side in pair)


def sentence_pairs(pair: Pair, languages: Languages) -> list[Pair] | None:
    """None unless the sides have as many sentences, of like lengths and with the same anchors."""
    if all(map(_CODE_BLOCK.search, pair)):
        return None
    sources, targets = map(sentences, pair, languages)
    if len(sources) != len(targets) or len(sources) < 2:
        return None
    longer = max(map(len, pair))
    shared = _anchors(pair[0]) & _anchors(pair[1])
    for source, target in zip(sources, targets, strict=True):
        less, more = sorted([len(source) / len(pair[0]), len(target) / len(pair[1])])
        if more > MAX_RATIO * less + SLACK / longer:
            return None
        if (_anchors(source) ^ _anchors(target)) & shared:
            return None
    return list(zip(sources, targets, strict=True))


def sentences(text: str, lang: str | None) -> list[str]:
    ends = sentence_ends(_SPACE.sub(" ", text), segmenter_code(lang))
    code = {place for span in _CODE_SPAN.finditer(text) for place in range(*span.span())[1:]}
    sound = (end for end in ends if end not in code and not _IN_A_NAME.match(text, end - 1))
    cuts = sorted({0, len(text), *sound})
    return [sentence for a, b in pairwise(cuts) if (sentence := text[a:b].strip())]


def _anchors(text: str) -> set[str]:
    return set(_ANCHOR.findall(text))
