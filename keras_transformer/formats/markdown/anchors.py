"""Keeping the address of a heading, which a site makes from its words, when those are translated.

The old id is written after the heading as an empty <a>. Unlike {#id}, that is read everywhere.
No link has to change, so those from other files and other sites arrive too.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt


def _github(text: str) -> str:
    """Docusaurus, Hugo and Jekyll do the same."""
    kept = (c for c in text.lower() if c in " -_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


def _mkdocs(text: str) -> str:
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", text).strip().lower())


def _vitepress(text: str) -> str:
    text = re.sub("[\0-\x1f\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    text = re.sub(r"[\s!-/:-@\[-`{-~“”‘’]+", "-", text).strip("-")
    return re.sub(r"^(?=\d)", "_", text).lower()


# Each site's rule, and what it puts before the number of a heading that it has met before.
_SITES = [(_github, "-"), (_mkdocs, "_"), (_vitepress, "-")]


@dataclass
class Headings:
    """Those of a page that have no id of their own, each known by where its text starts."""

    page: str
    _ids: dict[int, list[tuple[str, str]]] = field(default_factory=dict)  # Bare, and numbered.
    _seen: Counter[tuple[int, str]] = field(default_factory=Counter)
    _references: dict[str, Any] = field(default_factory=dict)

    def add(self, start: int, text: str, references: dict[str, Any], is_title: bool) -> None:
        self._references, ids = references, []
        for site, slug in enumerate(self._slugs(text)):
            count = self._seen[site, slug]
            self._seen[site, slug] += 1
            ids.append((slug, f"{slug}{_SITES[site][1]}{count}" if slug and count else slug))
        # A browser that misses an id shows the top of the page, which is where the title is.
        if not is_title or any(slug in self._fragments for slug, _ in ids):
            self._ids[start] = ids

    def anchors(self, start: int, translation: str) -> str:
        """Those that the translation of a heading lacks. Sites seldom differ, so usually one."""
        if start not in self._ids:
            return ""
        slugs = zip(self._ids[start], self._slugs(translation), strict=True)
        lost = dict.fromkeys(id_ for (old, id_), new in slugs if old and old != new)
        return "".join(f'<a id="{id_}"></a>' for id_ in lost if f'id="{id_}"' not in translation)

    def _slugs(self, markdown: str) -> list[str]:
        [line] = _parser().parseInline(markdown, {"references": self._references})
        shown = (x.content for x in line.children or () if x.type in ("text", "code_inline"))
        text = "".join(shown).strip()
        return [slug(text) for slug, _ in _SITES]

    @cached_property
    def _fragments(self) -> set[str]:
        return {unquote(found) for found in re.findall(r"#([\w%-]+)", self.page)}


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("strikethrough")
