"""Markdown and MDX: finding the blocks that hold text, and where in the file each one is."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from html import escape
from itertools import islice
from typing import Any

from markdown_it.token import Token

from keras_transformer.formats.html import syntax as html_syntax
from keras_transformer.formats.html.text import HtmlText, checked_source, is_translated
from keras_transformer.formats.markdown.anchors import Headings
from keras_transformer.formats.markdown.front_matter import read_front_matter
from keras_transformer.formats.markdown.inline import Inline, read_attributes
from keras_transformer.formats.markdown.spelling import FILLER
from keras_transformer.formats.markdown.syntax import parser, without_expressions
from keras_transformer.formats.passages import MAX_DEPTH, Source
from keras_transformer.formats.segments import Document, line_starts

_UNSEEN = ("kept_lines", "html_block")  # Front matter, a comment or a logo may precede the title.
_TASK_BOX = re.compile(r"\[[ xX]\][ \t]+")
_HEADING_ID = re.compile(r"(?<![ \t])[ \t]*+(?:\\?\{[^{}]*+\}|\[\[[^\[\]]*+\]\])\Z")
_IS_AN_ID = re.compile(r"\[\[|\{ ?(?:[#.:]|/\*|[\w-]+=)")
_HOLDS_MARKDOWN = re.compile(r"""<\w[^<>]*\smarkdown(?:=["']?(?:1|block|span)|[\s>])""")
_NAMES_AN_ID = re.compile(r"\[\[|#|\bid=")


@dataclass(frozen=True, kw_only=True)
class MarkdownDocument(Document):
    headings: Headings


def read_markdown(text: str, name: str, target_lang: str | None) -> MarkdownDocument:
    """A name that ends in .mdx means MDX."""
    source = checked_source(text, name)
    page = text.removeprefix("\ufeff")  # A byte order mark would hide the first block's own mark.
    skipped = len(text) - len(page)
    target_lang = target_lang and escape(target_lang.replace("_", "-"))
    headings, mdx = Headings(text), name.lower().endswith(".mdx")
    blocks = _Blocks(source, page, lambda i: skipped + i, mdx, target_lang, headings)
    tokens, lang = blocks.read(), None
    if tokens and tokens[0].type == "kept_lines" and page.startswith(("---", "+++")):
        starts = line_starts(text)
        lang = read_front_matter(
            source, starts[1], starts[tokens[0].content.count("\n")], target_lang
        )
    return MarkdownDocument(text, source.segments(), source.edits, lang, headings=headings)


@dataclass
class _Blocks:
    source: Source
    text: str
    at: Callable[[int], int]  # From an offset in `text` to one in the source.
    mdx: bool
    target_lang: str | None
    headings: Headings
    references: dict[str, Any] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)  # Open tags such as <div translate="no">.

    def read(self) -> list[Token]:
        tokens = parser(self.mdx).parse(self.text, {"references": self.references})
        row, column = "", 0  # A table's line, and how far its cells have been read.
        for i, token in enumerate(tokens):
            if token.map and token.level + token.nesting >= MAX_DEPTH:  # The parser stopped here.
                raise self.source.too_deep(
                    self.source.place(self.at(self._starts[_first_line(token)]))
                )
            if token.type == "tr_open":
                row, column = self._line(_first_line(token)), 0
            elif token.type == "inline" and tokens[i - 1].type in ("th_open", "td_open"):
                column = self._read_cell(token, row, column)
            elif token.type == "inline":
                is_title = tokens[i - 1].tag == "h1" and all(
                    x.type in _UNSEEN for x in islice(tokens, i - 1)
                )
                self._read_text(token, tokens[i - 1], is_title)
            elif token.type == "title":
                self._read_inline(token.content, self._on_line(token, token.meta["column"]))
            elif token.type in ("html_block", "kept_lines"):
                self._read_html(token)
        return tokens

    def _read_text(self, token: Token, before: Token, is_title: bool) -> None:
        text, at, anchors = token.content, self._locate(token), None
        if before.type == "heading_open":
            mark = _HEADING_ID.search(text)
            attributes = mark[0] if mark and _IS_AN_ID.search(mark[0]) else ""
            text = text.removesuffix(attributes)
            if self.target_lang and not _NAMES_AN_ID.search(attributes):
                self.headings.add(at(0), text, self.references, is_title)
                anchors = partial(self.headings.anchors, at(0))
        skip = box.end() if (box := _TASK_BOX.match(text)) else 0
        starts_a_line = not before.markup.startswith("#")
        self._read_inline(text[skip:], lambda i: at(skip + i), anchors, starts_a_line=starts_a_line)

    def _read_cell(self, token: Token, row: str, column: int) -> int:
        text = token.content.replace("|", r"\|")  # As the file has it.
        column = row.find(text, column)
        self._read_inline(text, self._on_line(token, column), starts_a_line=True, in_table=True)
        return column + len(text)

    def _read_inline(
        self,
        text: str,
        at: Callable[[int], int],
        anchors: Callable[[str], str] | None = None,
        **place: bool,
    ) -> None:
        if self.kept:
            self._follow_tags(text)
        else:
            Inline(self.source, text, at, self.mdx, self.references, **place).read(anchors)

    def _read_html(self, token: Token) -> None:
        text, at = token.content, self._locate(token)
        if not text.lstrip().startswith("<"):
            return
        if self.kept:
            self._follow_tags(text)
            return
        if token.type == "kept_lines":  # Tags of MDX, with no text between them.
            tags = without_expressions(text)
            for tag, _ in html_syntax.nodes(tags):
                read_attributes(self.source, tags, tag, at)
        elif not self.mdx and _HOLDS_MARKDOWN.search(text):
            replace(self, text=text, at=at, mdx=True).read()
            return
        else:
            html = HtmlText(self.source, text, at, blank=FILLER, target_lang=self.target_lang)
            nodes = html.parse().children
            # The first tag is what makes this a block of HTML, so it is no part of a sentence.
            first = 1 + (nodes[0].name == html_syntax.TEXT)
            html.read(nodes[:first])
            html.read(nodes[first:])
        self._follow_tags(text)

    def _follow_tags(self, text: str) -> None:
        """A blank line ends a block of HTML, but not the element whose text must be kept."""
        for tag, is_open in html_syntax.nodes(without_expressions(text)):
            if not self.kept:
                has_end_tag = is_open and tag.name not in html_syntax.MAY_OMIT_END_TAG
                if has_end_tag and not is_translated(tag):
                    self.kept.append(tag.name)
            elif is_open and tag.name == self.kept[-1]:
                self.kept.append(tag.name)
            elif tag.name == "/" + self.kept[-1]:
                self.kept.pop()

    def _locate(self, token: Token) -> Callable[[int], int]:
        """From an offset in a token's content to one in the source.

        The content lacks what quotes and lists put before each line, so lines are matched from
        their ends.
        """
        starts, shifts, offset = [], [], 0
        for number, line in enumerate(
            token.content.removesuffix("\n").split("\n"), _first_line(token)
        ):
            indent = len(line) - len(line.lstrip(" \t"))
            starts.append(offset)
            column = self._line(number).rfind(line[indent:])
            shifts.append(self._starts[number] + column - indent - offset)
            offset += len(line) + 1
        return lambda i: self.at(i + shifts[bisect_right(starts, i) - 1])

    def _on_line(self, token: Token, column: int) -> Callable[[int], int]:
        start = self._starts[_first_line(token)] + column
        return lambda i: self.at(start + i)

    def _line(self, number: int) -> str:
        """As the parser saw it."""
        line = self.text[self._starts[number] : self._starts[number + 1]]
        return line.rstrip("\r\n").replace("\0", "\ufffd")

    @cached_property
    def _starts(self) -> list[int]:
        return [*line_starts(self.text), len(self.text)]


def _first_line(token: Token) -> int:
    return token.map[0] if token.map else 0
