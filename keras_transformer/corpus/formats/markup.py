"""What TMX and XLIFF share: safe streaming of XML, and the text of a segment without its tags."""

import re
from collections.abc import Iterator
from typing import Any

from keras_transformer.corpus.files import File
from keras_transformer.errors import InputError

Element = Any  # An element of lxml, which ships no types.

XML = "{http://www.w3.org/XML/1998/namespace}"

# Inline tags that stand for the original document's formatting. Their content is code, not text.
_CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec"}
_PLACEHOLDER = re.compile(r"%(\d+\$|\(\w+\))?[-+#\d.]*l*[a-zA-Z@]|%\d+|[$%]?\{\{? ?[\w.$]+ ?\}\}?")
_LINE_BREAK = re.compile(r"lb|xlf:lb|<br ?/?>", re.IGNORECASE)
_SPACING = re.compile(r"[ \t\r\n]+")
_GAP = "\x00"  # Marks where a code was. XML cannot hold this character.


def elements(file: File, *tags: str, event: str = "end") -> Iterator[Element]:
    """Each element with one of the tags, in any namespace. It is freed when the next is read."""
    from lxml import etree

    with file.open() as stream:
        try:
            for _, element in etree.iterparse(
                stream,
                events=(event,),
                tag=[f"{{*}}{tag}" for tag in tags],
                encoding=file.encoding,
                resolve_entities="internal",
                load_dtd=False,
                no_network=True,
                remove_comments=True,
                remove_pis=True,
            ):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            cause = re.sub(r", (use|try) XML_PARSE_HUGE( option)?", "", error.msg)
            raise InputError(
                f"{file}, line {max(error.lineno or 1, 1)}: the XML cannot be read ({cause}). "
                "Mend that line or export the file again; if it is about bytes, give --encoding."
            ) from None
        except LookupError:
            raise InputError(
                f"{file}: XML has no encoding {file.encoding!r}. Try another of its names."
            ) from None


def declared_encoding(file: File) -> str:
    """The encoding in which the parser reads the file, for the summary."""
    start = file.read(200)
    declared = re.search(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""", start)
    default = "utf-16" if b"\0" in start else "utf-8"
    return file.encoding or (declared[1].decode().lower() if declared else default)


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def inherited(element: Element, attribute: str) -> str | None:
    """An attribute of the element, or of the nearest one around it that has it."""
    while element is not None and element.get(attribute) is None:
        element = element.getparent()
    return None if element is None else element.get(attribute)


def segment_text(segment: Element | None) -> str:
    """The words of a segment: formatting goes, and placeholders such as %s stay."""
    if segment is None:
        return ""
    text = "".join(_pieces(segment))
    if _GAP in text:  # "A <image/> dog" should keep one space, not two.
        text = re.sub(f"(?<= ){_GAP}[{_GAP} ]*", "", text).replace(_GAP, "")
    if "\n" in text and inherited(segment, XML + "space") != "preserve":
        text = _SPACING.sub(" ", text)  # The XML was wrapped and indented, not the sentence.
    return text


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if tag_of(child) in _CODES:
            yield _code_text(child)
        else:
            yield from _pieces(child)
        yield child.tail or ""


def _code_text(code: Element) -> str:
    attributes = ("equiv-text", "equiv", "disp", "ctype", "type", "subType")
    for clue in filter(None, [code.text, *map(code.get, attributes)]):
        if _PLACEHOLDER.fullmatch(clue):
            return clue
        if _LINE_BREAK.fullmatch(clue):
            return f"{_GAP} {_GAP}"
    return _GAP
