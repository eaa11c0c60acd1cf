"""XML as a tree that knows where each element is in the text, so that it can be edited in place.

lxml does not tell where, and writing its tree out again respells tags, entities and line ends.
"""

import codecs
import re
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from keras_transformer.documents.editing import LINE_END, printable
from keras_transformer.documents.segments import Edit, edited
from keras_transformer.errors import InputError

MAX_DEPTH = 100

_DECLARATION = re.compile(r"""\ufeff?<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_TAG = re.compile(r"""<(?:[^>"']|"[^"]*"|'[^']*')*+>""")
_ATTRIBUTE = re.compile(r"""(?<!\s)(\s++)([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")


@dataclass(eq=False)
class Element:
    name: str  # Without its prefix, if that is the root's.
    attributes: dict[str, str]
    parent: "Element | None"
    line: int
    start: int
    start_tag: str
    end_tag: str = ""  # An element such as <x/> has none.
    end: int = 0
    content: "list[str | Element]" = field(default_factory=list)

    @property
    def inside(self) -> slice:
        return slice(self.start + len(self.start_tag), self.end - len(self.end_tag))

    def children(self, *names: str) -> list["Element"]:
        return [item for item in self.content if isinstance(item, Element) and item.name in names]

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
    text = _decoded(data, name)
    data = text.encode()
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = parser.specified_attributes = True
    stack = [Element("", {}, None, 0, 0, "")]
    prefix = ""
    bytes_done = characters_done = 0

    def position() -> int:
        """Expat counts bytes."""
        nonlocal bytes_done, characters_done
        characters_done += len(data[bytes_done : parser.CurrentByteIndex].decode())
        bytes_done = parser.CurrentByteIndex
        return characters_done

    def tag_at(start: int) -> str:
        found = _TAG.match(text, start)
        return found[0] if found else ""

    def refuse(cause: str) -> NoReturn:
        place = f"{name}, line {parser.CurrentLineNumber}"
        raise InputError(f"{place}: {cause}. Mend that line, or export the file again.") from None

    def begin(tag: str, attributes: dict[str, str]) -> None:
        nonlocal prefix
        if len(stack) > MAX_DEPTH:
            refuse(f"elements are nested more than {MAX_DEPTH} deep")
        if len(stack) == 1:
            prefix = tag[: tag.find(":") + 1]
        start, line = position(), parser.CurrentLineNumber
        element = Element(
            tag.removeprefix(prefix), attributes, stack[-1], line, start, tag_at(start)
        )
        stack[-1].content.append(element)
        stack.append(element)

    def finish(_: str) -> None:
        element = stack.pop()
        element.end = element.inside.start
        if not element.start_tag.endswith("/>"):
            element.end_tag = tag_at(position())
            element.end = position() + len(element.end_tag)

    def refuse_entity(entity: str, *_: object) -> None:
        """An entity can name a file or an address, or grow without bound."""
        refuse(f"the entity {entity[:40]!r} is not read, so its text must be written out")

    parser.StartElementHandler, parser.EndElementHandler = begin, finish
    parser.CharacterDataHandler = lambda characters: stack[-1].content.append(characters)
    parser.EntityDeclHandler = refuse_entity
    parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        refuse(f"the XML cannot be read ({expat.ErrorString(error.code)})")
    return text, next(item for item in stack[0].content if isinstance(item, Element))


def with_attributes(start_tag: str, attributes: dict[str, str]) -> str:
    """Those that the tag has keep their places, and new ones go last."""
    present = {found[2]: found for found in _ATTRIBUTE.finditer(start_tag)}
    end = len(start_tag.removesuffix(">").removesuffix("/").rstrip())
    edits = []
    for name, value in attributes.items():
        spelling = f"{name}={quoteattr(printable(value))}"
        found = present.get(name)
        edits.append((found.end(1), found.end(), spelling) if found else (end, end, f" {spelling}"))
    return edited(start_tag, edits)


def as_text(text: str, newline: str) -> str:
    return escape(printable(text), {"\r": "&#13;"}).replace("\n", newline)


def _decoded(data: bytes, name: str) -> str:
    declared = _DECLARATION.match(data[:200].decode("latin-1"))
    encoding = declared[1] if declared else "utf-8"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif encoding.lower() == "utf-16":  # It cannot be, as the declaration was legible.
        encoding = "utf-8"
    try:
        text = data.decode(encoding).encode().decode()
    except UnicodeDecodeError as error:
        line = len(LINE_END.findall(data[: error.start].decode("latin-1"))) + 1
        raise InputError(
            f"{name}, line {line}: this is not {encoding}. Declare its encoding on line 1."
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"{name}, line 1: it cannot be read as {encoding!r}. Save and declare it as UTF-8."
        ) from None
    if (declared := _DECLARATION.match(text)) and declared[1].lower() != "utf-8":
        return edited(text, [(*declared.span(1), "UTF-8")])
    return text
