"""PO, XLIFF and JSON as catalogues: translations that are found by a key, and merged by it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from keras_transformer.formats.segments import Document

AUTHOR = "keras-transformer"  # Of the notes that say what to check. They are nobody's work.


@dataclass(frozen=True, eq=False)
class Unit:
    """A PO entry, an XLIFF unit or a JSON value. Only its layout is left out of these strings."""

    key: str  # Its segments have the same.
    context: str  # As much of the key as holds from one file to another.
    source: str | None  # None in a translated JSON file, which does not hold it.
    translation: str  # Empty if there is none.
    remarks: str  # Its state and comments.
    place: str
    payload: Any  # What the format needs, to write it into another file.
    is_numbered: bool = False  # If so, its key changes when a unit is inserted before it.
    is_message: bool = True  # Not a header, or an obsolete entry.


class Kept(NamedTuple):
    unit: Unit  # Of another file of the same format.
    is_stale: bool = False  # Its source has changed or gone, so someone must look at it.


class Catalogue(Protocol):
    units: list[Unit]
    target_lang: str | None  # If the file declares it.

    def is_approved(self, unit: Unit) -> bool: ...

    def noted(self, notes: Mapping[Unit, str]) -> str | None:
        """The file's text, with a note on each of these units. None if the format has no notes."""

    def merged(
        self, document: Document, kept: Mapping[Unit, Kept], orphans: Sequence[Kept]
    ) -> tuple[Document, list[Unit]]:
        """This file's document, with only those segments that `kept` leaves to translate.

        `orphans` belong to none of its units. The list has all for which the file has no room.
        """
