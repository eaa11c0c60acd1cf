"""Word documents (.docx): the body, headers, footers, notes and comments, and their language."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from xml.sax.saxutils import quoteattr

import langcodes

from keras_transformer.formats.passages import Source
from keras_transformer.formats.segments import Document, Edit, Translations
from keras_transformer.formats.word.package import Package, child, prefix, text_of
from keras_transformer.formats.word.paragraph import (
    PICTURES,
    Paragraph,
    is_filled,
    read_description,
)
from keras_transformer.formats.word.scripts import script_of, set_direction
from keras_transformer.formats.xml.tree import Element

BETWEEN_PARTS = "\0"  # XML cannot hold this character.
_READING_ORDER = [
    "main",
    "header",
    "footer",
    "footnotes",
    "endnotes",
    "comments",
    "styles",
    "settings",
]
_DEFAULTS = ("docDefaults", "rPrDefault", "rPr", "lang")  # The way to the default language.
# Word keeps three languages for each run, and each letter's script picks one.
_LETTERS = {
    "eastAsia": re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]"),
    "bidi": re.compile("[\u0590-\u06ff]"),
}
_SLOTS = dict.fromkeys(("Hans", "Hant", "Jpan", "Kore"), "eastAsia")
_SLOTS |= dict.fromkeys(("Arab", "Hebr", "Deva", "Thai"), "bidi")


@dataclass(frozen=True, kw_only=True)
class WordDocument(Document):
    """Its text is the XML of those parts that hold text or name a language, one after another."""

    package: Package
    offsets: dict[str, int]  # Where each part starts in the text.


def read_word(data: bytes, name: str, target_lang: str | None) -> WordDocument:
    """Parts that hold no text, such as pictures, are copied byte for byte."""
    package = Package(data, name)
    kinds = package.kinds()
    sources, roots, script = {}, {}, script_of(target_lang)
    for part in sorted(kinds, key=lambda part: (_READING_ORDER.index(kinds[part]), part)):
        source, root = sources[part], roots[kinds[part]] = package.read(part)
        where = "" if kinds[part] == "main" else part.rpartition("/")[2].removesuffix(".xml") + ", "
        for number, paragraph in enumerate(_find(root, "p"), start=1):
            Paragraph(source, paragraph, f"{where}paragraph {number}", script).read()
        for number, picture in enumerate(_find(root, *PICTURES), start=1):
            read_description(source, picture, f"{where}picture {number}")
        if script:
            for element in _find(root, "tbl", "sectPr", "style", "pPrDefault"):
                set_direction(source, element, script)
        if target_lang:
            _set_language(source, root, target_lang)
    segments = {part: source.segments() for part, source in sources.items()}
    sizes = (len(source.text) + len(BETWEEN_PARTS) for source in sources.values())
    offsets = dict(zip(sources, accumulate(sizes, initial=0), strict=False))

    def edits(translations: Translations) -> Iterator[Edit]:
        rest = iter(translations)
        for part, at in offsets.items():
            for start, end, new in sources[part].edits(list(islice(rest, len(segments[part])))):
                yield at + start, at + end, new

    return WordDocument(
        BETWEEN_PARTS.join(source.text for source in sources.values()),
        [
            replace(segment, spans=tuple((at + start, at + end) for start, end in segment.spans))
            for part, at in offsets.items()
            for segment in segments[part]
        ],
        edits,
        _language(roots["main"], child(roots.get("styles"), *_DEFAULTS)),
        encode=lambda text: package.packed(
            dict(zip(sources, text.split(BETWEEN_PARTS), strict=True))
        ),
        package=package,
        offsets=offsets,
    )


def _find(root: Element, *names: str) -> Iterator[Element]:
    """In document order, text boxes included, but not in what is deleted or filled in by Word."""
    waiting = [root]
    while waiting:
        element = waiting.pop()
        if element.name in names:
            yield element
        is_control = element.name == "sdt" and is_filled(child(element, "sdtPr"))
        if element.name not in ("del", "moveFrom") and not is_control:
            waiting += reversed(element.children())


def _language(body: Element, default: Element | None) -> str | None:
    """The language that the most text is marked with."""
    sizes: Counter[str | None] = Counter()
    for run in _find(body, "r"):
        text = "".join(text_of(node) for node in run.children() if node.name == "t")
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
    w = prefix(root)

    def tag(name: str, values: dict[str, str]) -> str:
        known = ((key, values.get(key)) for key in ("val", "eastAsia", "bidi"))
        return f"<{w}{name}{''.join(f' {w}{k}={quoteattr(v)}' for k, v in known if v)}/>"

    for mark in _find(root, "lang", "themeFontLang"):
        source.change(mark.start, mark.end, tag(mark.name, mark.attributes | wanted))
    if root.name == "styles" and root.children() and not child(root, *_DEFAULTS):
        _add_default(source, root, tag("lang", wanted))


def _add_default(source: Source, styles: Element, mark: str) -> None:
    """Put a language mark in the styles' defaults, with those of its parents that are missing."""
    w, parent, missing = prefix(styles), styles, list(_DEFAULTS[:-1])
    while missing and (found := child(parent, missing[0])):
        parent, missing = found, missing[1:]
    for name in reversed(missing):
        mark = f"<{w}{name}>{mark}</{w}{name}>"
    if parent.inner_start == parent.end:  # Written as <w:rPr/>.
        source.change(parent.end - len("/>"), parent.end, f">{mark}</{w}{parent.name}>")
    else:  # The schema has each parent first among its siblings, and the mark after the fonts.
        at = parent.inner_start if missing else parent.inner_end
        source.change(at, at, mark)
