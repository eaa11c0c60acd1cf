"""The memory's approved translation of a unit that has the same context and the same source."""

from collections.abc import Iterator
from functools import lru_cache

from keras_transformer.errors import InputError
from keras_transformer.formats.catalogues import Unit
from keras_transformer.formats.documents import parse_catalogue
from keras_transformer.formats.json.merging import remembered
from keras_transformer.translation.memory import Memory, placeholders_in


def approved(memory: Memory, kind: str, lang: str | None, unit: Unit) -> Unit | None:
    """Of several the last wins, unless it lacks a placeholder."""
    if not (memory.corpus.messages or memory.corpus.catalogues):
        return None
    known = _index(memory, kind, lang)
    found = known.get((unit.key, unit.source)) or known.get((unit.context, unit.source))
    if not found:
        return None
    # A language with one plural form has no use for a placeholder that only the singular has.
    wanted = placeholders_in((str(unit.source).rpartition("\0")[2],))
    return found if wanted.keys() <= placeholders_in((found.translation,)).keys() else None


@lru_cache(maxsize=8)
def _index(memory: Memory, kind: str, lang: str | None) -> dict[tuple[str, str | None], Unit]:
    units = list(_units(memory, kind, lang))
    return {(x.context, x.source): x for x in units} | {(x.key, x.source): x for x in units}


def _units(memory: Memory, kind: str, lang: str | None) -> Iterator[Unit]:
    if kind not in ("PO", "XLIFF"):
        yield from (remembered(*message) for message in memory.corpus.messages)
    for file in (file for found, file in memory.corpus.catalogues if found == kind):
        try:
            catalogue = parse_catalogue(file.read(), str(file), kind, lang)
        except InputError:
            continue  # A corpus may have damaged units. Its pairs still match by their text.
        yield from (x for x in catalogue.units if x.translation and catalogue.is_approved(x))
