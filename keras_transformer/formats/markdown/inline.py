"""The text of one Markdown paragraph, heading or cell, with its links, pictures and HTML."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from markdown_it.token import Token

from keras_transformer.formats.html import syntax as html_syntax
from keras_transformer.formats.html.syntax import Element
from keras_transformer.formats.html.text import (
    READINGS,
    ROLES,
    TEMPLATE,
    HtmlText,
    is_translated,
    template_kind,
)
from keras_transformer.formats.inline_markup import Item, Markup, merged
from keras_transformer.formats.markdown.spelling import Speller
from keras_transformer.formats.markdown.syntax import inline_tokens, parser, without_expressions
from keras_transformer.formats.passages import MAX_DEPTH, Source, unwrapped

# A site fills this in before Markdown sees it, so its spaces do not end the link's target.
_TEMPLATE_TARGET = re.compile(rf"(?<=\]\()(?:{TEMPLATE})++")
_BEFORE_TARGET = re.compile(r"\]\(\s*")
_COMPONENT = re.compile(r"<(/?(?:[A-Z]\w*[a-z][\w.]*|(?=>)))")
_MAX_ASIDES = 2  # A picture in a note is translated. What is inside that again is kept.
_WHOLE: dict[str, dict[str, Any]] = {
    "address": {"kind": "word", "role": "address"},
    "attributes": {"kind": "point"},
    "footnote": {"kind": "point", "role": "link"},
}


@dataclass
class Inline:
    source: Source
    text: str
    at: Callable[[int], int]  # From an offset in `text` to one in the source.
    mdx: bool
    references: dict[str, Any]
    starts_a_line: bool = False
    in_table: bool = False
    depth: int = 0

    def read(self, anchors: Callable[[str], str] | None = None) -> None:
        """Given a heading's translation, `anchors` gives what must follow it."""
        items, spell = self._passage()

        def anchored(translation: list[Item]) -> list[Item]:
            spelled = spell(translation)
            text = "".join(item if isinstance(item, str) else item.code for item in spelled)
            return [*spelled, anchors(text)] if anchors else spelled

        self.source.add(self.at(0), self.at(len(self.text)), items, anchored)

    def _passage(self) -> tuple[list[Item], Speller]:
        masked = _TEMPLATE_TARGET.sub(lambda match: "x" * len(match[0]), self.text)
        tokens = inline_tokens(masked, self.mdx, self.references)
        items = [unwrapped(i) if isinstance(i, str) else i for i in merged(self._items(tokens))]
        bare = {c for token in tokens if token.type == "text" for c in token.content}
        escaped = {token.content for token in tokens if token.type == "text_special"}
        place = self.starts_a_line, self.in_table
        return items, Speller(self.mdx, self.references, bare - escaped, *place)

    def _items(self, tokens: list[Token]) -> Iterator[Item]:
        tags = {i: self._tag(t) for i, t in enumerate(tokens) if t.type == "html_inline"}
        end_of = self._html_pairs(tokens, tags)
        ends, kept_until = set(end_of.values()), -1
        for i, token in enumerate(tokens):
            if i <= kept_until:
                continue
            if i not in tags:
                yield self._item(token)
            elif tags[i][0].name.lstrip("/") in ("ruby", "rb"):
                continue
            elif i in end_of and tags[i][0].name in READINGS:
                kept_until = end_of[i]
            elif i in end_of and not is_translated(tags[i][0]):  # Such as <kbd>Ctrl</kbd>.
                kept_until = end_of[i]
                yield self._markup(
                    token.meta["span"][0], tokens[kept_until].meta["span"][1], "word"
                )
            else:
                kind = "open" if i in end_of else "close" if i in ends else ""
                yield self._html(token, *tags[i], kind)

    def _tag(self, token: Token) -> tuple[Element, bool]:
        code = without_expressions(self.text[slice(*token.meta["span"])])
        tag, is_open = next(html_syntax.nodes(code))
        if component := _COMPONENT.match(code):  # <Link> is not HTML's <link>.
            return replace(tag, name=component[1]), code[1] != "/" and not code.endswith("/>")
        return tag, is_open

    def _html_pairs(
        self, tokens: list[Token], tags: dict[int, tuple[Element, bool]]
    ) -> dict[int, int]:
        """For each start tag, its end tag, if the two nest with Markdown's own pairs."""
        end_of, opens = {}, []
        for i, token in enumerate(tokens):
            tag, is_open = tags.get(i, (None, False))
            if token.nesting > 0 or is_open:
                opens.append(i)
            elif token.nesting < 0:
                while opens.pop() in tags:
                    pass
            elif tag and opens and opens[-1] in tags and tag.name == "/" + tags[opens[-1]][0].name:
                end_of[opens.pop()] = i
            if len(opens) > MAX_DEPTH:
                raise self.source.too_deep(self.source.place(self.at(0)))
        return end_of

    def _html(self, token: Token, tag: Element, is_open: bool, paired_as: str) -> Markup:
        start, end = token.meta["span"]
        code = without_expressions(self.text[start:end])
        read_attributes(self.source, code, tag, lambda i: self.at(start + i))
        if tag.name.lstrip("/") in html_syntax.BLOCKS:
            return self._markup(start, end, "break", role="block", thread="html")
        if paired_as:
            role = (ROLES | {"a": "link"}).get(tag.name.lstrip("/"), "")
            return self._markup(start, end, paired_as, role=role)
        if is_open or tag.name.startswith("/"):
            return self._markup(start, end, "point", role="fixed", thread="html")
        kind = {"br": "break", html_syntax.COMMENT: "point"}.get(tag.name, "word")
        return self._markup(start, end, kind)

    def _item(self, token: Token) -> Item:
        if token.type in ("text", "text_special"):
            return token.content
        if token.type == "softbreak":
            return "\n"
        if token.type == "link_open":
            return Markup("open", "[", ["["], role="link")
        if token.tag in ("em", "strong", "s"):
            kind: Any = "open" if token.nesting > 0 else "close"
            return Markup(kind, token.markup, [token.markup], role="emphasis")
        start, end = token.meta["span"]
        if token.type == "hardbreak":
            while self.text[start - 1 : start + 1] in (" \n", "  "):
                start -= 1
            return self._markup(start, end, "break", role="line end")
        if token.type == "link_close":
            return self._link_end(token, start + 1)
        if token.type in ("image", "inline_note"):
            return self._aside(token)
        if token.type == "template":
            return self._markup(start, end, **template_kind(self.text[start:end]))
        return self._markup(start, end, **_WHOLE.get(token.type, {"kind": "word"}))

    def _link_end(self, token: Token, text_start: int) -> Markup:
        text_end, end = token.meta["text_end"], token.meta["span"][1]
        if self.text[text_end:end] in ("]", "][]"):  # The text was the label too. Now it cannot be.
            code = f"][{' '.join(self.text[text_start:text_end].split())}]"
            return Markup("close", code, [code])
        if before := _BEFORE_TARGET.match(self.text, text_end):
            self._read_title(before.end(), end - 1)
        return self._markup(text_end, end, "close")

    def _read_title(self, target_start: int, end: int) -> None:
        helpers = parser(self.mdx).helpers
        target = helpers.parseLinkDestination(self.text, target_start, end)
        start = end - len(self.text[target.pos : end].lstrip()) if target.ok else end
        title = helpers.parseLinkTitle(self.text, start, end)
        if title.ok:
            spell = partial(_spell_title, self.text[start] + self.text[title.pos - 1])
            self.source.add(
                self.at(start + 1), self.at(title.pos - 1), [unwrapped(title.str)], spell
            )

    def _aside(self, token: Token) -> Markup:
        """A picture or a note is one tag in its sentence, and its text is a passage of its own."""
        (start, end), is_image = token.meta["span"], token.type == "image"
        text_start, text_end = start + 2, token.meta.get("text_end", end - 1)
        if self.depth >= _MAX_ASIDES:
            return self._markup(start, end, "word")
        inner = replace(
            self,
            text=self.text[text_start:text_end],
            at=lambda i: self.at(text_start + i),
            starts_a_line=False,
            depth=self.depth + 1,
        )
        items, spell = inner._passage()
        opening = self._markup(start, text_start, "open")
        close = (
            self._link_end(token, text_start) if is_image else self._markup(text_end, end, "close")
        )
        spell_inside = partial(_spell_inside, spell)
        self.source.add(self.at(start), self.at(end), [opening, *items, close], spell_inside)
        return self._markup(start, end, "word" if is_image else "point")

    def _markup(self, start: int, end: int, kind: Any, **rest: str) -> Markup:
        return Markup(kind, self.text[start:end], [slice(self.at(start), self.at(end))], **rest)


def read_attributes(source: Source, text: str, tag: Element, at: Callable[[int], int]) -> None:
    """Those of HTML's elements. What a <Component> does with its own, only it knows."""
    if not _COMPONENT.match(text, tag.start):
        HtmlText(source, text, at).read_attributes(tag)


def _spell_inside(spell: Speller, items: list[Item]) -> list[Item]:
    """Within brackets, one of the text's own could end them."""
    return [items[0], *replace(spell, unescaped=set())(items[1:-1]), items[-1]]


def _spell_title(quotes: str, items: list[Item]) -> list[Item]:
    text = " ".join("".join(map(str, items)).split())
    return [re.sub(rf"[{quotes}\\|`<$]|&(?=#?\w+;)|(?<=\{{)[{{%]", r"\\\g<0>", text)]
