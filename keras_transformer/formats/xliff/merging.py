"""Putting earlier targets into an XLIFF file, with their states and notes."""

import re
from collections.abc import Iterator, Mapping, Sequence

from lxml import etree

from keras_transformer.formats.catalogues import AUTHOR, Kept, Unit
from keras_transformer.formats.plurals import as_language, new_language
from keras_transformer.formats.segments import LINE_END, Document, Edit, edited, line_end
from keras_transformer.formats.xliff.document import (
    TO_REVIEW_2,
    key_of,
    needs_target,
    read_xliff,
    scopes_of,
    units_in,
)
from keras_transformer.formats.xliff.pairs import unit_pairs
from keras_transformer.formats.xml.tree import Element, as_text, read_xml, with_attributes

_STATES = ("state", "subState", "approved")


class XliffCatalogue:
    def __init__(self, data: bytes, name: str, lang: str | None) -> None:
        self._name, self._lang = name, lang
        self.text, root = read_xml(data, name)
        self._scopes, _, self._label = scopes_of(root, lang)
        labels = (as_language(scope.attributes.get(self._label)) for scope in self._scopes)
        self.target_lang = next(filter(None, labels), None)
        files = [file for scope in self._scopes for file in scope.children("file") or [scope]]
        self.units = [self._unit(each) for file in files for each in (file, *units_in(file))]

    def _unit(self, element: Element) -> Unit:
        """A <file> counts as a unit that has only notes."""
        is_unit, name = element.name != "file", element.attributes.get("id", "")
        holders = _holders(element)
        targets = [x.child("target") for x in holders if self._is_filled(x)]
        states = [
            f"{key}={x.attributes[key]}"
            for x in (*holders, *filter(None, targets))
            for key in _STATES
            if key in x.attributes and targets
        ]
        notes = [_spelled(x) for x in _notes(element) if not _is_ours(x)]
        return Unit(
            key=key_of(element),
            context=name * is_unit,
            source="".join(_content(x.child("source")) for x in holders),
            translation="".join(f"<target>{_content(target)}" for target in targets),
            remarks="\n".join([*states, *notes]),
            place=f"line {element.line}" + f", unit {name[:80]}" * is_unit,
            payload=(self, element),
            is_numbered=is_unit and bool(re.fullmatch(r"[A-Za-z]{0,2}\d{1,5}", name)),
            is_message=is_unit,
        )

    def _is_filled(self, holder: Element) -> bool:
        source = holder.child("seg-source") or holder.child("source")
        return bool(source and not needs_target(holder, source, self.text))

    def is_approved(self, unit: Unit) -> bool:
        """As for a corpus, which knows the states of many tools."""
        element = etree.fromstring(self._copy(unit.payload[1]))
        return unit.is_message and all(target for _, target in unit_pairs(element, {}))

    def _copy(self, element: Element, changes: dict[str, str] | None = None) -> str:
        """It declares the prefixes that it uses, so that it can stand in another file."""
        xml = self.text[element.start : element.end]
        used = (f"xmlns:{prefix}" for prefix in re.findall(r"[<\s]([\w.-]+):", xml))
        declared = {key: found for key in used if (found := element.inherited(key))}
        start_tag = with_attributes(element.start_tag, declared | (changes or {}))
        return start_tag + xml[len(element.start_tag) :]

    def noted(self, notes: Mapping[Unit, str]) -> str:
        return edited(self.text, (self._note(x.payload[1], note) for x, note in notes.items()))

    def _note(self, unit: Element, note: str) -> Edit:
        """Version 1 has it after the target, and version 2 in <notes>, before the segments."""
        prefix = unit.start_tag[1:].partition(unit.name)[0]
        author = f'{"from" if unit.name == "trans-unit" else "category"}="{AUTHOR}"'
        xml = f"<{prefix}note {author}>{as_text(note, ' ')}</{prefix}note>"
        if old := next(filter(_is_ours, _notes(unit)), None):
            return old.start, old.end, xml
        first = unit.children("source", "originalData", "segment", "ignorable")[0]
        xml = self._indent(first) + xml
        if (box := _box_of_notes(unit)) and box.end_tag:
            end = box.inside.start + len(self.text[box.inside].rstrip())
            return end, end, xml
        start, end = (box.start, box.end) if box else (first.start, first.start)
        return start, end, f"<{prefix}notes>{xml}</{prefix}notes>"

    def merged(
        self, document: Document, kept: Mapping[Unit, Kept], orphans: Sequence[Kept]
    ) -> tuple[Document, list[Unit]]:
        left_out, edits = [each.unit for each in orphans], []
        for new, old in kept.items():
            if len(_holders(new.payload[1])) == len(_holders(old.unit.payload[1])):
                edits += [*self._targets(new, old), *self._notes(new.payload[1], old.unit)]
            elif new.source == old.unit.source and new.payload[1].name == "unit":
                edits += [self._segments(new, old.unit), *self._notes(new.payload[1], old.unit)]
            else:
                left_out.append(old.unit)
        if not edits:
            return document, left_out
        earlier = next(iter(kept.values())).unit.payload[0].target_lang
        for scope in self._scopes:
            declared = as_language(scope.attributes.get(self._label))
            if (lang := new_language(self._name, declared or earlier, self._lang)) != declared:
                edits.append(scope.setting({self._label: lang}))
        newline = line_end(self.text)
        text = edited(self.text, ((*x[:2], LINE_END.sub(newline, x[2])) for x in edits))
        return read_xliff(text.encode(), self._name, self._lang), left_out

    def _targets(self, new: Unit, kept: Kept) -> Iterator[Edit]:
        other, unit = kept.unit.payload
        for ours, theirs in zip(_holders(new.payload[1]), _holders(unit), strict=True):
            source, target = ours.child("source"), theirs.child("target")
            if not (source and target and other._is_filled(theirs)):
                continue
            states = {key: theirs.attributes[key] for key in _STATES if key in theirs.attributes}
            review = {}
            if kept.is_stale and ours.name == "trans-unit":
                review = {"state": "needs-review-translation"}
                states |= {"approved": "no"} if "approved" in states else {}
            elif kept.is_stale and ours.name == "segment":
                states |= TO_REVIEW_2
            yield ours.setting(states)
            xml = [other._copy(target, review)]
            last = ours.child("seg-source") or source
            if new.source == kept.unit.source and (sentences := theirs.child("seg-source")):
                xml, last = [other._copy(sentences), *xml], source
            end = max(x.end for x in ours.children("source", "seg-source", "target"))
            yield last.end, end, "".join(self._indent(source) + each for each in xml)

    def _segments(self, new: Unit, old: Unit) -> Edit:
        """The translator has split or joined them."""
        (other, unit), ours = old.payload, _holders(new.payload[1])
        return (
            ours[0].start,
            ours[-1].end,
            self._indent(ours[0]).join(map(other._copy, _holders(unit))),
        )

    def _notes(self, element: Element, old: Unit) -> Iterator[Edit]:
        """A note that has the attributes of one in the source is an older form of that one."""
        other, theirs = old.payload
        known = [(x.name, x.attributes or _content(x)) for x in _notes(element)]
        notes = [x for x in _notes(theirs) if (x.name, x.attributes or _content(x)) not in known]
        children = [x for x in element.content if isinstance(x, Element)]
        if not (notes and children):
            return
        xml = "".join(self._indent(children[0]) + other._copy(note) for note in notes)
        if (box := _box_of_notes(element)) and box.end_tag:
            end = box.inside.start + len(self.text[box.inside].rstrip())
            yield end, end, xml
        elif their_box := _box_of_notes(theirs):
            start, end = (box.start, box.end) if box else (children[0].start,) * 2
            yield start, end, their_box.start_tag + xml + their_box.end_tag

    def _indent(self, element: Element) -> str:
        before = self.text[max(element.start - 200, 0) : element.start]
        return before[len(before.rstrip()) :]


def _holders(element: Element) -> list[Element]:
    """What has a source and a target."""
    return [] if element.name == "file" else element.children("segment", "ignorable") or [element]


def _box_of_notes(element: Element) -> Element | None:
    is_own_box = element.name == "trans-unit"
    return element if is_own_box else element.child("notes") or element.child("header")


def _notes(element: Element) -> list[Element]:
    """With the alternatives, and what a tool has added in a namespace of its own."""
    box = _box_of_notes(element)
    children = [x for x in box.content if isinstance(x, Element)] if box else []
    return [x for x in children if x.name in ("note", "alt-trans", "phase-group") or ":" in x.name]


def _is_ours(note: Element) -> bool:
    return AUTHOR in (note.attributes.get("from"), note.attributes.get("category"))


def _content(element: Element | None) -> str:
    """The same however a tool indents, escapes or quotes it."""
    items = element.content if element else []
    return re.sub(
        r"\n[ \t]+", " ", "".join(x if isinstance(x, str) else _spelled(x) for x in items)
    )


def _spelled(element: Element) -> str:
    attributes = (f" {k}={v}" for k, v in sorted(element.attributes.items()) if k[:5] != "xmlns")
    return f"<{element.name}{''.join(attributes)}>{_content(element)}</>"
