"""Cutting text into sentences, and joining their translations as the target language would."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import sentencex

from keras_transformer.corpus import is_chinese

_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_WIDE_SPACE = re.compile(r"[^\S\x00-\x85\u2028\u2029]")
# Han, kana and their punctuation: the scripts that put no space between sentences.
_UNSPACED = re.compile(r"[\u3001-\u30ff\u3400-\u9fff\uff01-\uff60]")


@dataclass(frozen=True)
class Outline:
    """A text as its sentences and the gaps around them. There is one more gap than sentences."""

    sentences: list[str]
    gaps: list[str]

    def join(self, translations: Sequence[str], lang: str | None) -> str:
        """Line breaks, tabs and indents stay. Mere spaces follow the habit of `lang`."""
        parts = [self.gaps[0]]
        for number, translation in enumerate(translations, start=1):
            gap = self.gaps[number]
            if number < len(translations) and not gap.strip(" \u3000"):
                seam = translation[-1:] + translations[number][:1]
                unspaced = is_chinese(lang) or _UNSPACED.search(seam)
                gap = "" if unspaced else gap.replace("\u3000", "") or " "
            parts += [translation, gap]
        return "".join(parts)


def split_sentences(text: str, lang: str | None) -> Outline:
    """A line break always ends a sentence: lists and headings have no full stop."""
    code = "zh" if is_chinese(lang) else re.split(r"[-_]", lang or "en")[0].lower()
    sentences, gaps, done = [], [], 0
    plain = _WIDE_SPACE.sub(" ", text)  # sentencex crashes on a no-break space after an initial.
    for line in _LINE.finditer(plain):
        for piece in sentencex.segment(code, line[0]):
            if sentence := piece.strip():
                start = plain.index(sentence, done)
                gaps.append(text[done:start])
                done = start + len(sentence)
                sentences.append(text[start:done])
    return Outline(sentences, [*gaps, text[done:]])
