"""XLIFF 1.2 and 2. Each source that lacks a target gets one, in a state that asks for review."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from keras_transformer.errors import InputError
from keras_transformer.formats.json.icu import with_branches
from keras_transformer.formats.plurals import as_language, new_language
from keras_transformer.formats.segments import (
    Document,
    Edit,
    Piece,
    Pieces,
    Segment,
    Tag,
    Translations,
    edited,
    in_order,
    joined,
    line_end,
    paired,
    tags_of,
)
from keras_transformer.formats.xml.tree import Element, as_text, read_xml, with_attributes
from keras_transformer.languages import closeness

_AROUND = {"g", "pc", "mrk"}  # These hold text. What any other holds is code.
_STARTS = {"bx", "bpt", "sc", "sm"}
_ENDS = {"ex": "bx", "ept": "bpt", "ec": "sc", "em": "sm"}
_SPACING = re.compile(r"[ \t\n]+")


@dataclass(frozen=True)
class Source:
    pieces: Pieces
    spelling: str
    keeps_order: bool  # Its tags overlap, reach into another segment, or must not be reordered.

    def translated(self, translation: Pieces, newline: str) -> str:
        if translation == self.pieces:
            return self.spelling
        if self.keeps_order:
            translation = in_order(translation, tags_of(self.pieces))
        return "".join(as_text(p, newline) if isinstance(p, str) else p.code for p in translation)


def read_source(element: Element, text: str, locks: set[str]) -> Source:
    """`locks` has the ids of each <sm translate="no"/> in the unit that has not yet ended."""
    pieces, nested = paired(_pieces(element, text, locks))
    if element.inherited("xml:space") != "preserve":
        pieces = joined(
            *(_SPACING.sub(_unindented, p) if isinstance(p, str) else p for p in pieces)
        )
    spelling = text[element.inside]
    pinned = re.search(r"""canReorder\s*=\s*["'](no|firstNo)""", spelling)
    return Source(pieces, spelling, bool(pinned) or not nested or _has_lock(pieces))


def _pieces(parent: Element, text: str, locks: set[str]) -> Iterator[Piece]:
    for item in parent.content:
        if isinstance(item, str):
            yield Tag("word", as_text(item, "\n"), "locked") if locks else item
            continue
        get, code = item.attributes.get, text[item.start : item.end]
        protected = get("translate") == "no" or get("mtype") == "protected"
        if item.name in _AROUND and item.content and not protected:
            yield Tag("open", item.start_tag, item)
            yield from _pieces(item, text, locks)
            yield Tag("close", item.end_tag, item)
        elif item.name in _STARTS:
            if protected:
                locks.add(get("id", ""))
            yield Tag("open", code, (item.name, get("rid") or get("id")))
        elif item.name in _ENDS:
            locks.discard(get("startRef", ""))
            yield Tag("close", code, (_ENDS[item.name], get("startRef") or get("rid") or get("id")))
        elif item.name == "it":  # Half of a pair, whose other half is in another unit.
            yield Tag("close", code)
        else:
            yield Tag(_kind(item), code)


def _kind(element: Element) -> Literal["word", "point", "break"]:
    if element.attributes.get("ctype") == "lb" or element.attributes.get("subType") == "xlf:lb":
        return "break"
    return "point" if element.name == "cp" else "word"


def _has_lock(pieces: Pieces) -> bool:
    return any(tag.payload == "locked" for tag in tags_of(pieces))


def _unindented(spacing: re.Match[str]) -> str:
    """A line break with an indent after it is the XML's layout. One without is the message's."""
    return " " if "\n" in spacing[0] and not spacing[0].endswith("\n") else spacing[0]


# Version 1 has the state on the target. Version 2 has it on the segment, and has no name for this
# one but "translated", which comes before "reviewed".
TO_REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
TO_REVIEW_2 = {"state": "translated", "subState": "mt:needs-review"}
_UNTRANSLATED = {"new", "needs-translation", "initial"}
_FINISHED = {"final", "signed-off", "reviewed"}


@dataclass(frozen=True)
class _Job:
    """A source and the target that it is to get."""

    holder: Element  # A <trans-unit>, or in version 2 a <segment> or an <ignorable>.
    source: Element
    parts: list[tuple[Element, Source]]  # What is translated. The rest of the source is copied.
    place: str
    key: str
    gaps: list[Element] | None = None  # In a target that is begun, the empty place for each part.


def read_xliff(data: bytes, name: str, target_lang: str | None) -> Document:
    text, root = read_xml(data, name)
    if root.name != "xliff":
        raise InputError(
            f"{name}, line {root.line}: the root is <{root.name[:40]}>, so this is not XLIFF. "
            "Export it as XLIFF 1.2 or 2.0."
        )
    scopes, source_key, target_key = scopes_of(root, target_lang)
    jobs: list[tuple[_Job, str]] = []
    labels = []
    for scope in scopes:
        declared = _language(scope, target_key)
        found = [job for unit in units_in(scope) for job in _jobs(unit, text, name)]
        # With nothing to add, a file is still all in the language that it was in.
        if found:
            lang = new_language(name, declared, target_lang)
            jobs += [(job, lang) for job in found]
            if lang != declared:
                _check_one_language(scope, found, lang, name)
                labels.append(scope.setting({target_key: lang}))

    def edits(translations: Translations) -> Iterator[Edit]:
        yield from labels
        queue, newline = (each or () for each in translations), line_end(text)
        for job, lang in jobs:
            if job.gaps:
                yield from _filled(job, [x.translated(next(queue), newline) for _, x in job.parts])
                continue
            start = job.source.inside.start
            changes = [
                (
                    at.inside.start - start,
                    at.inside.stop - start,
                    part.translated(next(queue), newline),
                )
                for at, part in job.parts
            ]
            yield from _target(job, edited(text[job.source.inside], changes), lang, text)

    segments = [
        Segment(part.pieces, job.place, key=job.key) for job, _ in jobs for _, part in job.parts
    ]
    first = scopes[0] if scopes else root
    languages = _language(first, source_key), _language(first, target_key)
    return with_branches(Document(text, segments, edits, *languages), jobs[0][1] if jobs else None)


def scopes_of(root: Element, target_lang: str | None) -> tuple[list[Element], str, str]:
    """The elements that name languages, and the two attributes with which they do.

    Version 2 names its languages once. Version 1 names them for each file in the bundle.
    """
    if "srcLang" in root.attributes or root.attributes.get("version", "").startswith("2"):
        return [root], "srcLang", "trgLang"
    return _files(root, target_lang), "source-language", "target-language"


def key_of(element: Element) -> str:
    """The name of a <file>, and after it the id of a unit."""
    if element.name == "file" or element.parent is None:
        return element.attributes.get("original") or element.attributes.get("id", "")
    is_unit = element.name in ("trans-unit", "unit")
    return key_of(element.parent) + f"\0{element.attributes.get('id', '')}" * is_unit


def _language(element: Element, attribute: str) -> str | None:
    return as_language(element.attributes.get(attribute))


def _files(root: Element, lang: str | None) -> list[Element]:
    """If some files in a bundle are for this language, those for other languages are left."""
    files = root.children("file")
    if not any(closeness(lang, _language(file, "target-language")) for file in files):
        return files

    def is_ours(file: Element) -> bool:
        source, target = _language(file, "source-language"), _language(file, "target-language")
        return not target or bool(closeness(lang, target) or closeness(source, target))

    return list(filter(is_ours, files))


def units_in(parent: Element) -> Iterator[Element]:
    for child in parent.children("file", "body", "group", "bin-unit", "trans-unit", "unit"):
        yield from [child] if child.name in ("trans-unit", "unit") else units_in(child)


def _jobs(unit: Element, text: str, name: str) -> list[_Job]:
    if unit.inherited("translate") == "no" or unit.attributes.get("approved") == "yes":
        return []
    if unit.attributes.get("restype") == "x-gettext-domain-header":
        return []
    jobs = []
    locks: set[str] = set()
    for holder in unit.children("segment", "ignorable") or [unit]:
        source = holder.child("seg-source") or holder.child("source")
        if source is None:
            raise InputError(
                f"{name}, line {holder.line}: this <{holder.name}> has no <source>. "
                "Add one, or export the file again."
            )
        marks = [mark for mark in _sentences(source) if mark.content]
        parts = [(at, read_source(at, text, locks)) for at in marks or [source]]
        place = f"line {source.line}, unit {unit.attributes.get('id', '')[:80]}"
        if holder.name == "ignorable":
            # Its codes may pair with those of a segment, so the target side needs them as well.
            if not holder.child("target") and "<" in text[source.inside]:
                jobs.append(_Job(holder, source, [], place, key_of(unit)))
        elif source.content and needs_target(holder, source, text):
            jobs.append(_Job(holder, source, parts, place, key_of(unit)))
        elif gaps := _gaps(holder):
            parts = [each for each in parts if each[0].attributes.get("mid") in gaps]
            places = [gaps[at.attributes["mid"]] for at, _ in parts]
            jobs += [_Job(holder, source, parts, place, key_of(unit), places)] if parts else []
    return jobs if any(job.parts for job in jobs) else []


def _sentences(parent: Element) -> Iterator[Element]:
    """Version 1 marks the sentences of a <seg-source>, and its target must mark the same."""
    for child in parent.children("mrk", "g"):
        if child.attributes.get("mtype") == "seg":
            yield child
        elif child.attributes.get("translate") != "no":
            yield from _sentences(child)


def _gaps(holder: Element) -> dict[str, Element]:
    """The sentences that a target marks and leaves empty, by their ids."""
    target = holder.child("target")
    if not target or target.attributes.get("state") in _FINISHED:
        return {}
    marks = (mark for mark in _sentences(target) if "mid" in mark.attributes)
    return {mark.attributes["mid"]: mark for mark in marks if _is_blank(mark)}


def _filled(job: _Job, contents: list[str]) -> Iterator[Edit]:
    yield job.holder.children("target")[0].setting(TO_REVIEW_1)
    for gap, content in zip(job.gaps or (), contents, strict=True):
        start_tag = gap.start_tag.removesuffix(">").removesuffix("/")
        yield gap.start, gap.end, f"{start_tag}>{content}</{start_tag[1:].split()[0]}>"


def needs_target(holder: Element, source: Element, text: str) -> bool:
    """Some tools start a target as a copy of its source, and say so in its state."""
    if not (target := holder.child("target")):
        return True
    state = target.attributes.get("state") or holder.attributes.get("state")
    if _is_blank(target):
        return state not in _FINISHED
    return state in _UNTRANSLATED and text[target.inside] == text[source.inside]


def _is_blank(item: Element | str) -> bool:
    if isinstance(item, str):
        return not item.strip()
    return item.name in ("target", "mrk", "g") and all(map(_is_blank, item.content))


def _check_one_language(scope: Element, jobs: list[_Job], lang: str, name: str) -> None:
    """Version 2 is not valid if a target names any language but the file's."""
    filled = {job.holder for job in jobs}
    for holder in (
        part for unit in units_in(scope) for part in unit.children("segment", "ignorable")
    ):
        target = holder.child("target")
        other = target.inherited("xml:lang") if target and holder not in filled else None
        if other and other.lower() != lang.lower():
            raise InputError(
                f"{name}, line {holder.line}: this target is in {other[:40]!r}, and one file "
                f"cannot hold {lang!r} too. Export the sources again, with no targets."
            )


def _target(job: _Job, content: str, lang: str, text: str) -> Iterator[Edit]:
    source, old = job.source, job.holder.child("target")
    attributes = {
        k: v for k, v in source.attributes.items() if k.startswith(("xml:space", "xmlns"))
    }
    if source.inherited("xml:lang") or (old and "xml:lang" in old.attributes):
        attributes["xml:lang"] = lang
    if job.holder.name == "trans-unit":
        attributes |= TO_REVIEW_1
    elif job.holder.name == "segment":
        yield job.holder.setting(TO_REVIEW_2)

    like = old or source
    tag = re.split(r"[\s/>]", like.start_tag[1:])[0].removesuffix(like.name) + "target"
    start_tag = old.start_tag.removesuffix(">").removesuffix("/") if old else f"<{tag}"
    target = f"{with_attributes(start_tag + '>', attributes)}{content}</{tag}>"
    if old:
        yield old.start, old.end, target
    else:
        before = text[job.holder.start : source.start]
        yield source.end, source.end, before[len(before.rstrip()) :] + target
