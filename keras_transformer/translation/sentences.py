"""Cutting text into sentences, and joining their translations as the target language would."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from keras_transformer.corpus.sentences import ODD_SPACE, segmenter_code, sentence_ends
from keras_transformer.languages import is_chinese
from keras_transformer.translation.spans import BREAK, CLOSE, OPEN, POINT, WORD
from keras_transformer.translation.words import words_of

_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_LIKE_SPACE = re.compile(rf"{ODD_SPACE}|[{OPEN}{CLOSE}{POINT}]")  # To sentencex, tags are too.
# Han, kana and their punctuation: the scripts that put no space between sentences.
_UNSPACED = re.compile(r"[\u3001-\u30ff\u3400-\u9fff\uff01-\uff60]")
# What closes each mark. German closes with the “ that English opens with.
_CLOSERS = {'"': '"', "“": "”", "„": "“”", "«": "»", "「": "」", "『": "』", "‘": "’"}
_CLOSERS |= {"(": ")", "[": "]", "（": "）", "【": "】", "《": "》", OPEN: CLOSE}
_QUOTE = re.compile("[{}]".format(re.escape("'" + "".join([*_CLOSERS, *_CLOSERS.values()]))))
_NOT_APOSTROPHE = re.compile(rf"(?!(?<=[a-zA-Z])['’][a-z]){_QUOTE.pattern}")
_NAME = "\u01a9"  # To sentencex a span is a rare capital. In "{0}.{1}" it starts no sentence.
_STOPS = ".!?…,。！？，\"'”’"
_ENDING = rf"[{CLOSE}{POINT}”»」』’)\]）】》.,;:!?。，；：！？]*"

Range = tuple[int, int]


@dataclass(frozen=True)
class Outline:
    """A text as its sentences and the gaps around them. There is one more gap than sentences.

    A gap holds spaces, and the quotes, brackets and tags that are around several sentences.
    """

    sentences: list[str]
    gaps: list[str]

    def join(self, translations: Sequence[str], lang: str | None) -> str:
        """Line breaks, tabs and indents stay. Mere spaces follow the habit of `lang`."""
        parts = [self.gaps[0]]
        for number, translation in enumerate(translations, start=1):
            gap = self.gaps[number]
            if number < len(translations) and not re.search(rf"[^\S \u3000]|{BREAK}", gap):
                seam = translation[-1:] + translations[number][:1]
                if is_chinese(lang) or _UNSPACED.search(seam):
                    gap = re.sub("[ \u3000]", "", gap)
                elif " " not in (gap := gap.replace("\u3000", "")):
                    was_unspaced = not gap or not self.sentences[number - 1][-1].isascii()
                    gap = re.sub(f"^{_ENDING}", r"\g<0> ", gap) if was_unspaced else gap
            parts += [translation, gap]
        return "".join(parts)


def split_sentences(text: str, lang: str | None, only_lines: bool = False) -> Outline:
    """A line break always ends a sentence: lists and headings have no full stop."""
    code = segmenter_code(lang)
    plain = _LIKE_SPACE.sub(" ", text).replace(WORD, _NAME)
    sentences, gaps, done = [], [], 0
    for line in _LINE.finditer(plain):
        ends = [] if only_lines else sorted(_ends(line[0], code))
        ends = [end for end in ends if not _is_abbreviation(line[0], end, lang)]
        for start, end in _ranges(text[line.start() : line.end()], line[0], ends):
            gaps.append(text[done : line.start() + start])
            done = line.start() + end
            sentences.append(text[line.start() + start : done])
    return Outline(sentences, [*gaps, text[done:]])


def _ends(line: str, code: str) -> set[int]:
    ends = set(sentence_ends(line, code))
    if (bare := _NOT_APOSTROPHE.sub(" ", line)) != line:
        ends.update(_inner_ends(line, sentence_ends(bare, code)))
    return {end for end in ends if not (line[end - 1].isascii() and line[end : end + 1] == _NAME)}


def _is_abbreviation(line: str, end: int, lang: str | None) -> bool:
    """As in "Sept. 5". Before a capital it may well end a sentence too, as in "I said no."."""
    word = re.search(r"(?<![\w.])([^\W\d][\w.]{0,6})\.$", line[max(end - 10, 0) : end])
    following = line[end : end + 9].lstrip()[:1]
    is_known = word and word[1].lower() in words_of(lang or "en").get("abbreviations", "").split()
    return bool(is_known and following and not following.isupper())


def _inner_ends(line: str, cuts: Iterator[int]) -> Iterator[int]:
    """sentencex never cuts inside quotes or brackets, so it has also read the line without them.

    Where they hold no whole sentences but a title or an aside, only a sure end counts.
    """
    asides = [(a, b) for a, b in _pairs(line) if line[a] == "《" or line[b - 1] not in _STOPS]
    opens, closes = (sorted(pair[side] for pair in asides) for side in (0, 1))
    for end in cuts:
        in_aside = bisect.bisect_left(opens, end) > bisect.bisect_left(closes, end)
        following = line[end : end + 9].lstrip()[:1]
        goes_on = line[end - 1].isascii() and (following.islower() or following.isdigit())
        if goes_on or _QUOTE.match(line, end) or re.match(r"\d\.", line[end - 2 : end]):
            continue
        if not in_aside or re.search(r"(?:。|[a-z]{4}\.)$", line[max(end - 5, 0) : end]):
            yield end


def _ranges(line: str, plain: str, ends: list[int]) -> Iterator[Range]:
    """A pair of quotes around several sentences is left out of them all, or a model would close it.

    A pair of tags around a part of one sentence is in it, even at its edge.
    """
    cuts = {0, len(line), *ends}
    tags = []
    for opens, closes in _pairs(line):
        if line[opens] == OPEN:
            tags.append((opens, closes))
        elif bisect.bisect(ends, opens + 1) < bisect.bisect_left(ends, closes):
            cuts |= {opens, opens + 1, closes, closes + 1}
    partners = dict(tags) | {closes: opens for opens, closes in tags}
    ranges = [_stripped(plain, *each) for each in itertools.pairwise(sorted(cuts))]
    ranges = [(start, end) for start, end in ranges if re.search(r"\w", plain[start:end])]
    limits = [0, *itertools.chain(*ranges), len(line)]
    for number, (start, end) in enumerate(ranges):
        own = [partners[n] for n in range(start, end) if n in partners] if partners else []
        own = [n for n in own if limits[2 * number] <= n < limits[2 * number + 3]]
        yield min([start, *own]), max([end, *(n + 1 for n in own)])


def _pairs(line: str) -> Iterator[Range]:
    quotes: list[int] = []
    tags: list[int] = []
    for found in _QUOTE.finditer(line):
        mark, place = found[0], found.start()
        opens = tags if mark in (OPEN, CLOSE) else quotes
        is_apostrophe = mark == "’" and line[place + 1 : place + 2].isalpha()
        if opens and mark in _CLOSERS[line[opens[-1]]] and not is_apostrophe:
            yield opens.pop(), place
        elif mark in _CLOSERS and not (mark == '"' and _closes(line, place)):
            opens.append(place)


def _closes(line: str, place: int) -> bool:
    """Whether a straight quote looks like the end of one that began on an earlier line."""
    return place > 0 and line[place - 1] != " " and line[place + 1 : place + 2] in ("", " ")


def _stripped(text: str, start: int, end: int) -> Range:
    part = text[start:end]
    return start + len(part) - len(part.lstrip()), start + len(part.rstrip())
