"""Word documents (.docx): the body, headers, footers and notes, and the language they are in."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from xml.sax.saxutils import quoteattr

import langcodes

from keras_transformer.documents.passages import Element, Source
from keras_transformer.documents.segments import Document, Pieces
from keras_transformer.documents.word_package import Package, child, prefix, text_of
from keras_transformer.documents.word_paragraph import (
    PICTURES,
    Paragraph,
    is_filled,
    read_description,
)

_READING_ORDER = ["main", "header", "footer", "footnotes", "endnotes", "styles", "settings"]
_DEFAULTS = ("docDefaults", "rPrDefault", "rPr", "lang")  # The way to the default language.
# Word keeps three languages for each run, and each letter's script picks one.
_LETTERS = {
    "eastAsia": re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]"),
    "bidi": re.compile("[\u0590-\u06ff]"),
}
_SLOTS = dict.fromkeys(("Hans", "Hant", "Jpan", "Kore"), "eastAsia")
_SLOTS |= dict.fromkeys(("Arab", "Hebr", "Deva", "Thai"), "bidi")


def read_word(data: bytes, name: str, target_lang: str | None) -> Document:
    """Parts that hold no text, such as pictures, are copied byte for byte."""
    package = Package(data, name)
    kinds = package.kinds()
    sources, roots = {}, {}
    for part in sorted(kinds, key=lambda part: _READING_ORDER.index(kinds[part])):
        source, root = sources[part], roots[kinds[part]] = package.read(part)
        where = "" if kinds[part] == "main" else part.rpartition("/")[2].removesuffix(".xml") + ", "
        for number, paragraph in enumerate(_find(root, "p"), start=1):
            Paragraph(source, paragraph, f"{where}paragraph {number}").read()
        for number, picture in enumerate(_find(root, *PICTURES), start=1):
            read_description(source, picture, f"{where}picture {number}")
        if target_lang:
            _set_language(source, root, target_lang)
    segments = {part: source.segments() for part, source in sources.items()}

    def write(translations: Sequence[Pieces]) -> bytes:
        rest = iter(translations)
        shares = {part: list(islice(rest, len(segments[part]))) for part in sources}
        return package.packed({part: sources[part].rewritten(shares[part]) for part in sources})

    language = _language(roots["main"], child(roots.get("styles"), *_DEFAULTS))
    return Document([segment for own in segments.values() for segment in own], write, language)


def _find(root: Element, *names: str) -> Iterator[Element]:
    """In document order, text boxes included, but not in what is deleted or filled in by Word."""
    waiting = [root]
    while waiting:
        element = waiting.pop()
        if element.name in names:
            yield element
        is_control = element.name == "sdt" and is_filled(child(element, "sdtPr"))
        if element.name not in ("del", "moveFrom") and not is_control:
            waiting += reversed(element.children)


def _language(body: Element, default: Element | None) -> str | None:
    """The language that the most text is marked with."""
    sizes: Counter[str | None] = Counter()
    for run in _find(body, "r"):
        text = "".join(text_of(node) for node in run.children if node.name == "t")
        slot = next((slot for slot, letters in _LETTERS.items() if letters.search(text)), "val")
        marks = (mark.attributes.get(slot) for mark in (child(run, "rPr", "lang"), default) if mark)
        sizes[next(filter(None, marks), None)] += len(text.encode())
    return max(sizes, key=sizes.__getitem__, default=None)


def _set_language(source: Source, root: Element, target_lang: str) -> None:
    """The language in which Word checks spelling, and for which it picks fonts."""
    if not langcodes.tag_is_valid(target_lang):  # A model may call its languages anything.
        return
    full = langcodes.Language.get(target_lang).maximize()  # Word wants a region: "de-DE".
    wanted = {_SLOTS.get(full.script or "", "val"): f"{full.language}-{full.territory}"}
    w = prefix(source, root)

    def tag(name: str, values: dict[str, str]) -> str:
        known = ((key, values.get(key)) for key in ("val", "eastAsia", "bidi"))
        return f"<{w}{name}{''.join(f' {w}{k}={quoteattr(v)}' for k, v in known if v)}/>"

    for mark in _find(root, "lang", "themeFontLang"):
        source.change(mark.start, mark.end, tag(mark.name, mark.attributes | wanted))
    if root.name == "styles" and root.children and not child(root, *_DEFAULTS):
        _add_default(source, root, tag("lang", wanted))


def _add_default(source: Source, styles: Element, mark: str) -> None:
    """Put a language mark in the styles' defaults, with those of its parents that are missing."""
    w, parent, missing = prefix(source, styles), styles, list(_DEFAULTS[:-1])
    while missing and (found := child(parent, missing[0])):
        parent, missing = found, missing[1:]
    for name in reversed(missing):
        mark = f"<{w}{name}>{mark}</{w}{name}>"
    if parent.inner_start == parent.end:  # Written as <w:rPr/>.
        source.change(parent.end - len("/>"), parent.end, f">{mark}</{w}{parent.name}>")
    else:  # The schema has each parent first among its siblings, and the mark after the fonts.
        at = parent.inner_start if missing else parent.inner_end
        source.change(at, at, mark)
