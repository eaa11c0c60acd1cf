"""Summarising a text of any length."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from keras_transformer.translation.windows import Window, Work


class Summary(NamedTuple):
    text: str
    truncated: bool  # It did not end within the model's limit.
    windows: int  # In which the text was read.


def summarizing(texts: Sequence[str], window: Window) -> Work[list[Summary]]:
    """Summarise each window of a text, then those summaries together, until one is left."""
    parts = {number: _in_windows(text, window) for number, text in enumerate(texts)}
    counts = [len(each) for each in parts.values()]
    summaries = {}
    while parts:
        outputs = iter((yield [part for each in parts.values() for part in each]))
        later = {}
        for number, each in parts.items():
            own = list(itertools.islice(outputs, len(each)))
            joined = " ".join(dict.fromkeys(output.text for output in own))
            again = _in_windows(joined, window) if len(each) > 1 else each
            if len(again) < len(each):
                later[number] = again
            else:  # It is one summary, or this model's are too long to be merged.
                summaries[number] = Summary(joined, any(x.truncated for x in own), counts[number])
        parts = later
    return [summaries[number] for number in range(len(texts))]


def part_to_learn(text: str, summary: str, window: Window) -> str:
    """Training reads one window of an example. A text says most in its first."""
    return _in_windows(text, window)[0]


def _in_windows(text: str, window: Window) -> list[str]:
    return [text[start:end].strip() for start, end in window.spans(text)]
