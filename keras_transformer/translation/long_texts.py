"""Summarising, and answering questions, for a text of any length, in windows that overlap."""

import bisect
import itertools
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import ask, split_question
from keras_transformer.translation.coroutines import Coroutine, together
from keras_transformer.translation.sentences import split_sentences

Span = tuple[int, int]  # Where a part of a text starts and ends.

OVERLAP = 0.25  # Of a window.
_MARGIN = 6  # Tokens: the end mark, and what a cut changes.
_LEAST_ROOM = 16
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]?(?=\s)|[。！？][”’）]?|(?<=\S)(?=[^\S\n]*\n)")


@dataclass(frozen=True)
class Window:
    max_tokens: int
    count_tokens: Callable[[Sequence[str]], list[int]]
    prefix: str = ""

    def spans(self, text: str, beside: str = "", share: float = 1.0) -> list[Span]:
        """Parts of the text, cut between sentences, that each fit with `beside` before them.

        If it needs several, each fills this `share` of the room.
        """
        whole, fixed = self.count_tokens([self.prefix + beside + text, self.prefix + beside])
        if whole < self.max_tokens:
            return [(0, len(text))]
        if (room := self.max_tokens - fixed - _MARGIN) < _LEAST_ROOM:
            raise InputError(
                f"The model reads {self.max_tokens} tokens at once, and the question or prefix "
                f"takes {fixed}, which leaves no room for the text. Shorten it."
            )
        room = int(share * room)
        cuts, sizes = self._parts(text, most=int(OVERLAP * room))
        before = [0, *itertools.accumulate(sizes)]  # The tokens before each cut.
        spans, first = [], 0
        while (last := max(bisect.bisect(before, before[first] + room) - 1, first + 1)) < len(
            sizes
        ):
            spans.append((cuts[first], cuts[last]))
            first = max(bisect.bisect_left(before, before[last] - OVERLAP * room), first + 1)
        # The last window is full too: of a few words, a model would make up a summary.
        return [
            *spans,
            (cuts[min(bisect.bisect_left(before, before[-1] - room), first)], len(text)),
        ]

    def _parts(self, text: str, most: int) -> tuple[list[int], list[int]]:
        """Where to cut so that no part has over `most` tokens, and the tokens of each part."""
        cuts = {0, len(text), *(found.end() for found in _SENTENCE_END.finditer(text))}
        sizes: dict[int, int] = {}
        waiting = list(itertools.pairwise(sorted(cuts)))
        while waiting:
            counts = self.count_tokens([text[start:end] for start, end in waiting])
            halves = []
            for (start, end), count in zip(waiting, counts, strict=True):
                sizes[start] = count
                if count > most and end - start > 1:
                    middle = (start + end) // 2
                    space = text.rfind(" ", (start + middle) // 2 + 1, middle + 1)
                    middle = space if space > 0 else middle
                    halves += [(start, middle), (middle, end)]
            waiting = halves
        starts = sorted(sizes)
        return [*starts, len(text)], [sizes[start] for start in starts]


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[\u2e80-\U0003ffff]|[^\W\u2e80-\U0003ffff]+", text.casefold()))


_ARTICLE = 4  # Windows, at most.


class Summary(NamedTuple):
    text: str
    truncated: bool  # It did not end within the model's limit.
    windows: int  # In which the text was read.


def summarizing(texts: Sequence[str], window: Window) -> Coroutine[list[Summary]]:
    return together([_summarize(text, window) for text in texts])


def _summarize(text: str, window: Window) -> Coroutine[Summary]:
    parts = _in_windows(text, window)
    if len(parts) > _ARTICLE:
        return (yield from _condense(text, window))
    # An article says most in its opening, and a model that is shown more loses sight of that.
    first, *later = outputs = yield parts
    summary, said = first.text, words_of(first.text)
    likeliest_first = sorted(later, key=lambda output: -output.score)
    for sentence in (
        x for each in likeliest_first for x in split_sentences(each.text, None).sentences
    ):
        if 2 * len(words_of(sentence) - said) > len(words_of(sentence)):
            summary = f"{summary} {sentence}".lstrip()
            break
    return Summary(summary, any(output.truncated for output in outputs), len(parts))


def _condense(text: str, window: Window) -> Coroutine[Summary]:
    """The opening stays whole. The rest is summarised until it fits in one window after that."""
    (_, end), (start, _), *_ = window.spans(text, share=0.5)
    opening, parts = text[:end].strip(), _in_windows(text[start:], window)
    read = 1 + len(parts)
    while True:
        outputs = yield parts
        rest = " ".join(dict.fromkeys(output.text for output in outputs))
        if len(window.spans(both := f"{opening} {rest}")) == 1:
            [output] = yield [both]
            return Summary(output.text, output.truncated, read)
        if len(parts := _in_windows(rest, window)) >= len(outputs):  # They do not shrink.
            [first] = yield [opening]
            return Summary(f"{first.text} {rest}", any(x.truncated for x in outputs), read)


def summary_to_learn(text: str, summary: str, window: Window) -> str:
    """Training reads one window of an example. A text says most in its first."""
    return _in_windows(text, window)[0]


def _in_windows(text: str, window: Window) -> list[str]:
    return [text[start:end].strip() for start, end in window.spans(text)]


@dataclass(frozen=True)
class Answer:
    """If the text holds the answer, that is `text[start:end]`. If not, both are None."""

    text: str
    start: int | None
    end: int | None
    score: float
    truncated: bool
    windows: int  # In which the text was read.

    def __str__(self) -> str:
        return self.text


def answering(asked: Sequence[tuple[str, str]], window: Window) -> Coroutine[list[Answer]]:
    """Put each question to every window of its text, and take the best answer."""
    if not all(question.strip() and text.strip() for question, text in asked):
        raise InputError("The question or the text is blank. Give both.")
    return together([_answer(question, text, window) for question, text in asked])


def _answer(question: str, text: str, window: Window) -> Coroutine[Answer]:
    spans = window.spans(text, beside=ask(question, "") + " ")
    outputs = yield [ask(question, text[start:end]) for start, end in spans]
    answers = []
    for span, (written, score, truncated) in zip(spans, outputs, strict=True):
        start, end = locate(written, text, span, question) or (None, None)
        spelled = written if start is None else text[start:end]
        answers.append(Answer(spelled, start, end, score, truncated, len(spans)))
    return max(answers, key=lambda answer: (answer.start is not None, answer.score))


def locate(answer: str, text: str, within: Span, question: str = "") -> Span | None:
    """Where the text has the answer, whatever its case and spacing.

    Of several places, it is the one with most of the question's words around it.
    """
    if not (wanted := "".join(map(_plain, answer))):
        return None
    # A model leaves out the characters that its vocabulary lacks: Piłsudski becomes Pisudski.
    rare = {each for each in text[slice(*within)] if not each.isascii() or each in "{}<^~\\"}
    whole = _places(wanted, text, within, set()) or _places(wanted, text, within, rare - {*answer})
    asked = words_of(question)

    def shared(place: Span) -> int:
        return len(asked & words_of(text[max(place[0] - 100, 0) : place[1] + 100]))

    return max(whole, key=shared, default=None)


def _places(wanted: str, text: str, within: Span, skipped: set[str]) -> list[Span]:
    letters = [(x, n) for n in range(*within) if text[n] not in skipped for x in _plain(text[n])]
    plain = "".join(letter for letter, _ in letters)
    places = []
    for found in re.finditer(f"(?=({re.escape(wanted)}))", plain):
        start, end = letters[found.start(1)][1], letters[found.end(1) - 1][1] + 1
        while _inside_word(text, start) and text[start - 1] in skipped:
            start -= 1
        while _inside_word(text, end) and text[end] in skipped:
            end += 1
        if not _inside_word(text, start) and not _inside_word(text, end):
            places.append((start, end))
    return places


def answer_to_learn(source: str, answer: str, window: Window) -> str:
    """Training reads one window of an example: the first that holds the answer."""
    question, text = split_question(source)
    spans = window.spans(text, beside=ask(question, "") + " ")
    holding = (span for span in spans if len(spans) > 1 and locate(answer, text, span))
    start, end = next(holding, spans[0])
    return ask(question, text[start:end])


def _plain(character: str) -> str:
    return "".join(unicodedata.normalize("NFKD", character).casefold().split())


def _inside_word(text: str, place: int) -> bool:
    """Chinese and Japanese do not mark their words, so there any place will do."""
    return place > 0 and bool(
        re.fullmatch(r"[^\W_\u2e80-\U0003ffff]{2}", text[place - 1 : place + 1])
    )
