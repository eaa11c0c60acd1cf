"""Which text in HTML people read, and how a translation of it is spelled."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any

from keras_transformer.errors import InputError
from keras_transformer.formats.html import syntax as syntax
from keras_transformer.formats.html.syntax import BLOCKS, COMMENT, TEXT, Element, names
from keras_transformer.formats.inline_markup import Item, Markup
from keras_transformer.formats.passages import Source, has_words, unwrapped

MAX_CHARACTERS = 20_000_000  # Of an HTML or Markdown file.

# Jinja, Liquid, Vue, Handlebars, JavaScript, ERB. Each gives up at the next one's start.
TEMPLATE = r"""(?sx: \{\{\{?(?:(?!\{\{)[^`])*?\}\}\}? | \{%(?:(?!\{%)[^`])*?%\}
    | \$\{[^{}`]*\} | <%(?:(?!<%)[^`])*?%> )"""

_CODE = names("code kbd listing math plaintext pre rp rt samp svg textarea tt var xmp")
READINGS = names("rp rt rtc")  # How ruby text is pronounced, which is untrue of its translation.
ROLES = {"span": "look", "font": "look", "sub": "fixed", "sup": "fixed"}
_NEVER_READ = syntax.RAW_TEXT - {"title"}
_UNSEEN = names(f"{COMMENT} area base link meta param rp rt script source style track wbr")
_OBJECTS = names("audio canvas datalist embed iframe img input meter object progress select video")
_CONTROLS = names("a button label")
_FIXED = BLOCKS | {syntax.STRAY_END_TAG, syntax.UNFINISHED}

_READ_ANYWHERE = names(
    """alt title placeholder aria-label aria-description aria-placeholder aria-roledescription
    aria-valuetext"""
)
_READ_ON = {"th": "abbr", "table": "summary"} | dict.fromkeys(
    ("option", "optgroup", "track"), "label"
)
_READ_META = re.compile(r"(og:|twitter:)?(description|keywords|title|image:alt)", re.IGNORECASE)

_TEMPLATES = re.compile(f"({TEMPLATE})")
_ADDRESS = re.compile(r"https?://[!-~]*[\w/]", re.ASCII)
_HALF_A_TEMPLATE = re.compile(r"\{[{%]|<[?%]")
_NOT_A_REFERENCE = re.compile(r"&(?=\w+=)")  # In an attribute, "?a=1&copy=2" holds no ©.
_SPECIAL = re.compile(r"[&<>]|(?<=\{)[{%#]")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_SPACE = " \t\n\r\f"


def checked_source(text: str, name: str) -> Source:
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{name} has {len(text):,} characters, over the limit of {MAX_CHARACTERS:,}. "
            "Split it, or move the pictures written into it to files of their own."
        )
    return Source(text, name)


def is_translated(element: Element, inherited: bool = True) -> bool:
    """Whether the text inside an element is for translating."""
    asked = _asked(element)
    return inherited and element.name not in _CODE | _NEVER_READ if asked is None else asked


def _asked(element: Element) -> bool | None:
    if "notranslate" in element.attributes.get("class", "").split():
        return False
    return {"yes": True, "": True, "no": False}.get(
        element.attributes.get("translate", "-").lower()
    )


def template_kind(code: str) -> dict[str, Any]:
    """A statement such as {% if %} must stay before its {% endif %}. A value may go anywhere."""
    is_statement = re.match(r"\{%|<%(?!=)|\{\{[#/<%]|\{\{\W*(if|else|end|range|with)\b", code)
    statement = {"kind": "point", "thread": "template", "role": "fixed"}
    return statement if is_statement else {"kind": "word"}


@dataclass
class HtmlText:
    """Adds the passages of some HTML to a source, of which that HTML may be only a part."""

    source: Source
    text: str
    at: Callable[[int], int] = int  # From an offset in `text` to one in the source.
    blank: str = ""  # What to write for a blank translation.
    lang: str | None = None  # A phrase that is marked as being in another language is kept.
    target_lang: str | None = None
    _waiting: list[tuple[list[Element], bool]] = field(default_factory=list)  # Saves recursion.
    _inline: dict[Element, bool] = field(default_factory=dict)  # Or each level would ask again.

    def parse(self) -> Element:
        return syntax.parse(
            self.text, lambda i: self.source.too_deep(self.source.place(self.at(i)))
        )

    def read(self, nodes: list[Element]) -> None:
        self._waiting.append((nodes, True))
        while self._waiting:
            self._read_siblings(*self._waiting.pop())

    def _read_siblings(self, nodes: list[Element], on: bool) -> None:
        for are_inline, run in groupby(nodes, lambda node: on and self._is_inline(node)):
            if are_inline:
                self._read_paragraph(list(run))
            else:
                for node in run:
                    self._enter(node, on)

    def _enter(self, element: Element, inherited: bool = True) -> None:
        """An element whose text is no part of a sentence around it."""
        self.read_attributes(element, inherited)
        on = is_translated(element, inherited)
        if on and element.name == "option":
            on = self._keep_value(element)
        if element.children and element.name not in _NEVER_READ:
            self._waiting.append((element.children, on))

    def _keep_value(self, option: Element) -> bool:
        """An option with no value submits its text. Says whether that text may now change."""
        if any("value" in name for name in option.attributes):  # Vue writes :value.
            return True
        text = self.text[option.inner_start : option.inner_end]
        if _TEMPLATES.search(text) or any(child.name != TEXT for child in option.children):
            return False
        if self.target_lang and has_words([text]):
            value = re.sub(f"[{_SPACE}]+", " ", text).strip(" ").replace('"', "&quot;")
            after_name = self.at(option.start + len("<option"))
            self.source.change(after_name, after_name, f' value="{value}"')
        return True

    def read_attributes(self, element: Element, inherited: bool = True) -> None:
        asked = _asked(element)
        if not element.attributes or not (inherited if asked is None else asked):
            return
        for name, value in syntax.values(self.text, element).items():
            start, end = self.at(value.start), self.at(value.stop)
            quote = "'" if self.text[value].startswith("'") else '"'
            if name in ("lang", "xml:lang"):
                if self.target_lang and start < end and is_translated(element):
                    self.source.change(start, end, quote + self.target_lang + quote)
            elif _is_read(element, name) and not self.text[value].startswith("{"):  # Not JSX.
                inner = value.start + self.text[value].startswith(quote)
                items = list(self._text(inner, inner + len(element.attributes[name]), True))
                if not any(isinstance(i, str) and _HALF_A_TEMPLATE.search(i) for i in items):
                    self.source.add(start, end, items, partial(_spell_value, quote))

    def _read_paragraph(self, nodes: list[Element]) -> None:
        shown = [i for i, node in enumerate(nodes) if not self._is_unseen(node)]
        first, last = (shown[0], shown[-1] + 1) if shown else (0, 0)
        sentence = nodes[first:last]
        elements = [node for node in sentence if node.name != TEXT and not self._is_unseen(node)]
        texts = (self._plain(node) for node in sentence if node.name == TEXT)
        is_menu = all(node.name in _CONTROLS | _OBJECTS or "-" in node.name for node in elements)
        has_text = has_words(texts) or any(map(self._is_ruby, elements))
        if (len(elements) == 1 or is_menu) and not has_text:
            # Each stands alone, with no tags: <li><a>Home</a></li>, or <a>Home</a> | <a>Help</a>.
            for node in nodes:
                self._enter(node, not self._is_foreign(node))
            return
        for node in nodes[:first] + nodes[last:]:
            self._enter(node)
        raw = self.text[sentence[0].start : sentence[-1].end]
        start = sentence[0].start + len(raw) - len(raw.lstrip(_SPACE))
        end = sentence[0].start + len(raw.rstrip(_SPACE))
        items = [item for node in sentence for item in self._items(node, start, end)]
        self.source.add(self.at(start), self.at(end), items, self._spell)

    def _items(self, node: Element, start: int, end: int) -> Iterator[Item]:
        """What a node adds to the sentence that runs from `start` to `end`."""
        if node.name == TEXT:
            start, end = max(node.start, start), min(node.end, end)
            if _ADDRESS.fullmatch(self.text, start, end):  # With its link, it becomes one tag.
                yield self._markup(start, end, kind="word")
            else:
                yield from self._text(start, end)
        elif self._is_ruby(node):
            for base in _bases(node):
                text = self.text[base.start : base.end] if base.name == TEXT else ""
                first = base.start + len(text) - len(text.lstrip(_SPACE))
                last = base.end - len(text) + len(text.rstrip(_SPACE))
                yield from self._items(base, first, last)
        elif kind := self._kind_as_a_whole(node):
            self._enter(node, not self._is_foreign(node))
            yield self._markup(node.start, node.end, kind=kind)
        else:
            self.read_attributes(node)
            role = "link" if node.name in _CONTROLS else ROLES.get(node.name, "")
            yield self._markup(node.start, node.inner_start, kind="open", role=role)
            for child in node.children:
                yield from self._items(child, start, end)
            yield self._markup(node.inner_end, node.end, kind="close", role=role)

    def _is_ruby(self, node: Element) -> bool:
        return node.name == "ruby" and not self._kind_as_a_whole(node)

    def _kind_as_a_whole(self, node: Element) -> str | None:
        if node.name == "br":
            return "break"
        if node.name in _UNSEEN:
            return "point"
        is_word = node.name in _OBJECTS or not is_translated(node) or self._is_foreign(node)
        return "word" if is_word else None

    def _text(self, start: int, end: int, in_attribute: bool = False) -> Iterator[Item]:
        for i, text in enumerate(_TEMPLATES.split(self.text[start:end])):
            if i % 2:
                yield self._markup(start, start + len(text), **template_kind(text))
            elif in_attribute:
                yield syntax.unescaped(_NOT_A_REFERENCE.sub("&amp;", unwrapped(text)))
            else:
                yield syntax.unescaped(unwrapped(text))
            start += len(text)

    def _markup(self, start: int, end: int, **rest: Any) -> Markup:
        parts = [slice(self.at(start), self.at(end))]
        return Markup(code=self.text[start:end], payload=parts, **rest)

    def _plain(self, text: Element) -> str:
        return syntax.unescaped(self.text[text.start : text.end])

    def _is_inline(self, node: Element) -> bool:
        """Whether a node can move within a sentence. One whose end tag is missing cannot."""
        if node.name in _FIXED or (node.children and node.inner_end == node.end):
            return False
        if node.name in _OBJECTS or node.name in _CODE or not node.children:
            return True
        if node not in self._inline:
            children = _bases(node) if node.name == "ruby" else node.children
            self._inline[node] = all(map(self._is_inline, children))
        return self._inline[node]

    def _is_unseen(self, node: Element) -> bool:
        is_blank = node.name == TEXT and not self.text[node.start : node.end].strip(_SPACE)
        return is_blank or node.name in _UNSEEN or node.name == "br"

    def _is_foreign(self, node: Element) -> bool:
        own, page = (
            re.split("[-_]", tag or "")[0] for tag in (node.attributes.get("lang"), self.lang)
        )
        return bool(own and page) and own.lower() != page.lower() and not _asked(node)

    def _spell(self, items: list[Item]) -> list[Item]:
        if all(isinstance(item, str) and item.isspace() for item in items):
            return [self.blank]
        return [
            _SPECIAL.sub(_reference, item.replace("\n", " ")) if isinstance(item, str) else item
            for item in items
        ]


def _bases(ruby: Element) -> Iterator[Element]:
    for child in ruby.children:
        if child.name not in READINGS:
            yield from child.children if child.name == "rb" else [child]


def _is_read(element: Element, attribute: str) -> bool:
    get = element.attributes.get
    if (element.name, attribute) == ("input", "value"):
        kind = get("type", "").lower()  # A button that has a name submits its label.
        return kind in ("button", "reset") or (kind == "submit" and not get("name"))
    if (element.name, attribute) == ("meta", "content"):
        return bool(_READ_META.fullmatch(get("name") or get("property", "")))
    return attribute in _READ_ANYWHERE or attribute == _READ_ON.get(element.name)


def _spell_value(quote: str, items: list[Item]) -> list[Item]:
    # | and ` mean nothing to HTML, but they do to the Markdown that may be around it.
    special = re.compile(f"{_SPECIAL.pattern}|[{quote}\n|`]")
    return [quote, *(special.sub(_reference, i) if isinstance(i, str) else i for i in items), quote]


def _reference(character: re.Match[str]) -> str:
    return _ENTITIES.get(character[0], f"&#{ord(character[0])};")
