"""HTML as a tree whose every node knows its place in the text, which lxml's and html5lib's do not.

It follows the HTML standard's tokenizer and its rules for omitted end tags. Unlike a browser it
never moves or adds an element, since the text is to be written back as it was.
"""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from keras_transformer.formats.passages import MAX_DEPTH

TEXT, COMMENT, STRAY_END_TAG = "#text", "#comment", "#stray"  # Names for nodes that have none.
UNFINISHED = "#unfinished"  # A tag or comment that never ends, and so takes all that follows.


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


VOID = names("area base basefont br col embed frame hr img input link meta param source track wbr")
BLOCKS = names(
    """address article aside blockquote body caption center col colgroup dd details dialog dir div
    dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup
    hr html legend li listing main menu nav noscript ol optgroup option p plaintext pre search
    section summary table tbody td template tfoot th thead title tr ul xmp"""
)
RAW_TEXT = names("iframe noembed noframes script style textarea title xmp")  # Holds no tags.

_CELLS = names("td th caption")
_SECTIONS = names("thead tbody tfoot colgroup")
_WALLS = _CELLS | names("table template object button")
# A start tag: the open elements that it ends, and those beyond which it does not look for them.
_ENDS = {
    **dict.fromkeys(BLOCKS - names("noscript template title option optgroup"), ({"p"}, _WALLS)),
    **dict.fromkeys(_CELLS, (_CELLS, {"table"})),
    **dict.fromkeys(_SECTIONS, (_SECTIONS | _CELLS | {"tr"}, {"table"})),
    **dict.fromkeys(("dd", "dt"), ({"dd", "dt", "p"}, _WALLS | {"dl"})),
    **dict.fromkeys(("rb", "rp", "rt", "rtc"), ({"rb", "rp", "rt"}, {"ruby"})),
    "tr": (_CELLS | {"tr", "colgroup"}, {"table"}),
    "li": ({"li", "p"}, _WALLS | {"ul", "ol", "menu"}),
    "option": ({"option"}, {"select"}),
    "optgroup": ({"option", "optgroup"}, {"select"}),
    "body": ({"head"}, _WALLS),
    "a": ({"a"}, BLOCKS),
}
MAY_OMIT_END_TAG = frozenset(name for ended, _ in _ENDS.values() for name in ended) - {"a"}

_ATTRIBUTE = r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+("[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_ATTRIBUTES = re.compile(_ATTRIBUTE, re.ASCII)
# What is left open runs to the end of the text. So no match fails late, and time stays linear.
_MARKUP = re.compile(
    rf"""
    <(?P<end>/?)(?P<name>[a-zA-Z][^\s/>]*+) (?:\s|/(?!>)|{_ATTRIBUTE})*+
        (?P<empty>/?) (?:>|(?P<cut>))
    | <!--(?:-?>|.*?(?:--!?>|(?P<cut_comment>\Z)))
    | <!\[CDATA\[.*?(?:\]\]>|\Z)
    | <\?(?:(?!<\?).)*?\?>
    | <[!?/][^>]*+>?
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_IN_SCRIPT = re.compile(r"<!(?=--)|-->|</?script(?=[\s/>])", re.IGNORECASE | re.ASCII)
_HUGE_REFERENCE = re.compile(r"&#\d{100,};?")  # html.unescape fails on thousands of digits.


@dataclass(slots=True, eq=False)
class Element:
    """An element, a comment or a run of text, with its place in the source."""

    name: str
    attributes: dict[str, str]
    start: int
    inner_start: int  # After the start tag.
    inner_end: int  # Before the end tag.
    end: int
    children: list["Element"] = field(default_factory=list)


def parse(text: str, too_deep: Callable[[int], Exception]) -> Element:
    """A nameless element around the whole text."""
    root = Element("", {}, 0, 0, len(text), len(text))
    stack = [root]

    def end_from(depth: int, at: int) -> None:
        for element in stack[depth:]:
            element.inner_end = element.end = at
        del stack[depth:]

    for node, is_open in nodes(text):
        if node.name.startswith("/"):
            if depth := _depth_of(stack, node.name[1:]):
                ended = stack[depth]
                end_from(depth, node.start)
                ended.end = node.end
                continue
            node.name = STRAY_END_TAG
        elif depth := _ended_by(stack, node.name):
            end_from(depth, node.start)
        stack[-1].children.append(node)
        if is_open:
            stack.append(node)
            if len(stack) > MAX_DEPTH + 1:
                raise too_deep(node.start)
    end_from(1, len(text))
    return root


def _depth_of(stack: list[Element], name: str) -> int:
    return next((i for i in range(len(stack) - 1, 0, -1) if stack[i].name == name), 0)


def _ended_by(stack: list[Element], name: str) -> int:
    """The depth of the outermost element that a start tag ends, or 0."""
    found = 0
    if name in _ENDS:
        ended, walls = _ENDS[name]
        for depth in range(len(stack) - 1, 0, -1):
            if stack[depth].name in walls:
                break
            if stack[depth].name in ended:
                found = depth
    return found


def nodes(text: str) -> Iterator[tuple[Element, bool]]:
    """Each tag, comment and run of text, and whether it opens an element. An end tag is "/name"."""
    at, is_xml = 0, False
    while markup := _MARKUP.search(text, at):
        if at < markup.start():
            yield _leaf(TEXT, at, markup.start()), False
        if markup.lastgroup in ("cut", "cut_comment"):
            yield _leaf(UNFINISHED, *markup.span()), False
            return
        name = markup["end"] + markup["name"].lower() if markup["name"] else COMMENT
        node, at = _leaf(name, *markup.span()), markup.end()
        if not markup["name"] or markup["end"]:
            yield node, False
            continue
        node.attributes = {key: unquoted(text[value]) for key, value in values(text, node).items()}
        is_xml = is_xml or name == "svg" or "xmlns" in node.attributes
        is_raw = name in RAW_TEXT and not (markup["empty"] and is_xml)
        yield node, is_raw or not (markup["empty"] or name in VOID)
        if is_raw:
            at = _raw_text_end(text, name, at)
            yield _leaf(TEXT, node.inner_start, at), False
    if at < len(text):
        yield _leaf(TEXT, at, len(text)), False


def _leaf(name: str, start: int, end: int) -> Element:
    return Element(name, {}, start, end, end, end)


def _raw_text_end(text: str, name: str, start: int) -> int:
    if name != "script":
        end = re.compile(rf"</{name}[\s/>]", re.IGNORECASE | re.ASCII).search(text, start)
        return end.start() if end else len(text)
    # Between <!-- and -->, a script may write out another, end tag and all.
    in_comment = in_other = False
    for mark in _IN_SCRIPT.finditer(text, start):
        if mark[0].startswith("</") and not in_other:
            return mark.start()
        if mark[0] != "<!":
            in_other = in_comment and mark[0].lower() == "<script"
        in_comment = mark[0] == "<!" or (in_comment and mark[0] != "-->")
    return len(text)


def values(text: str, element: Element) -> dict[str, slice]:
    """Where the value of each attribute is, with its quotes. One that has none gets no width."""
    found: dict[str, slice] = {}
    for match in _ATTRIBUTES.finditer(
        text, element.start + len(element.name) + 1, element.inner_start
    ):
        start = match.end() if match[2] is None else match.start(2)
        found.setdefault(match[1].lower(), slice(start, match.end()))
    return found


def unquoted(value: str) -> str:
    return value[1:].removesuffix(value[0]) if value.startswith(("'", '"')) else value


def unescaped(text: str) -> str:
    return html.unescape(_HUGE_REFERENCE.sub("\ufffd", text))
