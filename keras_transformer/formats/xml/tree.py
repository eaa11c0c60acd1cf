"""XML as a tree that knows where each element is in the text, so that it can be edited in place.

lxml does not tell where, and writing its tree out again respells tags, entities and line ends.
"""

import codecs
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from typing import NoReturn
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from keras_transformer.errors import InputError
from keras_transformer.formats.encodings import decoded
from keras_transformer.formats.segments import Edit, edited, without_controls

MAX_DEPTH = 100
_MAX_NAMESPACE = 500  # Characters. The parser repeats them in the name of every element.

_DECLARATION = re.compile(r"""\ufeff?<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_TAG = re.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""(?<!\s)(\s++)([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")


@dataclass(slots=True, eq=False)
class Element:
    name: str
    attributes: dict[str, str]
    parent: "Element | None"
    line: int
    text: str = field(repr=False)  # The whole file.
    start: int
    inner_start: int  # After the start tag.
    inner_end: int  # Before the end tag. An element such as <x/> has none.
    end: int
    content: "list[str | Element]" = field(default_factory=list)

    @property
    def inside(self) -> slice:
        return slice(self.inner_start, self.inner_end)

    @property
    def start_tag(self) -> str:
        return self.text[self.start : self.inner_start]

    @property
    def end_tag(self) -> str:
        return self.text[self.inner_end : self.end]

    def children(self, *names: str) -> list["Element"]:
        """With no names, all of them."""
        elements = (item for item in self.content if isinstance(item, Element))
        return [each for each in elements if not names or each.name in names]

    def child(self, name: str) -> "Element | None":
        return next(iter(self.children(name)), None)

    def inherited(self, attribute: str) -> str | None:
        if attribute in self.attributes or self.parent is None:
            return self.attributes.get(attribute)
        return self.parent.inherited(attribute)

    def setting(self, attributes: dict[str, str]) -> Edit:
        return self.start, self.inside.start, with_attributes(self.start_tag, attributes)


def read_xml(data: bytes, name: str) -> tuple[str, Element]:
    """The text, which now declares UTF-8, and its root."""
    text = decoded(data, name, declared=declared_in(data)).text
    if (declared := _DECLARATION.match(text)) and declared[1].lower() != "utf-8":
        text = edited(text, [(*declared.span(1), "UTF-8")])
    text = "\ufeff" * data.startswith(codecs.BOM_UTF8) + text
    return text, parse_xml(text, name, "Mend that line, or export the file again.")


def parse_xml(
    text: str, name: str, advice: str, max_depth: int = MAX_DEPTH, own: Collection[str] = ()
) -> Element:
    """Names lack the root's prefix. Or, given `own` namespaces, those of others read "URI name"."""
    data = text.encode()
    parser = expat.ParserCreate("utf-8", " " if own else None)
    parser.buffer_text = parser.specified_attributes = True
    stack = [Element("", {}, None, 0, text, 0, 0, 0, 0)]
    prefix = ""
    bytes_done = characters_done = 0

    def next_tag() -> tuple[int, int]:
        nonlocal bytes_done, characters_done  # Expat counts bytes, and we need characters.
        characters_done += len(data[bytes_done : parser.CurrentByteIndex].decode())
        bytes_done = parser.CurrentByteIndex
        tag = _TAG.match(text, characters_done)
        return characters_done, tag.end() if tag else characters_done

    @cache
    def short(name: str) -> str:
        namespace, _, local = name.rpartition(" ")
        return local if namespace in own else name

    def refuse(cause: str) -> NoReturn:
        raise InputError(f"{name}, line {parser.CurrentLineNumber}: {cause}. {advice}") from None

    def begin(tag: str, attributes: dict[str, str]) -> None:
        nonlocal prefix
        if len(stack) > max_depth:
            refuse(f"elements are nested more than {max_depth} deep")
        if len(stack) == 1 and not own:
            prefix = tag[: tag.find(":") + 1]
        tag, (start, end) = short(tag).removeprefix(prefix), next_tag()
        attributes = {short(key): value for key, value in attributes.items()}
        line = parser.CurrentLineNumber
        stack.append(Element(tag, attributes, stack[-1], line, text, start, end, end, end))
        stack[-2].content.append(stack[-1])

    def finish(_: str) -> None:
        element = stack.pop()
        if text[element.inner_start - 2] != "/":
            element.inner_end, element.end = next_tag()

    def refuse_entity(entity: str, *_: object) -> None:
        """An entity can name a file or an address, or grow without bound."""
        refuse(f"the entity {entity[:40]!r} is not read, so its text must be written out")

    def check_namespace(_: str | None, address: str | None) -> None:
        if len(address or "") > _MAX_NAMESPACE:
            refuse("a namespace is too long")

    parser.StartElementHandler, parser.EndElementHandler = begin, finish
    parser.CharacterDataHandler = lambda characters: stack[-1].content.append(characters)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    parser.StartNamespaceDeclHandler = check_namespace
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        refuse(f"the XML cannot be read ({expat.ErrorString(error.code)})")
    return stack[0].children()[0]


def with_attributes(start_tag: str, attributes: dict[str, str]) -> str:
    """Those that the tag has keep their places, and new ones go last."""
    present = {found[2]: found for found in _ATTRIBUTE.finditer(start_tag)}
    end = len(start_tag.removesuffix(">").removesuffix("/").rstrip())
    edits = []
    for name, value in attributes.items():
        spelling = f"{name}={quoteattr(without_controls(value))}"
        found = present.get(name)
        edits.append((found.end(1), found.end(), spelling) if found else (end, end, f" {spelling}"))
    return edited(start_tag, edits)


def as_text(text: str, newline: str) -> str:
    return escape(without_controls(text), {"\r": "&#13;"}).replace("\n", newline)


def declared_in(data: bytes) -> str:
    """XML with no declaration is UTF-8. So is one that says UTF-16, and is legible as bytes."""
    declared = _DECLARATION.match(data[:200].decode("latin-1"))
    return declared[1] if declared and declared[1].lower() != "utf-16" else "utf-8"
