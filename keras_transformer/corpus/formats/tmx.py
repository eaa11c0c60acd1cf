"""TMX, the exchange format of translation memories. A unit may hold any number of languages."""

from collections.abc import Iterator

from keras_transformer.corpus.files import File
from keras_transformer.corpus.formats.markup import (
    XML,
    Element,
    declared_encoding,
    elements,
    segment_text,
    tag_of,
)
from keras_transformer.corpus.languages import Languages, choose_two, closeness, closest
from keras_transformer.corpus.pairs import Corpus
from keras_transformer.errors import InputError


def read_tmx(file: File, asked: Languages) -> Corpus:
    languages, original = _survey(file)
    if len(languages) < 2:
        raise InputError(f"{file} has no units in two languages. Export it with its translations.")
    # The file's own source language counts unless the flags have another use for it.
    own = closest([closeness(original, language) for language in languages])
    as_target = closest([closeness(asked[1], language) for language in languages])
    if not asked[0] and len(own) == 1 and own != as_target:
        asked = (languages[own[0]], asked[1])
    source, target = (languages[index] for index in choose_two(str(file), languages, asked))
    empty = Corpus(str(file), "TMX", declared_encoding(file), source, target, place_name="unit")
    return empty.filled(_entries(file, source.lower(), target.lower()))


def _survey(file: File) -> tuple[list[str], str | None]:
    """The file's languages, and the one that it calls its source."""
    languages: dict[str, str] = {}
    original = None
    for element in elements(file, "header", "tu"):
        if tag_of(element) == "header":
            original = element.get("srclang")
        for language in filter(None, map(_language, element.iterchildren("{*}tuv"))):
            languages.setdefault(language.lower(), language)
    return list(languages.values()), original


def _entries(file: File, source: str, target: str) -> Iterator[tuple[int, str, str]]:
    for number, unit in enumerate(elements(file, "tu"), start=1):
        segments: dict[str, Element] = {}
        for variant in unit.iterchildren("{*}tuv"):
            segments.setdefault(_language(variant).lower(), variant.find("{*}seg"))
        yield number, segment_text(segments.get(source)), segment_text(segments.get(target))


def _language(variant: Element) -> str:
    code = variant.get(XML + "lang") or variant.get("lang", "")  # TMX 1.1 has no prefix.
    return code.strip().replace("_", "-")
