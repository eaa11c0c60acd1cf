"""Web pages, and fragments of them."""

import re
from collections.abc import Iterator
from html import escape

from w3lib.encoding import html_body_declared_encoding

from keras_transformer.errors import InputError
from keras_transformer.formats.html.syntax import COMMENT, UNFINISHED, Element
from keras_transformer.formats.html.text import HtmlText, checked_source, is_translated
from keras_transformer.formats.segments import Document, Edit, Translations, edited

_CHARSET = re.compile(r"""\b(?:charset|encoding)\s*+=\s*+["']?\s*+([\w.:-]+)""", re.IGNORECASE)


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
        if target_lang and "lang" not in page.attributes and is_translated(page):
            after_name = page.start + len("<html")
            source.change(after_name, after_name, f' lang="{target_lang}"')
    reader.read(root.children)

    charsets = list(_charsets(text, root))
    for charset in charsets:
        if charset[1].lower() not in ("utf-8", "utf8"):
            source.change(*charset.span(1), "utf-8")

    def edits(translations: Translations) -> Iterator[Edit]:
        yield from (found := source.edits(translations))
        head = first.get("head") or page
        is_ascii = None not in translations and edited(text, found).isascii()
        if target_lang and head and not charsets and not is_ascii:
            # Without this, browsers may guess another encoding.
            yield head.inner_start, head.inner_start, '<meta charset="utf-8" />'

    return Document(text, source.segments(), edits, reader.lang)


def _elements(element: Element) -> Iterator[Element]:
    waiting = [element]
    while waiting:
        yield (element := waiting.pop())
        waiting += reversed(element.children)


def _charsets(text: str, root: Element) -> Iterator[re.Match[str]]:
    for node in _elements(root):
        is_declaration = node.name == COMMENT and text.startswith("<?xml", node.start)
        is_type = node.attributes.get("http-equiv", "").lower() == "content-type"
        is_meta = node.name == "meta" and (is_type or "charset" in node.attributes)
        if (is_declaration or is_meta) and (found := _CHARSET.search(text, node.start, node.end)):
            yield found
