"""Web pages, and fragments of them."""

import re
from collections.abc import Iterator
from html import escape

from w3lib.encoding import html_body_declared_encoding

from keras_transformer.errors import InputError
from keras_transformer.formats.html.syntax import BLOCKS, COMMENT, TEXT, UNFINISHED, Element, values
from keras_transformer.formats.html.text import TEMPLATE, HtmlText, checked_source, is_translated
from keras_transformer.formats.passages import Source
from keras_transformer.formats.segments import Document, Edit, Translations, edited
from keras_transformer.languages import is_right_to_left

_CHARSET = re.compile(r"""\b(?:charset|encoding)\s*+=\s*+["']?\s*+([\w.:-]+)""", re.IGNORECASE)
_DOCTYPE = re.compile("<!doctype", re.IGNORECASE)
_IS_A_TEMPLATE = re.compile(rf"\A---|<\?(?!xml)|{TEMPLATE}")


def declared_encoding(data: bytes) -> str | None:
    """The codec for the encoding that a page names, as browsers take it: Latin-1 means cp1252."""
    encoding = html_body_declared_encoding(data)
    return None if encoding == "replacement" else encoding  # Browsers refuse those encodings.


def read_html(text: str, name: str, target_lang: str | None) -> Document:
    """The result is in UTF-8, and says so. Its `lang` attributes name `target_lang`, if given."""
    source = checked_source(text, name)
    target_lang = target_lang and escape(target_lang.replace("_", "-"))
    reader = HtmlText(source, text, target_lang=target_lang)
    root = reader.parse()
    first = {element.name: element for element in reversed(list(_elements(root)))}
    if cut := first.get(UNFINISHED):
        raise InputError(
            f"{name}, {source.place(cut.start)}: the tag or comment that starts with "
            f"{text[cut.start : cut.start + 20]!r} never ends, which hides the rest of the page. "
            "Add its closing quote, > or -->. If the file was cut short, copy it again."
        )
    if page := first.get("html"):
        reader.lang = page.attributes.get("lang") or page.attributes.get("xml:lang") or None
    wanted = {}  # The attributes that <html> lacks.
    if target_lang and (not page or is_translated(page)):
        wanted = {"lang": target_lang} | _set_direction(source, root, reader.lang, target_lang)
    missing = "".join(
        f' {k}="{v}"' for k, v in wanted.items() if not page or k not in page.attributes
    )
    if page and missing:
        source.change(page.start + len("<html"), page.start + len("<html"), missing)
    reader.read(root.children)

    charsets = list(_charsets(text, root))
    for _, charset in charsets:
        if charset[1].lower() not in ("utf-8", "utf8"):
            source.change(*charset.span(1), "utf-8")
    is_declared = any(node.name == "meta" or name.endswith(".xhtml") for node, _ in charsets)
    doctypes = (x.end for x in root.children if x.name == COMMENT and _DOCTYPE.match(text, x.start))
    top = next(doctypes, None)
    is_page = bool(top or first.keys() & {"html", "head", "body"})

    def edits(translations: Translations) -> Iterator[Edit]:
        yield from (found := source.edits(translations))
        if not target_lang:
            return
        # Without this, browsers guess an encoding. A template's is for the whole page to declare.
        meta = "" if is_declared else '<meta charset="utf-8" />'
        if not is_page:
            is_ascii = None not in translations and edited(text, found).isascii()
            is_file = name.lower().endswith((".html", ".htm"))  # Not a snippet in a request.
            meta *= is_file and not (is_ascii or _IS_A_TEMPLATE.search(text))
        start = top or _first_content(text, root)
        if is_page and not page and (top or not _IS_A_TEMPLATE.search(text)):
            yield start, start, f"<html{missing}>"  # The tag is optional, and so is its end tag.
        head = first.get("head") or page
        if meta:
            yield (at := head.inner_start if head else start), at, meta

    return Document(text, source.segments(), edits, reader.lang)


def _elements(element: Element) -> Iterator[Element]:
    waiting = [element]
    while waiting:
        yield (element := waiting.pop())
        waiting += reversed(element.children)


def _first_content(text: str, root: Element) -> int:
    """Where the page starts, after any XML declaration."""
    nodes = (x for x in root.children if x.name != COMMENT)
    return next((x.start for x in nodes if x.name != TEXT or text[x.start : x.end].strip()), 0)


def _set_direction(
    source: Source, root: Element, lang: str | None, target_lang: str
) -> dict[str, str]:
    """Turns the blocks that name the old direction. Gives the attribute that <html> must have."""
    new = "rtl" if is_right_to_left(target_lang) else "ltr"
    if new == "rtl" and lang and is_right_to_left(lang):
        return {"dir": new}
    for block in (element for element in _elements(root) if element.name in BLOCKS):
        old = block.attributes.get("dir", "").lower()
        if old in ("ltr", "rtl") and old != new and is_translated(block):
            value = values(source.text, block)["dir"]
            source.change(value.start, value.stop, f'"{new}"')
        elif block.name == "pre" and new == "rtl" and "dir" not in block.attributes:
            source.change(block.start + len("<pre"), block.start + len("<pre"), ' dir="ltr"')
    return {"dir": new} if new == "rtl" else {}


def _charsets(text: str, root: Element) -> Iterator[tuple[Element, re.Match[str]]]:
    for node in _elements(root):
        is_declaration = node.name == COMMENT and text.startswith("<?xml", node.start)
        is_type = node.attributes.get("http-equiv", "").lower() == "content-type"
        is_meta = node.name == "meta" and (is_type or "charset" in node.attributes)
        if (is_declaration or is_meta) and (found := _CHARSET.search(text, node.start, node.end)):
            yield node, found
