"""Updating a PO, XLIFF or JSON file. Each unit is kept, taken from the memory, or translated."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from keras_transformer.errors import printable
from keras_transformer.formats.blocks import Unmatched
from keras_transformer.formats.catalogues import Catalogue, Kept, Unit
from keras_transformer.formats.documents import parse_catalogue, parse_document
from keras_transformer.formats.segments import Segment
from keras_transformer.languages import closeness
from keras_transformer.translation.memory import Memory
from keras_transformer.translation.projects.access_keys import Label, labels
from keras_transformer.translation.projects.approved import approved
from keras_transformer.translation.projects.matching import equal, similar, sketch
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
from keras_transformer.translation.spans import spelled

_COPY = "It is the same as its source. To have it translated, remove it and run again."


class _Row(NamedTuple):
    """What the record has of a unit."""

    origin: str
    source: str
    given: str  # The translation that came with the source, if any.
    written: str
    sketch: str  # Of a source in a JSON list. The other formats hold their sources.


@dataclass(frozen=True, eq=False)
class _Old:
    """A unit of the translation that is there."""

    unit: Unit
    row: _Row | None

    @property
    def source(self) -> str | None:
        return (
            self.row and self.row.source if self.unit.source is None else digest(self.unit.source)
        )

    @property
    def sketch(self) -> str:
        return sketch(self.unit.source) if self.unit.source else self.row.sketch if self.row else ""

    @property
    def origin(self) -> str | None:
        """Whatever the record does not know as ours is a person's. None if it is untouched."""
        content = self.unit.translation, self.unit.remarks
        if not self.row:
            return PERSON if any(content) else None
        return self.row.origin if self.row.written == digest(*content) else PERSON

    def is_stale_for(self, new: Unit) -> bool:
        """Whether the source or the context differs, or the source has a new translation."""
        is_given = new.translation not in ("", self.unit.translation)
        return new.is_message and bool(
            self.source not in (None, digest(new.source))
            or (self.unit.context != new.context and not new.is_numbered)
            or (is_given and self.row and self.row.given != digest(new.translation))
        )


class _Choice(NamedTuple):
    origin: str
    kept: Kept | None = None  # With none it stays as the source has it, or is translated.
    is_reused: bool = False
    warning: str = ""


class CatalogueUpdate:
    def __init__(self, original: Original, earlier: Earlier | None, memory: Memory) -> None:
        self._original, self._earlier, self._memory = original, earlier, memory
        self.document = parse_document(*original)
        self._new = new = parse_catalogue(*original, is_translation=False)
        self._segments: dict[str, list[Segment]] = defaultdict(list)
        for segment in self.document.segments:
            self._segments[segment.key].append(segment)

        old = self._read_earlier(earlier) if earlier else []
        matches = _matches(old, new.units)
        self._choices = {unit: self._choice(unit, matches.get(unit)) for unit in new.units}
        kept = {unit: choice.kept for unit, choice in self._choices.items() if choice.kept}
        placed = {each.unit for each in kept.values()}
        placed |= {x.unit for ours, x in matches.items() if not _is_lost(x, ours)}
        orphans = [Kept(x.unit, bool(x.row)) for x in old if x.unit not in placed and _is_work(x)]
        self._merged, self._dropped = new.merged(self.document, kept, orphans)
        sources = [segment.pieces for segment in self._merged.segments]
        # What the memory has with its access key comes back with the translator's choice of one.
        self._labels = [
            Label(x.source, x.source) if x.mark and memory.find(x.source) else x
            for x in labels(sources, [segment.pieces for segment in self.document.segments])
        ]
        self.segments: Sequence[Segment] = [
            replace(segment, pieces=label.pieces)
            for segment, label in zip(self._merged.segments, self._labels, strict=True)
        ]

        self.kept = self.reused = 0
        unfinished, alike = {x.key for x in self.segments}, Counter(x.key for x in new.units)
        for unit, choice in self._choices.items():
            if unit.is_message and unit.key not in unfinished:
                count = len(self._segments[unit.key]) // alike[unit.key] or bool(unit.translation)
                self.reused += count * choice.is_reused
                self.kept += count * (not choice.is_reused)

    def _read_earlier(self, earlier: Earlier) -> list[_Old]:
        old, lang = self._parsed(earlier.data, earlier.name), self._original.target_lang
        if earlier.segments is None:
            sources = {unit.key: unit.source for unit in self._new.units}
            if all(
                x.source is None and x.translation in ("", sources.get(x.key)) for x in old.units
            ):
                return []  # People begin a JSON file by copying its source.
            is_other = lang and old.target_lang and not closeness(lang, old.target_lang)
            if is_other and any(unit.is_message and unit.translation for unit in old.units):
                raise Unmatched(f"it is in {old.target_lang}, and the model writes {lang}")
        rows = (row.split(":") for row in (earlier.segments or "").split())
        by_key = {key: _Row(*row) for key, *row in rows}
        drafts = {row.written for row in by_key.values() if row.origin == MODEL}
        found = (_Old(unit, by_key.get(key)) for key, unit in _numbered(old.units))
        return [each for each in found if not _is_copied_draft(each, drafts)]

    def _parsed(self, data: bytes, name: str, encoding: str | None = None) -> Catalogue:
        with reading_earlier():
            kind, lang = self._original.format, self._original.target_lang
            return parse_catalogue(data, name, kind, lang, encoding)

    def _choice(self, new: Unit, old: _Old | None) -> _Choice:
        """A person's work comes first, then the source's own, then the memory, then the model."""
        segments = self._segments[new.key]
        kind, lang = self._original.format, self._original.target_lang
        known = approved(self._memory, kind, lang, new) if segments else None
        is_stale = bool(old and old.is_stale_for(new))
        if old and old.source is None and new.is_numbered and self._earlier:
            is_stale = self._earlier.segments is not None  # Someone added it to the list before.
        if old and old.origin == PERSON and (segments or _is_lost(old, new)):
            is_anothers = is_stale and old.unit.key != new.key  # It was only like this one.
            if not (is_anothers and (known or new.translation)):
                return _by_a_person(new, old, is_stale, is_translatable=bool(segments))
        if not segments:
            return _Choice(MEMORY if new.translation else MODEL)
        if known:
            is_there = old and not is_stale and self._earlier and self._earlier.same_memory
            return _Choice(MEMORY, Kept(known), not (is_there and old and old.origin == MEMORY))
        if not (old and old.origin and old.unit.translation and self._earlier):
            return _Choice(MODEL)
        if old.origin == MEMORY:
            may_differ = is_stale or not self._earlier.same_memory
            if may_differ and all(self._memory.find(each.pieces) for each in segments):
                return _Choice(MODEL)
            return _Choice(MEMORY, Kept(old.unit, is_stale), warning=STALE * is_stale)
        is_changed = old.source != digest(new.source) or (is_stale and new.translation)
        if is_changed or self._earlier.is_outdated(segments, self._memory):
            return _Choice(MODEL)
        return _Choice(MODEL, Kept(old.unit))

    def finish(self, results: Sequence[Result]) -> Outcome:
        pairs = zip(self._labels, results, strict=True)
        data = self._merged.write([label.marked(result.pieces) for label, result in pairs])
        by_key: dict[str, list[tuple[Segment, Result]]] = defaultdict(list)
        for segment, result in zip(self.segments, results, strict=True):
            by_key[segment.key].append((segment, result))
        name = self._earlier.name if self._earlier else self._original.name
        catalogue = self._parsed(data, name, "utf-8")
        if (notes := _notes(catalogue.units, by_key)) and (text := catalogue.noted(notes)):
            catalogue = self._parsed(data := text.encode(), name, "utf-8")
        written = dict(_numbered(catalogue.units))
        dropped = [quoted(unit.place, unit.source or unit.translation) for unit in self._dropped]
        outcome, rows = Outcome(data, "", dropped=dropped), []
        for key, new in _numbered(self._new.units):
            if not (unit := written.get(key)):
                continue
            own, (origin, _, _, warning) = by_key.pop(new.key, []), self._choices[new]
            if own and origin != PERSON:
                origin = MEMORY if all(result.is_reused for _, result in own) else MODEL
            row = _Row(
                origin,
                digest(new.source),
                digest(new.translation) if new.translation else "",
                digest(unit.translation, unit.remarks),
                sketch(new.source or "") if new.is_numbered and unit.source is None else "",
            )
            rows.append(":".join([key, *row]))
            if warning and not own:
                outcome.to_check.append((quoted(unit.place, new.source or ""), [warning]))
            for segment, result in (each for each in own if each[1].warnings):
                place = quoted(unit.place, spelled(segment.pieces))
                outcome.to_check.append((place, result.warnings))
        return replace(outcome, segments=" ".join(rows))


def _notes(units: list[Unit], results: dict[str, list[tuple[Segment, Result]]]) -> dict[Unit, str]:
    """The warnings about each unit that was just translated, on one line."""
    notes = {}
    for unit in (each for each in units if each.is_message):
        warnings = (x for _, result in results.get(unit.key, ()) for x in result.warnings)
        if note := " ".join(" ".join(dict.fromkeys(warnings)).split()):
            notes[unit] = printable(note)
    return notes


def _by_a_person(new: Unit, old: _Old, is_stale: bool, is_translatable: bool) -> _Choice:
    unit = old.unit
    if unit.source is not None and not unit.translation and unit.remarks in ("", "fuzzy"):
        return _Choice(MODEL)  # An entry that was emptied is filled again, as a draft.
    is_copy = not old.row and unit.source is None and unit.translation == new.source
    if is_copy and is_translatable and " " in unit.translation:
        return _Choice(PERSON, Kept(unit), warning=_COPY)
    return _Choice(PERSON, Kept(unit, is_stale), warning=STALE * is_stale)


def _is_copied_draft(old: _Old, drafts: set[str]) -> bool:
    """msgmerge fills a new entry from a similar one. A draft of that is still nobody's work."""
    unit = old.unit
    is_new = not old.row and unit.is_message and bool(unit.source)
    return is_new and digest(unit.translation, unit.remarks) in drafts


def _is_work(old: _Old) -> bool:
    """Whether it is more than the model could write again."""
    is_reused = old.origin == MEMORY and old.unit.is_message
    return bool(old.unit.translation or old.unit.remarks) and (old.origin == PERSON or is_reused)


def _is_lost(old: _Old, new: Unit) -> bool:
    """Whether someone's work would be, if the new unit were written without it."""
    given = new.source if old.unit.source is None else new.translation
    return old.origin == PERSON and (old.unit.translation, old.unit.remarks) != (given, new.remarks)


def _matches(old: Sequence[_Old], new: Sequence[Unit]) -> dict[Unit, _Old]:
    """The old unit of each new one. A name says more than a source does, and a number less."""
    theirs, ours, matches = dict.fromkeys(old), {x: digest(x.source) for x in new if old}, {}

    def take(pairs: Iterator[tuple[_Old, Unit]]) -> None:
        for earlier, unit in list(pairs):
            matches[unit] = earlier
            del theirs[earlier], ours[unit]

    def by(value: Callable[[Unit, str | None], Hashable]) -> None:
        values = {x: value(x.unit, x.source) for x in theirs}
        take(equal(values, {unit: value(unit, source) for unit, source in ours.items()}))

    by(lambda unit, source: (unit.key, source))
    by(lambda unit, source: None if unit.is_numbered else unit.key)
    by(lambda unit, source: source if unit.is_message else None)
    if sketches := {x: x.sketch for x in theirs if x.unit.is_message}:
        take(similar(sketches, {x: sketch(x.source or "") for x in ours if x.is_message}))
    by(lambda unit, source: unit.key)
    return matches


def _numbered(units: Sequence[Unit]) -> Iterator[tuple[str, Unit]]:
    """Each with a hash of its key, which differs even where a file repeats one."""
    seen: Counter[str] = Counter()
    for unit in units:
        seen[unit.key] += 1
        yield digest(unit.key, seen[unit.key]), unit
