"""A text as words to translate, and spans between them that must come through as they are."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from keras_transformer.formats.segments import Piece, Pieces, Tag, joined

# So that a pattern can search the whole text, each span is one character in it, by its kind. The
# kinds are those of a file's tags.
WORD, OPEN, CLOSE, POINT, BREAK = MARKS = "\ufffc\ufff9\ufffb\ufffa\u2029"
ANY_MARK = re.compile(f"([{MARKS}])")
_MARK_OF = {"word": WORD, "open": OPEN, "close": CLOSE, "point": POINT, "break": BREAK}
_OF_THE_FILE = "file"  # The name of a file's own opens and closes, which are sure to nest.


@dataclass(frozen=True, eq=False)
class Span:
    mark: str
    source: Pieces
    target: str | None = None  # For a glossary's term or a number, if it is written otherwise.
    pair: object = None  # An open and its close have the same.

    @property
    def code(self) -> str:
        return spelled(self.source)


Item = str | Span
Found = tuple[int, int, Span]  # Where a span starts and ends. Its source is filled in from there.


def items_of(pieces: Pieces) -> list[Item]:
    """A file's tags are spans. So is a character that would pass for a span's mark."""
    items: list[Item] = []
    for piece in pieces:
        if isinstance(piece, Tag):
            items.append(Span(_MARK_OF[piece.kind], (piece,), pair=_OF_THE_FILE))
            continue
        for part in filter(None, ANY_MARK.split(piece)):
            mark = BREAK if part == BREAK else WORD
            items.append(Span(mark, (part,)) if ANY_MARK.match(part) else part)
    return items


def flat(items: Iterable[Item]) -> str:
    return "".join(item if isinstance(item, str) else item.mark for item in items)


def spans_of(items: Iterable[Item]) -> list[Span]:
    return [item for item in items if isinstance(item, Span)]


def dealt(text: str, spans: Iterator[Span]) -> list[Item]:
    """The inverse of `flat`. It takes as many spans as the text has marks."""
    return [next(spans) if ANY_MARK.match(x) else x for x in ANY_MARK.split(text) if x]


def as_source(items: Iterable[Item]) -> Pieces:
    return joined(*(piece for x in items for piece in ([x] if isinstance(x, str) else x.source)))


def as_target(items: Iterable[Item]) -> Pieces:
    return as_source(x if isinstance(x, str) or x.target is None else x.target for x in items)


def written_out(translation: Iterable[Item], source: Iterable[Item]) -> list[Item]:
    """A span that was made on the way, to hide an amount from a model, becomes its target text."""
    own = set(spans_of(source))
    return [
        x.target if isinstance(x, Span) and x.target and x not in own else x for x in translation
    ]


def spelled(pieces: Iterable[Piece]) -> str:
    return "".join(piece if isinstance(piece, str) else piece.code for piece in pieces)


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def with_spans(items: Sequence[Item], found: Iterable[Found]) -> list[Item]:
    """A new span may hold others, as <a href="%s"> does, but none that has a partner or a place."""
    text, spans = flat(items), iter(spans_of(items))
    result: list[Item] = []
    done = 0
    for start, end, span in sorted(found, key=lambda each: each[0]):
        if start >= done and not re.search(f"[{OPEN}{CLOSE}{BREAK}]", text[start:end]):
            result += dealt(text[done:start], spans)
            result.append(replace(span, source=as_source(dealt(text[start:end], spans))))
            done = end
    return result + dealt(text[done:], spans)


def paired(items: Sequence[Item]) -> list[Item]:
    """Each open and its close get a number. One with no partner, such as <file>, is a word."""
    result, numbers = list(items), itertools.count()
    opens: list[tuple[int, Span]] = []
    for place, span in enumerate(items):
        if isinstance(span, str) or span.mark not in (OPEN, CLOSE):
            continue
        result[place] = replace(span, mark=WORD if span.mark == OPEN else POINT)
        if span.mark == OPEN:
            opens.append((place, span))
            continue
        while opens and opens[-1][1].pair not in (span.pair, _OF_THE_FILE):
            opens.pop()
        if opens and opens[-1][1].pair == span.pair:
            (start, opening), number = opens.pop(), next(numbers)
            result[start], result[place] = (replace(x, pair=number) for x in (opening, span))
    return result


def unmatched(spans: Iterable[Span]) -> list[Span]:
    """The opens and closes that are left when all that nest are taken out."""
    left: list[Span] = []
    for span in spans:
        if span.mark == CLOSE and left and (left[-1].mark, left[-1].pair) == (OPEN, span.pair):
            left.pop()
        elif span.mark in (OPEN, CLOSE):
            left.append(span)
    return left
