"""Putting paragraphs of an earlier translation into a Word file.

Word rewrites all of a file's XML when it saves, and renumbers links, notes and styles. So a
paragraph is compared by what a reader sees, and what it refers to is looked up anew.
"""

import hashlib
import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from html import unescape
from itertools import groupby

from keras_transformer.formats.blocks import TEXT, Block, Prose, Unmatched
from keras_transformer.formats.segments import Document, Edit, edited
from keras_transformer.formats.word.document import BETWEEN_PARTS, WordDocument

_LAYOUT, _PICTURES = "mlayout", "mpictures"
_SEEN = re.compile(
    r"<\w+:r[\s>]|<\w+:(?P<look>b|i|u|strike|color|highlight|vertAlign)(?P<value>\s[^<>]*)?/>"
    r"|<\w+:t(?:\s[^<>]*)?>(?P<text>[^<]*)"
    r"|<\w+:(?P<mark>ins|del|br|tab|drawing|(?:foot|end)noteReference|commentReference)[\s/>]"
    r'|\s(?:descr|title)="(?P<description>[^"]+)"'
)
_OFF = re.compile(r'val="(0|false|off|none|auto|baseline)"')
_RELATION = re.compile(r'(\sr:(?:id|embed|link|pict|dm|lo|qs|cs)=")([^"]*)')
_NOTE = re.compile(r'(<\w+:(footnote|endnote|comment)Reference\s[^<>]*?\bid=")(-?\d+)')
_RANGE = re.compile(r"<\w+:(?:bookmark|commentRange|perm)(Start|End)\s[^<>]*/>")
_STYLE = re.compile(r'(<\w+:[rp]Style\s+\w+:val=")([^"]*)')
_STYLE_NAME = re.compile(r'styleId="([^"]*)"[^<>]*>\s*<\w+:name\s+\w+:val="([^"]*)"')
_ROOT = re.compile(rf"(?:\A|{BETWEEN_PARTS})(?s:.*?)(<\w[^<>]*?)(?=/?>)")
_NAMESPACE = re.compile(r'\sxmlns:(\w+)="[^"]*"')


class WordProse(Prose):
    """Its blocks are the paragraphs' runs, and two that stand for its layout and its pictures."""

    def __init__(self, document: Document) -> None:
        assert isinstance(document, WordDocument)
        self._package, self._offsets = document.package, document.offsets
        self._targets = cache(self._read_targets)
        super().__init__(document)

    def _blocks(self) -> Iterator[Block]:
        text, passages = self.document.text, list(self._passages())
        layout = edited(text, ((*span, "") for span, _ in passages))
        yield Block(0, 1, _LAYOUT, re.sub(r"<\?xml.*?>|\s+", "", layout))
        for (start, end), segments in passages:
            targets = self._targets(self._part_at(start))
            seen = [*_seen(text[start:end])]
            seen += [targets.get(found[2], "") for found in _RELATION.finditer(text, start, end)]
            yield Block(start, end, TEXT, "\n".join(seen), segments)
        media = (part for part in self._package.parts if "/media/" in part)
        yield Block(len(text), len(text), _PICTURES, " ".join(sorted({*map(self._hash, media)})))

    def place(self, block: Block) -> str:
        if block.segments:
            return self.document.segments[block.segments[0]].place
        return "any to its layout or styles" if block.kind == _LAYOUT else "its pictures"

    def shown(self, block: Block) -> str:
        return self.words_of(block)

    def carried(self, old: Prose, kept: Sequence[Block], new: Sequence[Block]) -> str | None:
        assert isinstance(old, WordProse)
        if len(kept) != 1 or len(new) != 1:
            raise Unmatched("paragraphs have been added to it, removed or moved")
        if kept[0].kind == _LAYOUT:
            return None
        if kept[0].kind == _PICTURES:
            raise Unmatched("its pictures have been changed")
        xml = old.document.text[kept[0].start : kept[0].end]
        ours = self.document.text[new[0].start : new[0].end]
        theirs = old._targets(old._part_at(kept[0].start))
        ids = {target: id_ for id_, target in self._targets(self._part_at(new[0].start)).items()}
        old_notes, new_notes = (
            sorted((found[2], int(found[3])) for found in _NOTE.finditer(x)) for x in (xml, ours)
        )
        has_links = all(theirs.get(found[2]) in ids for found in _RELATION.finditer(xml))
        if not has_links or [x[0] for x in old_notes] != [x[0] for x in new_notes]:
            raise Unmatched(
                f"{old.place(kept[0])} has other links, notes, comments or pictures than its source"
            )
        notes = dict(zip(old_notes, new_notes, strict=True))
        styles = {name: id_ for id_, name in self._styles.items()}
        xml = _RELATION.sub(lambda found: found[1] + ids[theirs[found[2]]], xml)
        xml = _NOTE.sub(lambda found: f"{found[1]}{notes[found[2], int(found[3])][1]}", xml)
        xml = _STYLE.sub(lambda x: x[1] + styles.get(old._styles.get(x[2], ""), x[2]), xml)
        if {x[0] for x in _RANGE.finditer(xml)} == {x[0] for x in _RANGE.finditer(ours)}:
            return xml
        # The source's bookmarks are those that its cross-references name.
        starts, ends = (
            "".join(found[0] for found in _RANGE.finditer(ours) if found[1] == side)
            for side in ("Start", "End")
        )
        return starts + _RANGE.sub("", xml) + ends

    def declarations(self, text: str, carried: str, old: Prose) -> Iterator[Edit]:
        """Word uses namespaces of its own, which the source may lack."""
        known = {found[1]: found[0] for found in _NAMESPACE.finditer(old.document.text)}
        used = known.keys() & {*re.findall(r"[<\s](\w+):", carried)}
        for root in _ROOT.finditer(text):
            missing = sorted(used - {*_NAMESPACE.findall(root[1])})
            yield root.end(), root.end(), "".join(known[prefix] for prefix in missing)

    def _part_at(self, offset: int) -> str:
        return list(self._offsets)[bisect_right(list(self._offsets.values()), offset) - 1]

    def _read_targets(self, part: str) -> dict[str, str]:
        """For each relationship's id, an address or the hash of a part."""
        folder, name = posixpath.split(part)
        if (listing := f"{folder}/_rels/{name}.rels") not in self._package.parts:
            return {}
        targets = {}
        for relationship in self._package.read(listing)[1].children():
            target = relationship.attributes.get("Target", "")
            inner = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
            is_part = inner in self._package.parts
            targets[relationship.attributes.get("Id", "")] = (
                self._hash(inner) if is_part else target
            )
        return targets

    def _hash(self, part: str) -> str:
        return hashlib.sha256(self._package.parts[part]).hexdigest()

    @cached_property
    def _styles(self) -> dict[str, str]:
        """A style's name is the same in every language of Word. Its id is not."""
        return {id_: name.lower() for id_, name in _STYLE_NAME.findall(self.document.text)}


def _seen(xml: str) -> Iterator[str]:
    """The text with its emphasis, however it is cut into runs."""
    stretches, look = [], set[str]()
    for found in _SEEN.finditer(xml):
        if found["look"]:
            value = re.search(r'val="(?!(?:1|true|on)")([^"]*)', found["value"] or "")
            if not _OFF.search(found[0]):
                look.add(found["look"] + (value[1].lower() if value else ""))
        elif found["text"]:
            stretches.append((" ".join(sorted(look)), unescape(found["text"])))
        elif other := found["mark"] or found["description"]:
            stretches.append(("<>", unescape(other)))
        elif found["text"] is None:
            look = set()
    for key, group in groupby(stretches, lambda stretch: stretch[0]):
        yield f"{key}:{''.join(text for _, text in group)}"
