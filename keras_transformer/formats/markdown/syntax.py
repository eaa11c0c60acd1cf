"""A Markdown parser that says where things are, and knows what documentation sites have added.

markdown-it does CommonMark and GitHub's tables. The rules added here only have to recognise a
piece of syntax, since it is then copied as it stands.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from keras_transformer.formats.html.text import TEMPLATE
from keras_transformer.formats.passages import MAX_DEPTH

InlineRule = Callable[[StateInline, bool], bool]

_MAX_BRACKETS = 10  # Inside one another. Each level that is allowed slows down stray ones.

_BRACES = r"\{(?:[^{}]++|" * 8 + r"(?!)" + r")*+\}" * 8  # A JavaScript expression, 8 deep at most.
_JSX = rf"""</?(?:[A-Za-z][\w.:-]*+(?:"[^"]*+"|'[^']*+'|{_BRACES}|[^<>"'{{])*+)?>"""
_ATTRIBUTES = r"\{(?:[:#.]|\ [#.]|[\w-]+=)[^{}\n]*+\}"  # {#id}, {: .wide}, {target="_blank"}
_TO_LINE_END = r"[ \t]*+(?=\n|\Z)"

_FRONT_MATTER = r"""
    \A---[ \t]*\n (?=.|\s*+[\w-]+:) (?:.*\n)*? (?:---|\.\.\.)  # YAML, unless it is only a rule.
    | \A\+\+\+\n (?:.*\n)*? \+\+\+
"""
_KEPT_LINES = rf"""
    {_FRONT_MATTER}
    | \$\$(?:(?!\$\$|\n[ \t]*\n)[\s\S])*+\$\$
    | \\\[\n(?:(?!\\[][])[\s\S])*+\\\]
    | \\begin\{{(?P<tex>[\w*]+)\}}(?:(?!\\begin\{{(?P=tex)\}}|\n\n)[\s\S])*?\\end\{{(?P=tex)\}}
    | \{{[{{%][<%-]?\ *highlight\b(?:(?!highlight\b)[\s\S])*+highlight\ *[>%-]*\}}\}}?
    | (?:(?:{TEMPLATE}|{_ATTRIBUTES})[ \t]*+)++
    | (?:<<<|--8<--)\ .* | \[\[?_?(?i:toc)_?\]\]?
    | import\ (?:(?:\w++|\{{[\w\ ,]*+\}})\ from\ )?["'][^\s"']++["'];?
"""
_KEPT_MDX_LINES = rf"(?:(?:{_JSX}|{_BRACES})[ \t]*+)++"
_MDX_CODE = rf"(?:import|export)\ (?:{_BRACES}|.|\n(?![ \t]*\n))*+"
# Lines that start or end a box. Only a title in them is translated.
_BOX_LINES = [
    r":{3,}+[\w-]++\[(?P<title>.*)\](?:\{[^{}\n]*+\})?",  # Docusaurus.
    r":{3,}+\ *+(?:[\w-]++\ ++(?P<title>[^{\n]*[^{\s]))?.*",  # VitePress, Pandoc.
    r"\[!\w+\][-+]?(?:\ ++(?P<title>.*\S))?",  # GitHub's alerts.
    # MkDocs.
    r"""(?P<indents>(?:!!!|\?\?\?\+?)(?:\ [\w-]++)++|===(?=\ "))(?:\ "(?P<title>.*)")?""",
]

ADDRESS_START = r"(?<![A-Za-z0-9])(?:https?://|www\.)"
_ADDRESS_PART = r"""(?:[!#-&+-;=?-Z\\^_a-z~À-ӿ]|(?<=[/=#_-])[^\W_]++|\([^\s()]*+\))"""
MENTION = r"(?<![A-Za-z0-9_.+-])@[A-Za-z][A-Za-z0-9_/-]*(?<![_/-])"
SHORTCODE = r"(?<![A-Za-z0-9]):(?:[a-z][a-z0-9_+-]*+|[+-]1|100|1234):"
_KEPT_WORDS = rf"""
    (?P<template>{TEMPLATE})
    | (?P<address>{ADDRESS_START}{_ADDRESS_PART}+(?<![?!.,:;_~\\]))
    | (?P<footnote>\[\^[^\s\[\]]++\](?!\())
    | (?P<attributes>{_ATTRIBUTES})
    | \$\$[^$]++\$\$ | (?<![A-Za-z0-9])\$(?!\s)(?:[^$`\\]|\\.)++(?<!\s)\$(?!\d) | \$`[^`]++`\$
    | \\\\?\((?=[^()]{{0,200}}[\\^_=][^)])(?:(?!\\[()]).)*+\\\)
    | \[\[[^\[\]\n]++\]\](?![(\[]) | {MENTION} | {SHORTCODE}
"""
_KEPT_MDX_WORDS = rf"(?P<html_inline>(?!<\w+:/|<[\w.-]+@){_JSX}) | {_BRACES}"
_EXPRESSION = re.compile(rf"(?<==){_BRACES}")


@cache
def parser(mdx: bool, max_nesting: int = MAX_DEPTH) -> MarkdownIt:
    """In MDX, indentation is not code, and what is between tags is Markdown too."""
    md = MarkdownIt("commonmark", {"maxNesting": max_nesting}).enable(["table", "strikethrough"])
    md.use(deflist_plugin).use(footnote_plugin, inline=False, move_to_end=False)
    md.disable(["footnote_ref", "inline", "text_join"])  # Blocks first, and their text on demand.
    md.validateLink = lambda url: True  # type: ignore[method-assign]  # Nothing is opened.

    lines = [_KEPT_LINES, *_BOX_LINES, *([_KEPT_MDX_LINES] if mdx else [])]
    interrupts = ["paragraph", "reference", "blockquote"]
    md.block.ruler.before("table", "kept_lines", _line_rule(lines), {"alt": interrupts})
    if mdx:
        md.disable("code")
        md.block.ruler.before("table", "mdx_code", _line_rule([_MDX_CODE]))
        md.block.ruler.at("html_block", _comment_or_script, {"alt": interrupts})

    words = re.compile(_KEPT_WORDS + (f"|{_KEPT_MDX_WORDS}" if mdx else ""), re.VERBOSE)
    md.inline.terminator_re = re.compile(f"{md.inline.terminator_re.pattern}|{ADDRESS_START}")
    md.inline.ruler.after("text", "kept_word", _located(partial(_kept_word, words)))
    md.inline.ruler.after("text", "inline_note", _located(_inline_note))
    md.inline.ruler.at("autolink", _located(_autolink))
    md.inline.ruler.at("backticks", _located(rules_inline.backtick))
    for name in ("newline", "escape", "link", "image", "html_inline"):
        md.inline.ruler.at(name, _located(getattr(rules_inline, name)))
    return md


def without_expressions(tags: str) -> str:
    """JSX that reads as HTML: what was in the braces of `a={b > c}` is blanked out."""
    return _EXPRESSION.sub(lambda match: "{" * len(match[0]), tags)


def inline_tokens(text: str, mdx: bool, references: Mapping[str, Any]) -> list[Token]:
    md = parser(mdx, _MAX_BRACKETS)
    return md.inline.parse(text, md, {"references": references}, [])


def _line_rule(patterns: list[str]) -> Callable[[StateBlock, int, int, bool], bool]:
    compiled = [re.compile(f"(?:{pattern}){_TO_LINE_END}", re.VERBOSE) for pattern in patterns]

    def rule(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
        start, end = state.bMarks[line] + state.tShift[line], state.eMarks[end_line - 1]
        match = next(filter(None, (p.match(state.src, start, end) for p in compiled)), None)
        if not match or state.is_code_block(line):
            return False
        if not silent:
            _push_line(state, match, line, end_line)
        return True

    return rule


def _push_line(state: StateBlock, match: re.Match[str], line: int, end_line: int) -> None:
    state.line = line + match[0].count("\n") + 1
    found = match.groupdict()
    token = state.push("title" if found.get("title") else "kept_lines", "", 0)
    token.content, token.map = found.get("title") or match[0], [line, state.line]
    if found.get("title"):
        token.meta["column"] = match.start("title") - state.src.rfind("\n", 0, match.start()) - 1
    if found.get("indents"):  # What is indented below this line is text, not code.
        state.push("box_open", "", 1).map = token.map
        state.blkIndent += 4
        state.md.block.tokenize(state, state.line, end_line)
        state.blkIndent -= 4
        state.push("box_close", "", -1)


def _comment_or_script(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    start = state.bMarks[line] + state.tShift[line]
    is_raw = state.src.startswith(("<!--", "<script", "<style", "<pre"), start)
    return is_raw and rules_block.html_block(state, line, end_line, silent)


def _kept_word(pattern: re.Pattern[str], state: StateInline, silent: bool) -> bool:
    if match := pattern.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push(match.lastgroup or "word", "", 0)
        state.pos = match.end()
    return bool(match)


def _inline_note(state: StateInline, silent: bool) -> bool:
    """A footnote written in its place: ^[Like this.]"""
    if not state.src.startswith("^[", state.pos):
        return False
    end = state.md.helpers.parseLinkLabel(state, state.pos + 1)
    if end < 0 or state.src.startswith(("](", "]["), end):
        return False
    if not silent:
        state.push("inline_note", "", 0)
    state.pos = end + 1
    return True


def _autolink(state: StateInline, silent: bool) -> bool:
    """As one token, since its text is its target."""
    found = rules_inline.autolink(state, True)
    if found and not silent:
        state.push("word", "", 0)
    return found


def _located(rule: InlineRule) -> InlineRule:
    """The same rule, which now notes in its last token where the match was."""

    def located(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if len(state.tokens) > count:
            token = state.tokens[-1]
            token.meta["span"] = start, state.pos
            if token.type in ("link_close", "image"):
                bracket = state.src.index("[", start)
                token.meta["text_end"] = state.md.helpers.parseLinkLabel(state, bracket)
        return True

    return located
