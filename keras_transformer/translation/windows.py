"""Reading a text that is longer than a model's window, in windows that overlap."""

import bisect
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from keras_transformer.errors import InputError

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
