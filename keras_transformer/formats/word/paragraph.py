"""What a Word paragraph holds: text, links, fields, notes, pictures and tracked changes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.sax.saxutils import quoteattr

from keras_transformer.errors import InputError
from keras_transformer.formats.inline_markup import Item, Markup
from keras_transformer.formats.passages import MAX_DEPTH, Source
from keras_transformer.formats.word.looks import (
    Atom,
    Text,
    as_runs,
    commonest_look,
    look_of,
    styled,
)
from keras_transformer.formats.word.package import child, text_of
from keras_transformer.formats.word.scripts import Script, set_direction
from keras_transformer.formats.xml.tree import Element

_MAX_GROWTH = 100  # How many times larger a paragraph's XML may get.
_WRAPPERS = {"hyperlink", "fldSimple", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo"}
# Word fills these content controls by itself, and would undo a translation.
_FILLED = re.compile(r"\b(dataBinding|date|dropDownList|comboBox|checkbox|citation|equation)$")
_STALE = {"proofErr", "lastRenderedPageBreak", "softHyphen"}  # About the old words only.
_BREAKS = {"br", "cr", "tab", "ptab"}
_POINTS = {"del", "moveFrom", "delText", "commentReference", "annotationRef"}
_POINTS |= {"footnoteReference", "endnoteReference", "footnoteRef", "endnoteRef"}
_FLOATS = re.compile(r"<\w+:anchor\b")  # A picture or box that is not in the line.
_RANGE = re.compile(r"(\w+?)(?:Range)?(?:Start|End)")  # Of a bookmark, a comment or a move.
_CODE_STYLE = re.compile(
    r"(Source|HTML|Inline)?Code(Char|Block)?|Verbatim.*|SourceText|.*Preformatted.*"
)

PICTURES = (  # The element that describes one, in the usual namespace and in "Strict Open XML".
    "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing docPr",
    "http://purl.oclc.org/ooxml/drawingml/wordprocessingDrawing docPr",
)
_ATTRIBUTE = re.compile(r"""(?<=\s)([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_FILE_NAME = re.compile(r"\Ahttps?://|\.(?:bmp|[ew]mf|gif|jpe?g|png|svg|tiff?)\Z", re.IGNORECASE)


def read_description(source: Source, picture: Element, place: str) -> None:
    """A picture's alternative text and title, unless Word only put the file's name there."""
    for attribute in _ATTRIBUTE.finditer(source.text, picture.start, picture.inner_start):
        text = picture.attributes[attribute[1]] if attribute[1] in ("descr", "title") else ""
        if not _FILE_NAME.search(text):
            source.add(*attribute.span(2), [text], _spell_attribute, place)


def _spell_attribute(items: list[Item]) -> list[Item]:
    return [quoteattr("".join(map(str, items)))]


def _is_code(properties: Element | None, style: str) -> bool:
    named = child(properties, style)
    return bool(named and _CODE_STYLE.fullmatch(named.attributes.get("val", "")))


@dataclass
class Paragraph:
    source: Source
    element: Element
    place: str
    script: Script | None  # Of the translation.

    def read(self) -> None:
        content = [node for node in self.element.children() if node.name != "pPr"]
        atoms = self._atoms(content)
        plain = commonest_look(atoms)
        if _is_code(child(self.element, "pPr"), "pStyle"):
            return
        if self.script:
            set_direction(self.source, self.element, self.script)
        if plain:
            self._check_size(atoms)
            items = list(styled(_without_cursor(atoms), plain))
            start, end = content[0].start, content[-1].end
            self.source.add(
                start, end, items, lambda new: as_runs(new, plain, self.script), self.place
            )

    def _check_size(self, atoms: list[Atom]) -> None:
        """Each piece is written as a run of its own, with a copy of some run's formatting."""
        runs = (atom.look.start for atom in atoms if isinstance(atom, Text))
        copied = sum(part.stop - part.start for part in _parts(atoms) if isinstance(part, slice))
        copied += max(run.stop - run.start for run in runs) * len(atoms)
        if copied > _MAX_GROWTH * (self.element.end - self.element.start):
            raise InputError(
                f"{self.source.name}, {self.place}: its formatting is too large to repeat for each "
                "piece of its text. Clear that paragraph's formatting in Word."
            )

    def _atoms(self, nodes: Sequence[Element]) -> list[Atom]:
        atoms: list[Atom] = []
        fields: list[int] = []  # Where each unfinished field begins.
        for node in nodes:
            for atom in self._run(node) if node.name == "r" else self._not_a_run(node):
                atoms.append(atom)
                if _role(atom) == "begin":
                    fields.append(len(atoms) - 1)
                elif _role(atom) == "end" and fields:
                    start = fields.pop()
                    atoms[start:] = _field(atoms[start:])
                if len(fields) > MAX_DEPTH:
                    raise self.source.too_deep(self.place)
        # Those still unfinished, such as a table of contents, end somewhere else.
        return [_settled(atom) for atom in atoms]

    def _not_a_run(self, node: Element) -> Iterator[Atom]:
        whole = [slice(node.start, node.end)]
        if node.name in _STALE:
            return
        if content := _content(node):
            yield Markup("open", f"<{node.name}>", [slice(node.start, content[0].start)], "link")
            yield from self._atoms(content)
            yield Markup("close", f"</{node.name}>", [slice(content[-1].end, node.end)])
        elif mark := _RANGE.fullmatch(node.name):
            role = "cursor" if node.attributes.get("name") == "_GoBack" else ""
            thread = f"{mark[1]} {node.attributes.get('id')}"
            yield Markup("point", f"<{node.name}>", whole, role, thread)
        else:
            yield Markup("point" if node.name in _POINTS else "word", _label(node), whole)

    def _run(self, run: Element) -> Iterator[Atom]:
        properties = child(run, "rPr")
        look = look_of(self.source, run)
        hidden = child(properties, "vanish")
        is_hidden = hidden and hidden.attributes.get("val") not in ("0", "false", "off")
        for node in run.children():
            parts = look.around(slice(node.start, node.end))
            if node is properties or node.name in _STALE:
                continue
            if node.name == "fldChar":
                role = node.attributes.get("fldCharType", "")
                yield Markup("point", "<field>", parts, role, "field")
            elif node.name == "instrText":
                yield Markup("point", text_of(node), parts, "instruction", "field")
            elif is_hidden or node.name in _POINTS:
                yield Markup("point", _label(node), parts)
            elif node.name == "ruby" and (base := child(node, "rubyBase")):
                yield from self._atoms(base.children())  # Its readings are untrue of a translation.
            elif node.name == "t" and _is_code(properties, "rStyle"):
                yield Markup("word", text_of(node), parts)
            elif node.name in ("t", "noBreakHyphen"):
                text = text_of(node) if node.name == "t" else "-"
                yield Text(re.sub(r"[\r\n]", " ", text), look, parts)
            elif _FLOATS.search(self.source.text, node.start, node.end):
                yield Markup("point", _label(node), parts)
            else:
                yield Markup("break" if node.name in _BREAKS else "word", _label(node), parts)


def _content(node: Element) -> list[Element]:
    """The runs that a link, a tracked insertion or the like is around, if they are to translate."""
    if node.name == "sdt":
        properties, node = child(node, "sdtPr"), child(node, "sdtContent") or node
        if node.name == "sdt" or is_filled(properties):
            return []
    elif node.name not in _WRAPPERS or "HYPERLINK" not in node.attributes.get("instr", "HYPERLINK"):
        return []
    return [inner for inner in node.children() if not inner.name.endswith("Pr")]


def is_filled(properties: Element | None) -> bool:
    return bool(properties and any(_FILLED.search(node.name) for node in properties.children()))


def _field(atoms: list[Atom]) -> list[Atom]:
    """A link's text is translated. Any other field's is Word's to work out, as a page number is."""
    code = "".join(a.code for a in atoms if isinstance(a, Markup) and a.role == "instruction")
    shown = next((i + 1 for i, atom in enumerate(atoms) if _role(atom) == "separate"), 0)
    if shown and code.lstrip().upper().startswith("HYPERLINK"):
        opening = Markup("open", "<hyperlink>", _parts(atoms[:shown]), "link")
        return [opening, *atoms[shown:-1], Markup("close", "</hyperlink>", _parts(atoms[-1:]))]
    is_seen = shown or not re.match(r"\s*(XE|TC|TA)\b", code)  # Entries for an index are not.
    return [Markup("word" if is_seen else "point", f"{{{code}}}", _parts(atoms))]


def _settled(atom: Atom) -> Atom:
    is_field = isinstance(atom, Markup) and atom.thread == "field"
    return Markup("point", "<field>", _parts([atom]), thread="field") if is_field else atom


def _parts(atoms: Sequence[Atom]) -> list[slice | str]:
    return [part for a in atoms for part in (a.parts if isinstance(a, Text) else a.payload)]


def _role(atom: Atom) -> str:
    return atom.role if isinstance(atom, Markup) else ""


def _label(node: Element) -> str:
    return f"<{node.name.rpartition(' ')[2]}>"


def _without_cursor(atoms: list[Atom]) -> list[Atom]:
    """Word bookmarks the last edit, often in the middle of a word. That mark goes to the front."""
    threads = {atom.thread for atom in atoms if isinstance(atom, Markup) and atom.role == "cursor"}
    return sorted(atoms, key=lambda atom: getattr(atom, "thread", None) not in threads)
