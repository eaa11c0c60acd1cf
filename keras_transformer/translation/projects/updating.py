"""What the update of a catalogue and the update of prose have in common."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from keras_transformer.errors import InputError
from keras_transformer.formats.blocks import Unmatched
from keras_transformer.formats.segments import Document, Pieces, Segment
from keras_transformer.translation.memory import Memory
from keras_transformer.translation.notices import least_sure_first

STALE = "Its source has changed. The earlier translation is kept, so check it."


class Original(NamedTuple):
    data: bytes
    name: str
    format: str
    target_lang: str | None
    encoding: str | None = None
    source_lang: str | None = None


class Earlier(NamedTuple):
    """The translation that is there."""

    data: bytes
    name: str
    segments: str | None  # From the record, if that has this file.
    same_model: bool = False  # And the same glossary.
    same_memory: bool = False

    def is_outdated(self, segments: Sequence[Segment], memory: Memory) -> bool:
        """Whether the model's translation of these, which nobody has touched, is made again."""
        is_known = not self.same_memory and any(memory.find(each.pieces) for each in segments)
        return is_known or not self.same_model


class Result(NamedTuple):
    """A segment's translation."""

    pieces: Pieces
    warnings: Sequence[str]
    is_reused: bool


@dataclass
class Outcome:
    data: bytes
    segments: str  # For the record.
    to_check: list[tuple[str, Sequence[str]]] = field(default_factory=list)  # Places and warnings.
    dropped: list[str] = field(default_factory=list)  # The edits that the new file lacks.

    def warnings(self) -> list[str]:
        """Each with its place."""
        found = (f"{place}: {warning}" for place, each in self.to_check for warning in each)
        return sorted(found, key=least_sure_first)


class Update(Protocol):
    segments: Sequence[Segment]  # Those that are still to translate.
    kept: int
    reused: int
    document: Document  # The original.

    def finish(self, results: Sequence[Result]) -> Outcome: ...


@contextmanager
def reading_earlier() -> Iterator[None]:
    """A translation that someone has broken is left for them to mend."""
    try:
        yield
    except InputError as error:
        raise Unmatched(f"it cannot be read ({str(error).rstrip('.')})") from None


def quoted(place: str, *texts: str) -> str:
    """A place, and the first words of the source and of the translation that are there."""
    shown = (" ".join(text.replace("\0", " / ").split()) for text in texts)
    starts = (x if len(x) <= 40 else textwrap.wrap(x[:50], 40)[0] + "..." for x in shown if x)
    return ", ".join(filter(None, [place, " -> ".join(f'"{x}"' for x in dict.fromkeys(starts))]))
