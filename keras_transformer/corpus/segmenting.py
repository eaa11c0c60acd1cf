"""Where sentences end, according to sentencex."""

import re
from collections.abc import Iterator

import sentencex

from keras_transformer.languages import is_chinese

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
