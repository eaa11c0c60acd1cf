"""Word's formatting as pairs of tags, and back.

Word has no <b>...</b>. A paragraph is a row of runs, each with its whole formatting, and Word cuts
runs wherever someone once typed or a spelling was doubted. So we join the runs that look alike,
take the commonest look as plain, and make a pair of tags only for what differs from it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any
from xml.sax.saxutils import escape

from keras_transformer.formats.inline_markup import Item, Markup
from keras_transformer.formats.passages import Source
from keras_transformer.formats.word.package import prefix
from keras_transformer.formats.word.scripts import Script, runs_in
from keras_transformer.formats.xml.tree import Element

_NOT_A_LOOK = {"lang", "noProof", "webHidden", "bCs", "iCs", "szCs", "rtl", "cs"}
_NOT_A_LOOK |= {"spacing", "kern", "w"}  # A file made from a PDF sets these every few letters.


@dataclass(frozen=True)
class Look:
    """A run's formatting. Two are equal if a reader could not tell them apart."""

    key: frozenset[Any]
    start: slice = field(compare=False)  # The run's start tag and properties.
    prefix: str = field(compare=False)
    run: Element = field(compare=False)

    def around(self, content: slice | str) -> list[slice | str]:
        """The parts of a run that has this look."""
        return [self.start, content, f"</{self.prefix}r>"]


@dataclass(frozen=True)
class Text:
    text: str
    look: Look
    parts: list[slice | str]  # A run of its own, in case it turns out to be a field's result.


@dataclass(frozen=True, eq=False)
class _Restyle(Markup):
    look: Look | None = None


Atom = Text | Markup


def look_of(source: Source, run: Element) -> Look:
    properties = [first for first in run.children()[:1] if first.name == "rPr"]
    key = set()
    for node in properties[0].children() if properties else []:
        values = frozenset((k, v) for k, v in node.attributes.items() if k != "hint")
        if node.name not in _NOT_A_LOOK and (values or node.name != "rFonts"):
            key.add((node.name, values, source.text[node.inner_start : node.inner_end]))
    start = slice(run.start, properties[0].end if properties else run.inner_start)
    return Look(frozenset(key), start, prefix(run), run)


def commonest_look(atoms: list[Atom]) -> Look | None:
    lengths: Counter[Look] = Counter()
    for text in (atom for atom in atoms if isinstance(atom, Text)):
        lengths[text.look] += len(text.text.strip())
    return max(lengths, key=lengths.__getitem__, default=None)


def styled(atoms: list[Atom], plain: Look) -> Iterator[Item]:
    """Text, with a pair of tags around each stretch that does not look plain."""
    for _, group in groupby(atoms, lambda a: getattr(a, "kind", "") in ("open", "close")):
        stretch = list(group)
        for look, run in groupby(zip(_looks(stretch, plain), stretch, strict=True), lambda x: x[0]):
            items = [atom.text if isinstance(atom, Text) else atom for _, atom in run]
            if look == plain:
                yield from items
            else:
                is_raised = any(name == "vertAlign" for name, *_ in look.key ^ plain.key)
                role = "fixed" if is_raised else "look"
                yield _Restyle("open", "<formatting>", [], role, look=look)
                yield from items
                yield _Restyle("close", "</formatting>", [], role)


def _looks(atoms: list[Atom], plain: Look) -> list[Look]:
    """A tag or a lone space has the look of the text on both sides of it, or else is plain."""
    own = [a.look if isinstance(a, Text) and a.text not in ("", " ") else None for a in atoms]
    sides = zip(_latest(own), reversed([*_latest(reversed(own))]), strict=True)
    return [left if left and left == right else plain for left, right in sides]


def _latest(looks: Iterable[Look | None]) -> Iterator[Look | None]:
    latest = None
    for look in looks:
        yield (latest := look or latest)


def as_runs(items: list[Item], plain: Look, script: Script | None) -> Iterator[Item]:
    looks = [plain]
    for item in items:
        if isinstance(item, _Restyle):
            looks = [*looks, item.look] if item.look else looks[:-1]
        elif isinstance(item, str):
            look, w = looks[-1], looks[-1].prefix
            line = item.replace("\n", " ")
            for start, text in (
                runs_in(script, look.run, line) if script else [([look.start], line)]
            ):
                content = f'<{w}t xml:space="preserve">{escape(text)}</{w}t></{w}r>'
                yield Markup("word", "", [*start, content])
        else:
            yield item
