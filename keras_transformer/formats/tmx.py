"""TMX, the exchange format of translation memories. A unit may hold any number of languages."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from keras_transformer.errors import NotACorpus
from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Corpus
from keras_transformer.formats.states import is_unfinished, names_state
from keras_transformer.formats.xml.inline import Inline
from keras_transformer.formats.xml.units import XML, Element, Units, declared_encoding, merged_codes
from keras_transformer.languages import Languages, choose_two, closeness, closest


def read_tmx(file: File, asked: Languages) -> Corpus:
    units = Units(file, "tu")
    combinations, original = units.survey(_survey)
    names = merged_codes(combinations, asked)
    languages = list(dict.fromkeys(names[code] for codes in combinations for code in codes))
    if len(languages) < 2:
        raise NotACorpus(f"{file} has no units in two languages. Export it with its translations.")
    # The file's own source language counts unless the flags have another use for it.
    own = closest([closeness(original, language) for language in languages])
    as_target = closest([closeness(asked[1], language) for language in languages])
    if not asked[0] and len(own) == 1 and own != as_target:
        asked = (languages[own[0]], asked[1])
    source, target = (languages[index] for index in choose_two(str(file), languages, asked))
    empty = Corpus(str(file), "TMX", declared_encoding(file), source, target, place_name="unit")
    return replace(empty.filled(_entries(units, names, source, target)), damaged=units.damaged)


def _survey(units: Units) -> tuple[list[tuple[str, ...]], str | None]:
    """The languages that stand together in a unit, and the one that the file calls its source."""
    combinations: dict[tuple[str, ...], None] = {}
    original = None
    for _, unit in units:
        if not combinations and (header := unit.getroottree().find("{*}header")) is not None:
            original = header.get("srclang")
        combinations[tuple(filter(None, map(_language, unit.iterchildren("{*}tuv"))))] = None
    return list(combinations), original


def _entries(
    units: Units, names: Mapping[str, str], source: str, target: str
) -> Iterator[tuple[int, str, str]]:
    for number, unit in units:
        variants: dict[str | None, Element] = {}
        for variant in unit.iterchildren("{*}tuv"):
            variants.setdefault(names.get(_language(variant)), variant)
        sides = [variants.get(source), variants.get(target)]
        one, other = (side if side is None else side.find("{*}seg") for side in sides)
        inline = Inline(unit, [one, other])
        if any(_is_draft(part) for part in (unit, *sides) if part is not None):
            yield number, "", ""
        else:
            yield number, inline.text(one), inline.text(other)


def _is_draft(element: Element) -> bool:
    """TMX has no states, but tools export theirs as properties."""
    return any(
        names_state(name := note.get("type", "")) and is_unfinished(note.text or "", name)
        for note in element.iterchildren("{*}prop")
    )


def _language(variant: Element) -> str:
    code = variant.get(XML + "lang") or variant.get("lang", "")  # TMX 1.1 has no prefix.
    return code.strip().replace("_", "-")
