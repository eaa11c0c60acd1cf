"""What TMX and XLIFF corpora share: units streamed safely, and their regional language codes.

Units that are not well-formed are taken out first, so that a strict parser can read the rest. A
parser's own recovery would not do: after one error, libxml2 drops every later "&amp;".
"""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import IO, Any, TypeVar
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from keras_transformer.errors import InputError
from keras_transformer.formats.encodings import encoding_of
from keras_transformer.formats.files import File
from keras_transformer.formats.xml.tree import declared_in
from keras_transformer.languages import Languages, language_tag

DAMAGE = "keras-transformer-damage"  # On the empty unit that stands in: its line and the cause.

_MENDING_CHUNK = 1_000_000
_MOST_HELD = 16_000_000  # Characters. Anything longer goes to the parser as it is.
_SKIPPED = r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)"
_ENTITY = re.compile(r"<!ENTITY\s+([\w.:-]+)")
_REFERENCE = re.compile(r"&([\w.:-]+);")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CAUSES = {
    expat.errors.XML_ERROR_BAD_CHAR_REF: "it refers to a character that XML cannot hold",
    expat.errors.XML_ERROR_INVALID_TOKEN: "it holds a bare & or <, or a malformed tag",
    expat.errors.XML_ERROR_TAG_MISMATCH: "its tags do not match",
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: "it uses an entity that is not defined",
}


def without_broken_units(stream: IO[str], tags: Sequence[str]) -> Iterator[str]:
    """The text in pieces. Every line keeps its number, and all that is outside units stays."""
    line, entities = 1, set[str]()
    for piece, tag in _pieces(stream, tags):
        if not tag:
            entities.update(_ENTITY.findall(piece))
        elif fault := _fault(piece, entities):
            damage = quoteattr(f"(line {line + fault[0]}): {fault[1]}")
            piece = f"<{tag} {DAMAGE}={damage}/>" + "\n" * piece.count("\n")
        line += piece.count("\n")
        yield piece


def _pieces(stream: IO[str], tags: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each whole unit with its tag, and what lies between them with None."""
    name = rf"(?:[\w.-]+:)?(?:{'|'.join(tags)})"
    edges = re.compile(rf"{_SKIPPED}|<({name})[\s>]|</({name})\s*>", re.DOTALL)
    held = ""
    while chunk := stream.read(_MENDING_CHUNK):
        held += chunk
        done, start = 0, None
        for edge in edges.finditer(held):
            if edge[1]:
                start = edge.start()
            elif edge[2] and start is not None:
                yield held[done:start], None
                yield held[start : edge.end()], edge[2]
                done, start = edge.end(), None
        held = held[done:]
        if len(held) > _MOST_HELD:
            yield held, None
            held = ""
    yield held, None


def _fault(unit: str, entities: set[str]) -> tuple[int, str] | None:
    """How many lines down the unit goes wrong, and why. Expat needs no namespaces declared."""
    if control := _CONTROL.search(unit):
        cause = f"it holds the control character U+{ord(control[0]):04X}"
        return unit.count("\n", 0, control.start()), cause
    if entities:
        unit = _REFERENCE.sub(lambda found: "" if found[1] in entities else found[0], unit)
    try:
        expat.ParserCreate().Parse(unit.encode(errors="replace"), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        return error.lineno - 1, _CAUSES.get(cause, cause)
    return None


Element = Any  # An element of lxml, which ships no types.
Found = TypeVar("Found")

XML = "{http://www.w3.org/XML/1998/namespace}"

_CHUNK = 32_768


class _Malformed(InputError):
    """The parser has refused the XML."""


class Units:
    """The numbered elements with one of the tags. Each is freed when the next is read."""

    def __init__(self, file: File, *tags: str) -> None:
        self.file, self.tags = file, tags
        self.damaged: list[str] = []
        self._has_broken_units = False

    def survey(self, look: Callable[["Units"], Found]) -> Found:
        """The first pass, which also finds out whether there are broken units to leave out."""
        try:
            return look(self)
        except _Malformed as error:
            self._has_broken_units = True
            try:
                return look(self)
            except (UnicodeError, LookupError):
                raise error from None

    def __iter__(self) -> Iterator[tuple[int, Element]]:
        self.damaged, number = [], 0
        for number, unit in enumerate(self._elements(), start=1):
            if damage := unit.get(DAMAGE):
                self.damaged.append(f"unit {number} {damage}")
            else:
                yield number, unit
            unit.clear()
            while unit.getprevious() is not None:
                del unit.getparent()[0]
        if len(self.damaged) == number > 0:
            raise InputError(
                f"{self.file}, {self.damaged[0]}, and no unit is sound, so the XML cannot be read. "
                "Mend it or export the file again."
            )

    def _elements(self) -> Iterator[Element]:
        from lxml import etree

        try:
            parser = etree.XMLPullParser(
                tag=[f"{{*}}{tag}" for tag in self.tags],
                encoding="utf-8" if self._has_broken_units else self.file.encoding,
                resolve_entities="internal",
                load_dtd=False,
                no_network=True,
                remove_comments=True,
                remove_pis=True,
            )
        except LookupError:
            raise InputError(
                f"{self.file}: XML has no encoding {self.file.encoding!r}. "
                "Try another of its names."
            ) from None
        try:
            for chunk in self._chunks():
                parser.feed(chunk)
                yield from (element for _, element in parser.read_events())
            parser.close()
            yield from (element for _, element in parser.read_events())
        except etree.XMLSyntaxError as error:
            cause = re.sub(r", (use|try) XML_PARSE_HUGE( option)?", "", error.msg)
            raise _Malformed(
                f"{self.file}, line {max(error.lineno or 1, 1)}: the XML cannot be read ({cause}). "
                "Mend that line or export the file again; if it is about bytes, give --encoding."
            ) from None

    def _chunks(self) -> Iterator[bytes]:
        encoding = self._has_broken_units and declared_encoding(self.file)
        with self.file.open() as stream:
            if not encoding:
                yield from iter(partial(stream.read, _CHUNK), b"")
                return
            # Bad bytes reach the parser, which refuses them: the whole encoding may be wrong.
            text = io.TextIOWrapper(stream, encoding, "surrogateescape")
            for piece in without_broken_units(text, self.tags):
                data = piece.encode("utf-8", "surrogateescape")
                yield from (data[start : start + _CHUNK] for start in range(0, len(data), _CHUNK))


def declared_encoding(file: File) -> str:
    """The encoding in which the parser reads the file."""
    start = file.read(200)
    declared = "utf-16" if b"\0" in start else declared_in(start)
    return encoding_of(start, str(file), file.encoding, declared).lower().removesuffix("-sig")


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def inherited(element: Element, attribute: str) -> str | None:
    """An attribute of the element, or of the nearest one around it that has it."""
    while element is not None and element.get(attribute) is None:
        element = element.getparent()
    return None if element is None else element.get(attribute)


def own_attribute(element: Element, name: str, maker: str) -> str | None:
    """An attribute in a tool's namespace, whose address varies but holds the maker's name."""
    for key, value in element.items():
        if key.endswith("}" + name) and maker in key.lower():
            return value
    return None


_PLAIN_CODE = re.compile(r"[a-z]{2,3}([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?", re.IGNORECASE)


def merged_codes(units: Iterable[Collection[str]], asked: Languages) -> dict[str, str]:
    """For each code in the units, the language that it is read as.

    Codes of one language and script are one language, unless a unit has two of them.
    """
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    contrasted = set()
    for codes in units:
        seen: dict[str, str] = {}
        for code in codes:
            written = _written(code)
            groups[written][code] = None
            if seen.setdefault(written, code).lower() != code.lower():
                contrasted.add(written)
    names: dict[str, str] = {}
    for written, group in groups.items():
        spellings: dict[str, str] = {}
        names |= {code: spellings.setdefault(code.lower(), code) for code in group}
        if len(spellings) > 1 and written not in contrasted:
            regions = {_region(flag) for flag in asked if flag and _written(flag) == written}
            names |= _merged(list(group), written, regions)
    return names


def _merged(codes: list[str], written: str, regions: set[str | None]) -> dict[str, str]:
    """A flag such as pt-BR picks its region, if the file has it, and the codes that name none."""
    picked = [code for code in codes if _region(code) and _region(code) in regions]
    if len(set(map(_region, picked))) > 1:
        return {}
    if picked:
        return {code: picked[0] for code in codes if code in picked or not _region(code)}
    language = written.partition("-")[0]
    needs_script = language in ("zh", "sr") or _written(language) != written
    return dict.fromkeys(codes, written if needs_script else language)


def _written(code: str) -> str:
    """The language and its script: "zh-Hant" for zh-TW. A code with a variant stands alone."""
    import langcodes

    if not (tag := _tag(code)):
        return code.lower()
    return f"{tag.partition('-')[0]}-{langcodes.get(tag).maximize().script}"


def _region(code: str) -> str | None:
    import langcodes

    return langcodes.get(tag).territory if (tag := _tag(code)) else None


def _tag(code: str) -> str | None:
    return language_tag(code) if _PLAIN_CODE.fullmatch(code) else None
