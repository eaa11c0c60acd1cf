"""XLIFF 1.2 and 2, the files that translation tools pass to translators."""

from collections.abc import Iterator

from keras_transformer.corpus.files import File
from keras_transformer.corpus.formats.markup import (
    Element,
    declared_encoding,
    elements,
    inherited,
    segment_text,
)
from keras_transformer.corpus.languages import Languages, closeness, closest
from keras_transformer.corpus.pairs import Corpus
from keras_transformer.errors import InputError

_UNFINISHED = ("new", "needs-", "initial")  # How the states of drafts and fuzzy matches begin.


def read_xliff(file: File, asked: Languages) -> Corpus:
    directions = list(dict.fromkeys(_direction(segment) for _, segment in _segments(file)))
    direction = _choose(file, directions or [(None, None)], asked)
    empty = Corpus(str(file), "XLIFF", declared_encoding(file), *direction, place_name="unit")
    return empty.filled(
        (number, segment_text(segment.find("{*}source")), _translation(segment))
        for number, segment in _segments(file)
        if _direction(segment) == direction
    )


def _segments(file: File) -> Iterator[tuple[int, Element]]:
    """Whatever holds a source and a target: a unit in XLIFF 1.2, each segment of one in 2."""
    for number, unit in enumerate(elements(file, "trans-unit", "unit"), start=1):
        for segment in unit.findall("{*}segment") or [unit]:
            yield number, segment


def _direction(segment: Element) -> Languages:
    source = inherited(segment, "source-language") or inherited(segment, "srcLang")
    target = inherited(segment, "target-language") or inherited(segment, "trgLang")
    return source, target


def _choose(file: File, directions: list[Languages], asked: Languages) -> Languages:
    """XLIFF 1.2 may bundle documents that run between different languages."""
    if len(directions) == 1:
        return directions[0]
    forwards = [sum(map(closeness, asked, found)) for found in directions]
    backwards = [sum(map(closeness, asked, found[::-1])) for found in directions]
    best = closest(forwards + backwards)
    best = [index for index in best if index < len(directions)] or best
    if len(best) != 1:
        raise InputError(
            f"{file}: choose a direction with --source-lang and --target-lang. The choices are: "
            f"{', '.join(f'{source!r} to {target!r}' for source, target in directions[:40])}."
        )
    return directions[best[0] % len(directions)]


def _translation(segment: Element) -> str:
    target = segment.find("{*}target")
    if target is None or inherited(segment, "translate") == "no":
        return ""
    state = target.get("state") or segment.get("state", "")
    is_draft = state.startswith(_UNFINISHED) or segment.get("subState", "").endswith("needs-review")
    return "" if is_draft else segment_text(target)
