"""XLIFF 1.2 and 2, the files that translation tools pass to translators."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from keras_transformer.corpus.errors import OtherLanguages
from keras_transformer.corpus.files import File
from keras_transformer.corpus.formats.markup import Element, Units, declared_encoding, inherited
from keras_transformer.corpus.formats.regions import merged_codes
from keras_transformer.corpus.formats.xliff_units import unit_pairs
from keras_transformer.corpus.languages import Languages, closeness, closest
from keras_transformer.corpus.pairs import Corpus
from keras_transformer.errors import InputError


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
