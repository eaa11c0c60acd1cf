"""The text of a TMX or XLIFF segment without its tags."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from keras_transformer.formats.placeholders import IN_CODE
from keras_transformer.formats.xml.units import XML, Element, inherited, own_attribute, tag_of

# Inline tags that stand for the original document's formatting. Their content is code, not text.
_CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec"}
_ALONE = ("{*}ph", "{*}x")  # Those that are not half of a pair.
_WHITE_SPACE = re.compile(
    r"(\s|\\[nrt~]|&(nbsp|#(9|10|13|32|160|x0*(9|a|d|20|a0)));)+"
    r"|(xlf:|x-(html-)?)?(lb|pb|cb|br|tab|nbsp|line-?break)"
    r"|.*(</?(\w+:)?(br|cr|tab|line-break|p|div|li|td|th|h[1-6])[\s/>]|<text:s[\s/]"
    r"|\\(tab|line|par|page)\b).*",
    re.IGNORECASE | re.DOTALL,
)
_MARKUP = re.compile(r"<[^<>]*>|\\\w|\[#\$|\A[@}]", re.DOTALL)
_MEMOQ_VALUE = re.compile(r'<mq:(?:ch|rxt)\b[^<>]*?\sval="([^"]*)"')
_PHRASE_TAG = re.compile(r"\{(?:\d+|[biu_^]+)>|<(?:\d+|[biu_^]+)\}|\{(\d+)\}")
_DELETED = re.compile(r"[-:](del|deleted|deletion)$")
_SPACING = re.compile(r"[ \t\r\n]+")
_GAP = "\x00"  # Marks where a code was. XML cannot hold this character.
_SPACE = f"{_GAP} {_GAP}"


class Inline:
    """Reads the segments of one unit. What a tag stands for may be said on its other side."""

    def __init__(
        self, unit: Element, sides: Sequence[Element], defined: Mapping[str, str] | None = None
    ) -> None:
        self._unit, self._sides = unit, sides
        self._defined = defined or {}  # The code of tags, by id, if the file's header has it.

    def text(self, segment: Element | None) -> str:
        """The words of a segment: formatting goes, and placeholders such as %s stay."""
        if segment is None:
            return ""
        text = "".join(self._pieces(segment))
        if "}" in text and own_attribute(self._unit, "confirmed", "memsource") is not None:
            text = _PHRASE_TAG.sub(self._phrase_tag, text)
        if _GAP in text:  # "A <image/> dog" should keep one space, not two.
            text = re.sub(f"(?<= ){_GAP}[{_GAP} ]*", "", text).replace(_GAP, "")
        if "\n" in text and inherited(segment, XML + "space") != "preserve":
            text = _SPACING.sub(" ", text)  # The XML was wrapped and indented, not the sentence.
        return text

    def _pieces(self, element: Element) -> Iterator[str]:
        yield element.text or ""
        for child in element:
            tag = tag_of(child)
            if tag in _CODES:
                yield self._meaning(child) or self._borrowed(child) or _GAP
            elif tag == "cp":
                yield _code_point(child)
            elif _is_deleted(child):
                yield _GAP
            else:
                yield from self._pieces(child)
            yield child.tail or ""

    def _meaning(self, code: Element) -> str | None:
        native = self._data.get(code.get("dataRef")) or code.text or ""
        if len(code) and native.isspace():  # It only indents a <sub>.
            native = ""
        if tag_of(code) == "x":
            native = native or self._defined.get(code.get("id"), "")
        if wrapped := _MEMOQ_VALUE.match(native):
            native = html.unescape(wrapped[1])
        plain, shown = code.get("equiv-text") or code.get("equiv") or "", code.get("disp", "")
        kinds = [code.get(name, "") for name in ("ctype", "type", "subType")]
        if meaning := _recognised(native, plain, shown, *kinds):
            return meaning
        if tag_of(code) not in ("ph", "x") or _MARKUP.search(shown or plain):
            return None
        if "xlf:var" in kinds:
            return native or shown or plain
        return shown if shown and plain.isupper() else plain  # Angular's `equiv` is only a name.

    def _borrowed(self, code: Element) -> str | None:
        if tag_of(code) not in ("ph", "x"):
            return None
        return self._meanings.get(code.get("copyOf") or _key(code))

    @cached_property
    def _meanings(self) -> dict[str, str]:
        codes = [code for side in self._sides if side is not None for code in side.iter(*_ALONE)]
        return {
            key: meaning
            for code in reversed(codes)
            if (key := _key(code)) and (meaning := self._meaning(code))
        }

    @cached_property
    def _data(self) -> dict[str, str]:
        """XLIFF 2 keeps the code of a unit's tags apart from them."""
        found = self._unit.iterfind("{*}originalData/{*}data")
        return {data.get("id", ""): "".join(self._pieces(data)) for data in found}

    @cached_property
    def _phrase_marks(self) -> dict[str, str]:
        marks = self._unit.iterfind("{*}tunit-metadata/{*}mark")
        return {mark.get("id", ""): mark.findtext("{*}content", "") for mark in marks}

    def _phrase_tag(self, found: re.Match[str]) -> str:
        """Phrase spells tags as text: {1>a pair<1}, and {2} alone."""
        if found[1] and found[1] not in self._phrase_marks:
            return found[0]
        return _recognised(self._phrase_marks.get(found[1], "")) or _GAP


def _recognised(*clues: str) -> str | None:
    for clue in filter(None, clues):
        if IN_CODE.fullmatch(clue.strip()):
            return clue.strip()
        if _WHITE_SPACE.fullmatch(clue):
            return _SPACE
    return None


def _key(code: Element) -> str:
    return code.get("x") or code.get("id", "")  # In TMX, and in XLIFF.


def _code_point(element: Element) -> str:
    try:
        return chr(int(element.get("hex", ""), 16)).encode().decode()  # No half of a character.
    except (ValueError, OverflowError):
        return _GAP


def _is_deleted(element: Element) -> bool:
    """Whether it is a tracked deletion. An insertion is plain text."""
    kind = element.get("mtype") or element.get("type", "")
    by_memoq = own_attribute(element, "tctype", "mqxliff") == "del"
    return by_memoq or tag_of(element) == "del" or bool(_DELETED.search(kind))
