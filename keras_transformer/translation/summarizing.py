"""Summarising a text of any length."""

from collections.abc import Sequence
from typing import NamedTuple

from keras_transformer.translation.sentences import split_sentences
from keras_transformer.translation.windows import Window, words_of
from keras_transformer.translation.work import Work, together

_ARTICLE = 4  # Windows, at most.


class Summary(NamedTuple):
    text: str
    truncated: bool  # It did not end within the model's limit.
    windows: int  # In which the text was read.


def summarizing(texts: Sequence[str], window: Window) -> Work[list[Summary]]:
    return together([_summarize(text, window) for text in texts])


def _summarize(text: str, window: Window) -> Work[Summary]:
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


def _condense(text: str, window: Window) -> Work[Summary]:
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


def part_to_learn(text: str, summary: str, window: Window) -> str:
    """Training reads one window of an example. A text says most in its first."""
    return _in_windows(text, window)[0]


def _in_windows(text: str, window: Window) -> list[str]:
    return [text[start:end].strip() for start, end in window.spans(text)]
