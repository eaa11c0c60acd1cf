"""Access keys: the letter that "E&xit" or "Save _As" marks, which chooses it from the keyboard.

A model reads the label without the mark. Its translation gets one as its script has it:
"Be&enden", or "退出(&X)" where the words are not typed with single keys.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from keras_transformer.formats.segments import Pieces
from keras_transformer.translation.patterns import with_protected
from keras_transformer.translation.spans import as_source, dealt, flat, items_of, spans_of

_LONGEST = 80  # Characters. What is longer is no label.
_IN_BRACKETS = re.compile(r" ?[(（]([&_])([A-Za-z0-9])[)）]")
# Not "R&D", "&amp;", "a=1&b=2", "_stress_" or "file_name.txt".
_IN_WORD = regex.compile(
    r"""(?<![^\s("'/-]) (?P<head>\p{L}\p{Ll}*+|) (?P<mark>[&_])
    (?P<tail>\p{Ll}++|(?<!\w.)[\p{L}\d]++) (?![\w;=(&]|\.\w)""",
    regex.VERBOSE,
)
_EAST_ASIAN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_ENDING = re.compile(r"(?:\.\.\.|…+|[:：.。?？!！])?\s*\Z")


class Label(NamedTuple):
    pieces: Pieces  # Without the mark.
    source: Pieces
    mark: str = ""
    key: str = ""

    def marked(self, translation: Pieces) -> Pieces:
        if not self.mark or translation == self.pieces:
            return self.source if self.mark else translation
        items = with_protected(items_of(translation))  # No mark may go inside a placeholder.
        text = flat(items).replace(self.mark, 2 * self.mark)
        letters = (rf"(?i)\b{self.key}", f"(?i){self.key}", r"[^\W_]")
        found = next(filter(None, (re.search(each, text) for each in letters)), None)
        if found and not _EAST_ASIAN.search(text):
            at, new = found.start(), self.mark
        else:
            at, new = len(_ENDING.split(text)[0]), f"({self.mark}{self.key.upper()})"
        return as_source(dealt(text[:at] + new + text[at:], iter(spans_of(items))))


def labels(messages: Sequence[Pieces], whole_file: Sequence[Pieces]) -> Iterator[Label]:
    """Only the rest of the file tells "hi_dden" from "user_name"."""
    texts = [flat(items_of(pieces)) for pieces in whole_file] if messages else []
    has_underscores = any(x and x["mark"] == "_" and _is_sure(x) for x in map(_marked_word, texts))
    words = set(re.findall(r"[^\W_]+", " ".join(texts).lower())) if has_underscores else set()
    for pieces in messages:
        word = _marked_word(text := flat(items_of(pieces)))
        if len(text) <= _LONGEST and (brackets := _IN_BRACKETS.search(text)):
            (start, end), (mark, key) = brackets.span(), brackets.groups()
        elif word and (
            _is_sure(word)
            or (has_underscores and (not word["head"] or word["head"] + word["tail"] in words))
        ):
            (start, end), mark, key = word.span("mark"), word["mark"], word["tail"][0]
        else:
            yield Label(pieces, pieces)
            continue
        text = (text[:start] + text[end:]).replace(2 * mark, mark)
        yield Label(as_source(dealt(text, iter(spans_of(items_of(pieces))))), pieces, mark, key)


def _marked_word(text: str) -> regex.Match | None:
    """A label has one mark. A mark that is written twice stands for itself."""
    found = _IN_WORD.search(text) if len(text) <= _LONGEST else None
    is_alone = found and text.replace(2 * found["mark"], "").count(found["mark"]) == 1
    return found if is_alone else None


def _is_sure(word: regex.Match) -> bool:
    """Names in code have underscores too, but seldom a capital."""
    return word["mark"] == "&" or (word["head"] + word["tail"]).istitle()
