"""Which old block or message is which new one, when only their hashes are known."""

import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

from keras_transformer.formats.blocks import BLANK_LINE, LINE_BREAK, WHITE, WORDS

A = TypeVar("A")
B = TypeVar("B")
Anchors = Callable[[Sequence[str], Sequence[str]], list[tuple[int, int]]]

_SKETCH_BYTES = 16
_SIMILAR = 0.6  # Dice's coefficient of two sketches.
_MOST_COMPARISONS = 4_000_000


def kind_of(block: str) -> str:
    """A block is known by its kind, a dot, and a hash."""
    return block.partition(".")[0]


def aligned(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[range, range]]:
    """All of both in order: one block for one of its kind, or else a stretch for a stretch."""

    def split(i: range, j: range, levels: Sequence[Anchors]) -> Iterator[tuple[range, range]]:
        ours, theirs = old[i.start : i.stop], new[j.start : j.stop]
        anchors = levels[0](ours, theirs) if levels and ours and theirs else []
        if list(map(kind_of, ours)) == list(map(kind_of, theirs)):
            kinds = {kind_of(ours[a]) for a, _ in anchors}
            in_place = sum(
                a == b and kind_of(a) in kinds for a, b in zip(ours, theirs, strict=True)
            )
            if in_place >= len(anchors):
                yield from ((i[n : n + 1], j[n : n + 1]) for n in range(len(i)))
                return
        if not (levels and ours and theirs):
            yield i, j
            return
        a0 = b0 = 0
        for a, b in anchors:
            yield from split(i[a0:a], j[b0:b], levels[1:])
            yield i[a : a + 1], j[b : b + 1]
            a0, b0 = a + 1, b + 1
        yield from split(i[a0:], j[b0:], levels[1:])

    levels = (_same_words, _unique_markup, _same_ends, _same_breaks)
    return split(range(len(old)), range(len(new)), levels)


def _same_words(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    return _common(old, new, lambda block: kind_of(block) in WORDS)


def _unique_markup(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    counts = Counter(old), Counter(new)
    return _common(
        old, new, lambda x: kind_of(x) not in WHITE and counts[0][x] == counts[1][x] == 1
    )


def _common(
    old: Sequence[str], new: Sequence[str], counts: Callable[[str], bool]
) -> list[tuple[int, int]]:
    i, j = ([n for n, block in enumerate(side) if counts(block)] for side in (old, new))
    runs = SequenceMatcher(None, [old[n] for n in i], [new[n] for n in j]).get_matching_blocks()
    return [(i[a + n], j[b + n]) for a, b, size in runs for n in range(size)]


def _same_ends(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[~n] != new[~n]), most - head)
    return [(n, n) for n in range(head)] + [(len(old) + n, len(new) + n) for n in range(-tail, 0)]


def _same_breaks(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """As many paragraphs, or else as many lines, are taken to be the same ones."""
    for kind in (BLANK_LINE, LINE_BREAK):
        i, j = ([n for n, x in enumerate(side) if kind_of(x) == kind] for side in (old, new))
        if i or j:
            return list(zip(i, j, strict=True)) if len(i) == len(j) else []
    return []


def equal(old: Mapping[A, Hashable], new: Mapping[B, Hashable]) -> Iterator[tuple[A, B]]:
    """Those that have the same value, in order if there are several. None equals nothing."""
    waiting: dict[Hashable, deque[A]] = defaultdict(deque)
    for item, value in old.items():
        waiting[value].append(item)
    for other, value in new.items():
        if value is not None and waiting[value]:
            yield waiting[value].popleft(), other


def sketch(text: str) -> str:
    """A MinHash of its trigrams, of one byte each: it tells similar texts, and cannot be read."""
    text = f" {' '.join(text.lower().split())} "
    hashes = {zlib.crc32(text[n : n + 3].encode(errors="replace")) for n in range(len(text) - 2)}
    return bytes(sorted(value & 0xFF for value in sorted(hashes)[:_SKETCH_BYTES])).hex()


def similar(
    old: Mapping[A, str], new: Mapping[B, str], likely: Iterable[tuple[A, B]] = ()
) -> Iterator[tuple[A, B]]:
    """By their sketches, the most alike first. A `likely` pair wins where it is nearly as good."""
    if len(old) * len(new) > _MOST_COMPARISONS:
        return
    likely, theirs = set(likely), [(b, set(bytes.fromhex(value))) for b, value in new.items()]
    found: list[tuple[float, A, B]] = []
    for a, value in old.items():
        ours = set(bytes.fromhex(value))
        for b, other in theirs if ours else ():
            score = 2 * len(ours & other) / (len(ours) + len(other)) + 0.2 * ((a, b) in likely)
            found += [(score, a, b)] if score >= _SIMILAR else []
    taken_old, taken_new = set(), set()
    for _, a, b in sorted(found, key=lambda each: -each[0]):
        if a not in taken_old and b not in taken_new:
            taken_old.add(a)
            taken_new.add(b)
            yield a, b
