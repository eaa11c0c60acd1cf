"""Answering a question about a text of any length, and finding the answer in it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import ask, split_question
from keras_transformer.translation.windows import Span, Window, words_of
from keras_transformer.translation.work import Work, together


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


def answering(asked: Sequence[tuple[str, str]], window: Window) -> Work[list[Answer]]:
    """Put each question to every window of its text, and take the best answer."""
    if not all(question.strip() and text.strip() for question, text in asked):
        raise InputError("The question or the text is blank. Give both.")
    return together([_answer(question, text, window) for question, text in asked])


def _answer(question: str, text: str, window: Window) -> Work[Answer]:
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


def part_to_learn(source: str, answer: str, window: Window) -> str:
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
