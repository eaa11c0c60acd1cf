"""XLIFF as pairs: one for each segment, with no text if it is unfinished."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from keras_transformer.errors import InputError, OtherLanguages
from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Corpus, Pair
from keras_transformer.formats.states import is_unfinished
from keras_transformer.formats.xml.inline import Inline
from keras_transformer.formats.xml.units import (
    Element,
    Units,
    declared_encoding,
    inherited,
    merged_codes,
    own_attribute,
)
from keras_transformer.languages import Languages, closeness, closest


def read_xliff(file: File, asked: Languages) -> Corpus:
    units = Units(file, "trans-unit", "unit")
    declared = units.survey(lambda found: dict.fromkeys(_direction(unit) for _, unit in found))
    names = merged_codes(([code for code in codes if code] for codes in declared), asked)
    merged = {codes: (names.get(codes[0] or ""), names.get(codes[1] or "")) for codes in declared}
    direction = _choose(file, list(dict.fromkeys(merged.values())) or [(None, None)], asked)
    empty = Corpus(str(file), "XLIFF", declared_encoding(file), *direction, place_name="unit")
    wanted = {codes for codes in declared if merged[codes] == direction}
    corpus = empty.filled(_entries(units, wanted))
    return replace(corpus, damaged=units.damaged, catalogues=[("XLIFF", file)])


def _entries(units: Units, directions: Collection[Languages]) -> Iterator[tuple[int, str, str]]:
    document, defined = None, {}
    for number, unit in units:
        if _direction(unit) in directions:
            if (around := next(unit.iterancestors("{*}file"), None)) is not document:
                document, defined = around, _defined_tags(around)
            yield from ((number, *pair) for pair in unit_pairs(unit, defined))


def _defined_tags(document: Element | None) -> dict[str, str]:
    """Trados keeps the code of each <x/> in the header."""
    tags = () if document is None else document.iterfind("{*}header/{*}tag-defs/{*}tag")
    return {tag.get("id", ""): tag.findtext("{*}ph", "") for tag in tags}


def _direction(unit: Element) -> Languages:
    source = inherited(unit, "source-language") or inherited(unit, "srcLang")
    target = inherited(unit, "target-language") or inherited(unit, "trgLang")
    return source, target


def _choose(file: File, directions: list[Languages], asked: Languages) -> Languages:
    """XLIFF 1.2 may bundle documents that run between different languages."""
    if len(directions) == 1:
        return directions[0]
    ways = [*directions, *(found[::-1] for found in directions)]
    fits = [_fits(asked, way) for way in ways]
    best = closest(
        [fit * sum(map(closeness, asked, way)) for fit, way in zip(fits, ways, strict=True)]
    )
    best = [index for index in best if index < len(directions)] or best
    if len(best) == 1:
        return directions[best[0] % len(directions)]
    choices = ", ".join(f"{source!r} to {target!r}" for source, target in directions[:40])
    if not any(fits):
        raise OtherLanguages(
            f"{file} has nothing in {' and '.join(filter(None, asked))}. "
            f"The choices are: {choices}."
        )
    raise InputError(
        f"{file}: choose a direction with --source-lang and --target-lang. "
        f"The choices are: {choices}."
    )


def _fits(asked: Languages, found: Languages) -> bool:
    sides = zip(asked, found, strict=True)
    return all(closeness(flag, language) for flag, language in sides if flag and language)


_DRAFT = ("", "")  # With one side, a glossary would keep the term untranslated.
_DONE = ("translated", "reviewed", "signed-off", "final")
_SUGGESTED = ("fuzzy-match", "mt-suggestion", "tm-suggestion", "leveraged-mt", "x-fuzzy")


def unit_pairs(unit: Element, defined: Mapping[str, str]) -> Iterator[Pair]:
    holders = unit.findall("{*}segment") or [unit]  # XLIFF 2 has segments, and 1.2 has marks.
    sides = [s for h in holders for s in h.iterchildren("{*}source", "{*}seg-source", "{*}target")]
    inline = Inline(unit, sides, defined)
    for holder in holders:
        source, target = holder.find("{*}source"), holder.find("{*}target")
        wanted = _is_wanted(source, inherited(holder, "translate") != "no")
        is_draft = target is not None and _is_draft(holder, target)
        for one, other in _segments(holder, source, target, inline):
            yield (one, "") if not wanted else _DRAFT if is_draft else (one, other)


def _segments(holder: Element, source: Element, target: Element, inline: Inline) -> Iterator[Pair]:
    """Marks pair by their id, in whatever order. If they do not match, the unit is one pair."""
    segmented = holder.find("{*}seg-source")
    sources, targets = (
        _marked(segmented, inline) or _marked(source, inline),
        _marked(target, inline),
    )
    levels = {  # Trados escapes the space in the id of a split segment in one place only.
        level.get("id", "").replace("_x0020_", " "): level.get("conf", "")
        for level in holder.iterfind("{*}seg-defs/{*}seg")
    }
    whole = inline.text(target)
    if sources and (targets or not whole.strip()) and targets.keys() <= sources.keys():
        for key, one in sources.items():
            other = targets.get(key, "")
            yield (one, other) if other and _is_confirmed(levels.get(key), one, other) else _DRAFT
    else:
        one = inline.text(source)
        confirmed = all(_is_confirmed(level, one, whole) for level in levels.values())
        yield (one, whole) if confirmed and all(map(str.strip, targets.values())) else _DRAFT


def _marked(side: Element | None, inline: Inline) -> dict[str, str]:
    texts: dict[str, list[str]] = {}
    marks = () if side is None or not len(side) else side.iterfind(".//{*}mrk[@mtype='seg']")
    for index, mark in enumerate(marks):
        key = mark.get("mid", f"#{index}").replace("_x0020_", " ")
        texts.setdefault(key, []).append(inline.text(mark))
    return {key: " ".join(parts) for key, parts in texts.items()}


def _is_confirmed(level: str | None, source: str, target: str) -> bool:
    """Trados gives no level to a segment into which it has only copied the source."""
    return source != target if level == "" else not (level and is_unfinished(level))


def _is_draft(holder: Element, target: Element) -> bool:
    if status := own_attribute(holder, "status", "mqxliff"):
        return "Confirmed" not in status and status != "Proofread"
    if own_attribute(holder, "confirmed", "memsource") in ("0", "false"):
        return True
    state = target.get("state") or holder.get("state", "")
    qualifier, approved = target.get("state-qualifier", ""), holder.get("approved")
    if is_unfinished(state) or is_unfinished(holder.get("subState", "").rpartition(":")[2]):
        return True
    if approved == "yes" or state in _DONE:  # Then a match is only where the translator began.
        return qualifier.startswith("rejected")
    return approved == "no" or qualifier.startswith(("rejected", *_SUGGESTED))


def _is_wanted(element: Element | None, default: bool) -> bool:
    """Whether any of it is to be translated. In XLIFF 2, a mark overrules its unit."""
    if element is None or element.find(".//{*}mrk[@translate]") is None:
        return default
    if default and "".join([element.text or "", *(child.tail or "" for child in element)]).strip():
        return True
    return any(
        _is_wanted(child, {"yes": True, "no": False}.get(child.get("translate"), default))
        for child in element.iterchildren("{*}mrk", "{*}pc")
    )
