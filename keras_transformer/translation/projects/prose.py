"""Updating a file that has no keys, by a three-way merge of its blocks.

The record has groups: some blocks of the source, and those written for them. Nearly always that
is one for one. If someone joins, splits, adds or removes paragraphs, the groups follow.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from keras_transformer.formats.blocks import WHITE, WORDS, Block, Prose, Unmatched, moved
from keras_transformer.formats.documents import as_prose, parse_document
from keras_transformer.formats.segments import Segment, Span, edited
from keras_transformer.translation.memory import Memory
from keras_transformer.translation.projects.matching import aligned, equal, kind_of, similar, sketch
from keras_transformer.translation.projects.record import MEMORY, MODEL, PERSON, digest
from keras_transformer.translation.projects.updating import (
    STALE,
    Earlier,
    Original,
    Outcome,
    Result,
    quoted,
    reading_earlier,
)

_DISPLACED = "Someone added this, and the source has changed around it. Check its place."
_REMOVED = "Someone removed this, and its source has changed since. It is still left out."

_Link = tuple[int, int, list[Block]]  # Blocks, and the range of groups to which they belong.


@dataclass(eq=False)
class _Group:
    origin: str
    sources: list[str]
    written: list[str] = field(default_factory=list)
    sketch: str = ""
    blocks: list[Block] = field(default_factory=list)  # Those that stand for it now.
    warning: str = ""

    @classmethod
    def parsed(cls, row: str) -> "_Group":
        origin, sources, written, sketch = row.split(":")
        ours, theirs = (x.split("+") if x else [] for x in (sources, written))
        return cls(origin, ours, ours if written == "=" else theirs, sketch)

    def __str__(self) -> str:
        written = "=" if self.written == self.sources else "+".join(self.written)
        return f"{self.origin}:{'+'.join(self.sources)}:{written}:{self.sketch}"

    @property
    def is_work(self) -> bool:
        """Whether someone changed more than white space."""
        kinds = {*map(kind_of, self.sources), *(block.kind for block in self.blocks)}
        return self.origin == PERSON and not kinds <= {*WHITE}


class ProseUpdate:
    def __init__(self, original: Original, earlier: Earlier | None, memory: Memory) -> None:
        self._original, self._earlier, self._memory = original, earlier, memory
        self._new = new = as_prose(parse_document(*original), original.format)
        self._ids = [_id(block, new.words_of(block)) for block in new.blocks]
        self.document, self.reused = new.document, 0
        self._kept: dict[int, tuple[_Group, str]] = {}  # By the first new block that it stands for.
        self._added: dict[int, list[tuple[_Group, str]]] = {}  # By the new block after it.
        self._dropped: list[str] = []
        if earlier and earlier.segments is None:
            raise Unmatched("there is no record of it")
        if earlier:
            self._old = self._parsed(earlier.data, earlier.name)
            self._merge(earlier)
        covered = {n + k for n, (group, _) in self._kept.items() for k in range(len(group.sources))}
        open_blocks = (block for n, block in enumerate(new.blocks) if n not in covered)
        self._numbers = sorted({number for block in open_blocks for number in block.segments})
        self.segments: Sequence[Segment] = [
            new.document.segments[number] for number in self._numbers
        ]
        self.kept = len(new.document.segments) - len(self.segments)

    def _parsed(self, data: bytes, name: str, encoding: str | None = None) -> Prose:
        with reading_earlier():
            kind = self._original.format
            return as_prose(parse_document(data, name, kind, None, encoding), kind)

    def _merge(self, earlier: Earlier) -> None:
        groups = _found_in(self._old, [_Group.parsed(row) for row in str(earlier.segments).split()])
        sources = [source for group in groups for source in group.sources]
        matches = self._matches(groups, sources)
        firsts = list(accumulate((len(group.sources) for group in groups), initial=0))
        taken: set[int] = set()
        corrected: set[int] = set()  # Segments. The rest of a corrected sentence stays with it.
        in_turn = sorted(zip(groups, firsts, strict=False), key=lambda each: not each[0].is_work)
        for group, first in in_turn:
            if not group.sources:
                self._keep_addition(group, sources[max(first - 1, 0) : first + 1], first, matches)
                continue
            place = self._place_of(group, first, matches, taken)
            if place is None:
                self._dropped += [self._described(group)] * bool(group.is_work and group.blocks)
                continue
            blocks = self._new.blocks[place.start : place.stop]
            numbers = {number for block in blocks for number in block.segments}
            is_changed = self._ids[place.start : place.stop] != group.sources
            if group.is_work:
                group.warning = (STALE if group.blocks else _REMOVED) * is_changed
                corrected |= numbers
            elif (
                is_changed
                or not (numbers or group.origin == PERSON)
                or (
                    numbers
                    and not numbers & corrected
                    and self._is_outdated(group, numbers, earlier)
                )
            ):
                continue
            try:
                text = self._new.carried(self._old, group.blocks, blocks)
            except Unmatched:
                if group.is_work:
                    raise
                continue
            if text is None:
                self._dropped.append(self._described(group))
            else:
                self._kept[place.start] = group, text
                taken.update(place)

    def _is_outdated(self, group: _Group, numbers: set[int], earlier: Earlier) -> bool:
        earlier = earlier._replace(same_model=earlier.same_model or group.origin == MEMORY)
        return earlier.is_outdated([self._new.document.segments[n] for n in numbers], self._memory)

    def _matches(self, groups: list[_Group], sources: list[str]) -> dict[int, int]:
        """The new block of each old one: the same, or moved, or similar, or in the same place."""
        in_place: list[tuple[int, int]] = []
        for i, j in aligned(sources, self._ids):
            if len(i) != 1 or len(j) != 1:  # The only paragraph of each stretch, if there is one.
                old = [n for n in i if kind_of(sources[n]) in WORDS]
                new = [n for n in j if kind_of(self._ids[n]) in WORDS]
                in_place += [(old[0], new[0])] if len(old) == len(new) == 1 else []
            else:
                in_place.append((i[0], j[0]))
        matches: dict[int, int] = {}
        free = dict(enumerate(self._ids))

        def take(pairs: Iterable[tuple[int, int]]) -> None:
            for i, j in list(pairs):
                if i not in matches and j in free and kind_of(sources[i]) == kind_of(free[j]):
                    matches[i] = j
                    del free[j]

        take((i, j) for i, j in in_place if sources[i] == free[j])
        left = {i: x for i, x in enumerate(sources) if i not in matches and kind_of(x) not in WHITE}
        take(equal(left, free))
        sketches = [x.sketch * (len(x.sources) == 1) for x in groups for _ in x.sources]
        ours = {j: self._sketch(j) for j, x in free.items() if kind_of(x) in WORDS}
        take(similar({i: sketches[i] for i in left if i not in matches}, ours, in_place))
        take(in_place)
        return matches

    def _place_of(
        self, group: _Group, first: int, matches: dict[int, int], taken: set[int]
    ) -> range | None:
        """The new blocks that a group stands for, or None if its source is gone."""
        kinds = list(map(kind_of, group.sources))
        telling = [n for n, x in enumerate(kinds) if x in WORDS] or range(len(kinds))
        starts = {matches[first + n] - n if first + n in matches else None for n in telling}
        if starts == {None}:
            return None
        start = starts.pop()
        if not starts and start is not None and start >= 0:
            place = range(start, start + len(kinds))
            ours = list(map(kind_of, self._ids[place.start : place.stop]))
            if ours == kinds and taken.isdisjoint(place):
                return place
        if group.is_work:
            raise Unmatched(
                f"paragraphs have been joined or removed at {self._described(group) or 'a place'} "
                "where the source has changed too"
            )
        return None

    def _keep_addition(
        self, group: _Group, around: list[str], first: int, matches: dict[int, int]
    ) -> None:
        """It goes between blocks like those that it stood between, as near to them as it can."""
        text = self._new.carried(self._old, group.blocks, []) or ""
        before = next((matches[i] for i in reversed(range(first)) if i in matches), -1)
        if matches.get(first) == before + 1 and (not first or first - 1 in matches):
            place: int | None = before + 1
        elif not group.is_work:
            return
        else:
            kinds, ours = list(map(kind_of, around)), list(map(kind_of, self._ids))
            places = (j for j in range(1, len(ours)) if ours[j - 1 : j + 1] == kinds)
            place = min(places, key=lambda j: (j <= before, abs(j - before)), default=None)
            place, group.warning = place if first else 0, _DISPLACED
        if place is None:
            raise Unmatched(
                f"there is no place left for what was added at {self._described(group)}"
            )
        self._added.setdefault(place, []).append((group, text))

    def _sketch(self, number: int) -> str:
        words = self._new.words_of(self._new.blocks[number])
        return words and sketch(words)

    def _described(self, group: _Group) -> str:
        shown = [block for block in group.blocks if block.kind not in WHITE]
        return _described(self._old, shown[0]) if shown else ""

    def finish(self, results: Sequence[Result]) -> Outcome:
        by_number = dict(zip(self._numbers, results, strict=True))
        groups, spans, text = self._assembled(by_number)
        data = self._new.document.encode(text)
        name = self._earlier.name if self._earlier else self._original.name
        written = self._parsed(data, name, "utf-8")
        final = _regrouped(groups, _links_by_place(written.blocks, spans))
        for group in final:
            group.written = list(map(_id, group.blocks))

        outcome = Outcome(data, " ".join(map(str, final)), dropped=self._dropped)
        ends = [block.end for block in written.blocks]
        for group, (start, end) in zip(groups, spans, strict=True):
            numbers = [n for x in group.blocks for n in x.segments if n in by_number]
            warnings = [x for n in numbers for x in by_number.pop(n).warnings]
            if warnings := list(dict.fromkeys(filter(None, [group.warning, *warnings]))):
                there = written.blocks[min(bisect_right(ends, start), len(ends) - 1) :]
                shown = next((x for x in there if x.kind not in WHITE or x.end >= end), there[0])
                source = " ".join(map(self._new.words_of, group.blocks))
                outcome.to_check.append((_described(written, shown, source), warnings))
        return outcome

    def _assembled(self, results: dict[int, Result]) -> tuple[list[_Group], list[Span], str]:
        """The new text, and its groups with their places. Their `blocks` are the source's."""
        document, blocks = self._new.document, self._new.blocks
        translations = [
            results[n].pieces if n in results else None for n in range(len(document.segments))
        ]
        edits = list(document.edits(translations))
        fresh, places = edited(document.text, edits), moved([block[:2] for block in blocks], edits)
        groups, spans, parts = [], [], []
        number = length = done = 0
        while number < len(blocks):
            start, end = places[number]
            is_reused = [n in results and results[n].is_reused for n in blocks[number].segments]
            origin = MEMORY if is_reused and all(is_reused) else MODEL
            own = self._kept.get(number) or (_Group(origin, [""]), fresh[start:end])
            stop = number + len(own[0].sources)
            parts.append(fresh[done:start])
            length += start - done
            added = [each for n in range(number, stop) for each in self._added.get(n, [])]
            for group, text in [*added, own]:
                mine = slice(number, stop if group.sources else number)
                sketch = self._sketch(number) if len(group.sources) == 1 else ""
                groups.append(
                    _Group(group.origin, self._ids[mine], [], sketch, blocks[mine], group.warning)
                )
                spans.append((length, length := length + len(text)))
                parts.append(text)
            number, done = stop, places[stop - 1][1]
        text = "".join(parts)
        carried = "".join(text for _, text in self._kept.values())
        needed = list(self._new.declarations(text, carried, self._old)) if self._kept else []
        return groups, moved(spans, needed), edited(text, needed)


def _id(block: Block, words: str = "") -> str:
    """With the `words` of a source, the way in which it is wrapped does not count."""
    kind = block.kind if len(block.kind) == 1 else f"m{digest(block.kind)[:2]}"
    content = re.sub(r"(?<=\S)\s+", " ", block.content) + words if words else block.content
    return f"{kind}.{digest(content)[: 4 if kind in WHITE else None]}"


def _described(prose: Prose, block: Block, source: str = "") -> str:
    return quoted(prose.place(block), source, prose.shown(block))


def _found_in(old: Prose, groups: list[_Group]) -> list[_Group]:
    """The groups with the blocks that they have now. One that differs is a person's."""
    owners = [number for number, group in enumerate(groups) for _ in group.written]
    written = [block for group in groups for block in group.written]

    def link(i: range, j: range) -> _Link:
        blocks = old.blocks[j.start : j.stop]
        if i:
            return owners[i[0]], owners[i[-1]] + 1, blocks
        after = owners[i.start - 1] + 1 if i.start else 0
        return after - (owners[i.start : i.start + 1] == [after - 1]), after, blocks

    found = _regrouped(groups, (link(*x) for x in aligned(written, list(map(_id, old.blocks)))))
    for group in found:
        if list(map(_id, group.blocks)) != group.written:
            group.origin = PERSON
    return found


def _links_by_place(blocks: list[Block], spans: list[Span]) -> Iterator[_Link]:
    starts, ends = zip(*spans, strict=True)
    for block in blocks[:-1]:
        first = bisect_right(ends, block.start)
        yield first, max(first, bisect_left(starts, block.end)), [block]
    last = blocks[-1]  # It may be empty.
    yield min(bisect_right(ends, last.start), len(spans) - 1), len(spans), [last]


def _regrouped(groups: list[_Group], links: Iterable[_Link]) -> list[_Group]:
    """Groups that share a block become one, and blocks that belong to none get their own."""
    runs: list[_Link] = []
    done = 0
    for first, stop, blocks in [*links, (len(groups), len(groups), [])]:
        if first < done:
            runs[-1][2].extend(blocks)
            runs[-1] = runs[-1][0], max(stop, done), runs[-1][2]
        else:
            runs += [*((n, n + 1, []) for n in range(done, first)), (first, stop, blocks)]
        done = max(done, stop)
    return [_joined(groups[first:stop], blocks) for first, stop, blocks in runs[:-1]]


def _joined(groups: list[_Group], blocks: list[Block]) -> _Group:
    origins = {group.origin for group in groups}
    origin = next((each for each in (PERSON, MODEL, MEMORY) if each in origins), MODEL)
    sources = [source for group in groups for source in group.sources]
    written = [block for group in groups for block in group.written]
    return _Group(origin, sources, written, groups[0].sketch if len(groups) == 1 else "", blocks)
