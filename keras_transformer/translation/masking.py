"""A model is shown a placeholder, such as X1, for each span, which then takes its place again."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from keras_transformer.formats.segments import IN_TURN, Tag, tags_of
from keras_transformer.translation.spans import (
    CLOSE,
    MARKS,
    OPEN,
    WORD,
    Item,
    Span,
    as_source,
    dealt,
    flat,
    spans_of,
    unmatched,
)

MAX_PLACEHOLDERS = 30  # In a sentence.
# A form gives placeholders: how each is written, and a pattern for how a model may write it back.
Form = Callable[[str], Iterable[tuple[str, str]]]

_HAN = re.compile(r"[\u2e80-\U0003ffff](?<![\uac00-\uffff])")
# Spans with nothing to translate between them share a placeholder: "<b>%s</b>", "%d/%d", "%s %s".
_RUN = re.compile(rf"([{MARKS}](?:(?: *|[-/:.=_#+]{{1,3}})[{MARKS}])*)")
_RUNS_ON = re.compile(r"\w+://|www\.|[^@\s<]+@.+\.|\$\w")  # Nothing marks the end of these.
_COUNT = re.compile(r"#|%[^a-z]*(?:\(\w+\))?l*[diun]|\W+(?:n|count|num\w*|total)\W+")
_LIKE_ONE = re.compile(r"(?<![A-Za-z])X\d+")
_NAMES = {"Tom": "汤姆", "Mary": "玛丽", "John": "约翰"}


def _letters(text: str) -> Iterator[tuple[str, str]]:
    return ((f"X{n}", rf"(?<![A-Za-z])[Xx] ?{n}(?!\d)") for n in range(1, 100))


def _brackets(text: str) -> Iterator[tuple[str, str]]:
    return ((f"[{n}]", rf"[\[【] ?{n} ?[\]】]") for n in range(1, 100))


def _numbers(text: str) -> Iterator[tuple[str, str]]:
    return ((str(n), rf"(?<!\d)(?<!\d[.,]){n}(?![.,]?\d)") for n in range(17, 100, 6))


def _names(text: str) -> Iterator[tuple[str, str]]:
    """A model that has seen only everyday sentences copies little else."""
    for name, chinese in _NAMES.items():
        yield chinese if _HAN.search(text) else name, f"(?<![A-Za-z])(?i:{name})(?![a-z])|{chinese}"


FORMS: tuple[Form, ...] = (_letters, _brackets, _names, _numbers)
FOR_NUMBERS: tuple[Form, ...] = (_numbers, _letters, _brackets)  # The first keeps the grammar.


@dataclass(frozen=True)
class _Run:
    items: list[Item]
    before: str  # The source's character on each side, if any.
    after: str

    def restored(self, left: str, right: str) -> tuple[str, str]:
        """The text on each side, spaced as the spans need and not as their placeholder did."""
        text, spans = flat(self.items), spans_of(self.items)
        runs_on = bool(_RUNS_ON.match(spans[-1].code))
        is_count = _COUNT.fullmatch(spans[-1].code)
        if (runs_on or is_count or text[-1] == OPEN) and right[:1] != self.after:
            right = re.sub(r"^[-_/](?=\w)", " ", right)  # German joins a name to its noun.
        if text[0] == CLOSE and self.before != "-":
            left = left.removesuffix("-")

        def spaced(outside: str, was: str, hugs: bool) -> str:
            """`outside` starts at the run. An open hugs what follows it, and a close what leads."""
            if _needs_space(was) or (hugs and not was.isspace()):
                return outside.lstrip(" ")
            would_merge = _needs_space(outside[:1]) or (runs_on and outside[:1].isalnum())
            return " " + outside if would_merge else outside

        left = spaced(left[::-1], self.before, text[0] == CLOSE)[::-1]
        if text[-1] == WORD and not runs_on and re.match(r"[a-z]{1,2}\b", right):
            return left, right  # An ending, as in "20th".
        return left, spaced(right, self.after, text[-1] == OPEN)


class Masked:
    """A sentence as a model is to read it. `text` is None if the form has too few placeholders."""

    def __init__(self, items: Sequence[Item], form: Form) -> None:
        self._items, source, spans = items, flat(items), iter(spans_of(items))
        parts = _RUN.split(source)
        words = parts[::2]
        self._runs = [
            _Run(dealt(marks, spans), before[-1:], after[:1])
            for before, marks, after in zip(words, parts[1::2], words[1:], strict=False)
        ]
        self.text: str | None = source
        if not self._runs:
            return
        free = (each for each in form(source) if not re.search(each[1], source))
        # One more than is needed, to see if the model counts on by itself.
        chosen = list(itertools.islice(free, min(len(self._runs), MAX_PLACEHOLDERS) + 1))
        self._pattern = re.compile("|".join(f"({pattern})" for _, pattern in chosen))
        if len(self._runs) > min(len(chosen), MAX_PLACEHOLDERS):
            self.text = None
            return
        self.text = words[0] + "".join(
            " " * _needs_space(run.before) + written + " " * _needs_space(run.after) + after
            for run, (written, _), after in zip(self._runs, chosen, words[1:], strict=False)
        )

    def restore(self, output: str) -> list[Item] | None:
        """None unless each placeholder is there once, and all tags still nest around something."""
        if not self._runs:
            return [output]
        found = list(self._pattern.finditer(output))
        order = [(each.lastindex or 0) - 1 for each in found]
        if sorted(order) != list(range(len(self._runs))):
            return None
        items: list[Item] = []
        left = output[: found[0].start()]
        ends = [each.start() for each in found[1:]] + [len(output)]
        for number, place, end in zip(order, found, ends, strict=True):
            run = self._runs[number]
            before, left = run.restored(left, output[place.end() : end])
            items += [before, *run.items]
        items = [item for item in (*items, left) if item]
        if set(_LIKE_ONE.findall(flat(items))) - set(_LIKE_ONE.findall(flat(self._items))):
            return None
        if _in_turn(items) != _in_turn(self._items):
            return None
        nests = unmatched(spans_of(items)) == unmatched(spans_of(self._items))
        return items if nests and _empty_pairs(items) <= _empty_pairs(self._items) else None


def with_terms_spaced(items: Sequence[Item]) -> list[Item]:
    """Terms side by side share a placeholder, so no model has spaced them for their language."""
    result: list[Item] = []
    for item in items:
        is_apart = result[-1:] == [" "]
        last = result[-1 - is_apart] if len(result) > is_apart else None
        if isinstance(item, Span) and isinstance(last, Span) and (item.target or last.target):
            seam = (last.target or last.code)[-1:], (item.target or item.code)[:1]
            if is_apart and all(map(_HAN.match, seam)):
                result.pop()
            elif not is_apart and all(map(_needs_space, seam)):
                result.append(" ")
        result.append(item)
    return result


def _in_turn(items: Iterable[Item]) -> list[Tag]:
    return [tag for tag in tags_of(as_source(items)) if tag.payload is IN_TURN]


def _needs_space(neighbour: str) -> bool:
    return neighbour.isalnum() and not _HAN.match(neighbour)


def _empty_pairs(items: Iterable[Item]) -> int:
    return len(re.findall(rf"{OPEN}[^\w{WORD}{OPEN}{CLOSE}]*{CLOSE}", flat(items)))
