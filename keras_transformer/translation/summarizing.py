"""Summarising a text of any length."""

from collections.abc import Sequence
from typing import NamedTuple

from keras_transformer.translation.windows import Window
from keras_transformer.translation.work import Work, together

_ARTICLE = 4  # Windows. In a longer text, the opening counts for less.


class Summary(NamedTuple):
    text: str
    truncated: bool  # It did not end within the model's limit.
    windows: int  # In which the text was read.


def summarizing(texts: Sequence[str], window: Window) -> Work[list[Summary]]:
    return together([_summarize(text, window) for text in texts])


def _summarize(text: str, window: Window) -> Work[Summary]:
    """A long text's opening says most, and stays whole. The rest is condensed to fit after it."""
    spans, read = window.spans(text), 1
    if len(spans) > 1:
        share = 0.8 if len(spans) <= _ARTICLE else 0.5  # Of the window, for the opening.
        _, (start, _), *_ = window.spans(text, share=share)
        opening, parts = text[: spans[0][1]], _in_windows(text[start:], window)
        read += len(parts)
        while True:
            outputs = yield parts
            rest = " ".join(dict.fromkeys(output.text for output in outputs))
            size = window.count_tokens([rest])[0] / window.max_tokens
            parts = _in_windows(rest, window)
            if size <= 1 - share or len(parts) >= len(outputs):  # Or they do not shrink.
                break
        end = window.spans(opening, beside=f"{rest} ")[0][1] if size <= 0.5 else 0
        if end < start:
            [first] = yield [opening.strip()]
            return Summary(f"{first.text} {rest}", any(x.truncated for x in outputs), read)
        text = f"{opening[:end].strip()} {rest}"
    [output] = yield [text.strip()]
    return Summary(output.text, output.truncated, read)


def part_to_learn(text: str, summary: str, window: Window) -> str:
    """Training reads one window of an example. A text says most in its first."""
    return _in_windows(text, window)[0]


def _in_windows(text: str, window: Window) -> list[str]:
    return [text[start:end].strip() for start, end in window.spans(text)]
