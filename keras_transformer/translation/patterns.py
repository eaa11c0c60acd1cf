"""Finding the spans in plain text. Every pattern takes linear time."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import regex

from keras_transformer.formats.placeholders import IN_ANY_TEXT
from keras_transformer.translation.spans import (
    BREAK,
    CLOSE,
    OPEN,
    POINT,
    WORD,
    Found,
    Item,
    Span,
    flat,
    with_spans,
)

_APART = r"(?<![A-Za-z0-9_])"
_IN_ADDRESS = (
    rf"""[^\s<>"`()\[\]{OPEN}{CLOSE}{POINT}\p{{Han}}\u2018-\u201f\u3000-\u303f\uff00-\uffef]"""
)
_ADDRESS = rf"""
    (?<![\p{{Latin}}\d_.+-]) [\p{{Latin}}\d][\p{{Latin}}\d_.+'-]{{0,63}}+ @
      [\p{{Latin}}\d-]{{1,63}}+ (?:\.[\p{{Latin}}\d-]{{1,63}}+){{1,8}}
    | {_APART}(?: (?i:[a-z]{{2,12}}:// | www\. | mailto:)
        | (?<![@.-])(?:[A-Za-z0-9-]{{1,63}}+\.){{1,6}}
          (?:com|org|net|edu|gov|info|io|ai|app|dev|eu|cn|de|uk|fr|jp|ru|nl|ch|au|ca)
          (?![\p{{Latin}}\d_@]) )
      (?: (?: {_IN_ADDRESS} | \({_IN_ADDRESS}{{0,99}}\) | \[{_IN_ADDRESS}{{0,99}}\]
          | (?<=[/=\#])\p{{Han}}++ ){{1,2000}} (?<![.,;:!?'*_]) )?
"""
_PLACEHOLDER = rf"""%% | {IN_ANY_TEXT} | &(?:[A-Za-z]{{2,8}}|\#\d{{1,7}}|\#x\w{{1,6}});
    | \[X\d{{1,6}}X\]  # What Weblate sends in place of each of its own.
"""
_FIELD = r"(?:[yY]{1,4}|[ML]{1,5}|Do|[dDE]{1,4}|[Hh]{1,2}|mm?|ss?|S{1,3}|[aAzZ])"  # Of a date.
_SURE_FIELD = r"(?:yy|YY|MM|LLL|EEE|ddd|[Hh]:mm|mm:ss|[Md][/.][Md][/.]y)"
_MODIFIER = r"(?i:ctrl|control|alt|shift|(?:cmd|command)(?:orctrl)?|option|meta|super|win|fn)"
# Date patterns, colours, language tags and keyboard shortcuts.
_VALUE = rf"""
    \A(?=.{{0,40}}{_SURE_FIELD}) {_FIELD}
      (?:(?:[-/.:,\ ]|'[^']{{1,9}}'|T){{1,4}}{_FIELD}){{0,12}} \Z
    | (?<![A-Za-z0-9_&-]) (?:
        (?=[A-Za-z/.:-]{{0,9}}{_SURE_FIELD}) {_FIELD} (?:[-/.:T]{_FIELD}){{1,8}}
        | \#(?=\d*[A-Fa-f]|\d{{6}})(?:[0-9A-Fa-f]{{8}}|[0-9A-Fa-f]{{6}}|[0-9A-Fa-f]{{3}})
        | (?:rgb|hsl)a?\([\d\ ,.%/]{{5,40}}\)
        | (?!ex|un|re|in|no-)[a-z]{{2}}(?:-(?:Han[st]|Latn|Cyrl)(?:-[A-Z]{{2}})?|-[A-Z]{{2}})
        | (?:{_MODIFIER}\+|(?:Ctrl|Alt|Shift|Cmd)(?:\ \+\ |-)|[⌘⌥⇧⌃]\+?){{1,4}}
          (?:[A-Z][A-Za-z]{{1,11}}|F\d\d?|[!-~])
    ) (?![A-Za-z0-9_])
"""
_CODE = r"""
    (?s:```.*?```) | ``[^\n]{1,500}?`` | (?::[a-z][a-z:]{0,30}:)?`[^`\n]{1,500}`(?!`)
    | (?is:<(?P<element>code|kbd|samp|pre|script|style)\b
        (?:[^<]|<(?!/?(?P=element)\b))*+</(?P=element)>)
    | (?<![A-Za-z0-9_/.\\-]) (?:
        --[a-z][a-z0-9-]{0,60}+ | @[A-Za-z_][A-Za-z0-9_]{1,40}+
        | (?<![\p{Latin}\d])(?:~|\.\.?)?(?:/[A-Za-z0-9_.-]{1,99}){1,30}(?<!\.)/?  # /usr/bin
        | [A-Z]:(?:\\[A-Za-z0-9_.-]{1,99}){1,30}(?<!\.)                      # C:\Users
        | [A-Za-z][A-Za-z0-9_.]{0,99}+\(\)                                    # print()
        | [A-Za-z0-9_./-]{0,99}\.(?:py|js|ts|json|md|txt|html|css|xml|ya?ml|toml|cfg|ini|sh|exe
            |csv|pdf|docx|xlsx|zip|png|jpg|ipynb)(?![A-Za-z0-9_])
        | __(?:init|main|name|call|all|file)__
        | _?[A-Za-z][A-Za-z0-9]{0,60}+(?:_[A-Za-z0-9]{1,60}+){1,20} )        # snake_case
"""
_PICTURE = (
    r"(?:[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]|[\d\#*]\ufe0f?\u20e3)"
)
_PATTERNS = {
    "marker": r"""(?<![^\n\r]) (?:[ \t]{0,40}+ (?:
        (?:[-*+–>]|\#{1,6}|\[[ xX]\]|(?:\d{1,3}\.){0,4}\d{1,3}[.)]
          |[a-z]\)|\((?:\d{1,2}|[a-z]|[ivx]{1,4})\))(?=[ \t\xa0])
        | [•◦▪‣·①-⑳] | \d{1,3}、 | （\d{1,2}） )){1,8}""",
    "word": f"{_ADDRESS} | {_CODE} | {_PLACEHOLDER} | {_VALUE}",
    "tag": r"""<(?P<closes>/)?(?P<name>[A-Za-z][\w:.-]{0,60}+|\d{1,2})
        (?:[\s/](?:="[^"<]{0,999}+"|[^<>]){0,1000}+)?>""",
    "point": rf"""<!--(?:[^<>]{{0,1000}})--> | \\[nrt]
        | {_PICTURE}(?:{_PICTURE}|[\u200d\ufe0e\ufe0f\U000e0020-\U000e007f])*+""",
}
# Many vocabularies lack these. U+FFFD is among them, since a model may not write one.
_SYMBOL = regex.compile(r"[<>{}\\^~|`\ufffd×÷±\u2190-\u22ff\u2500-\u27bf\p{Co}]")
# {n, plural, one {# file} other {# files}}: each branch is a sentence, between parts that stay.
_ICU_START = r"\{\s*+\w++\s*+,\s*+(?:plural|select|selectordinal)\s*+,[^{}]{1,60}+\{"
_ICU = {"syntax": rf"{_ICU_START} | \}}\s*+(?:\}}|[=\w]++\s*+\{{)", "count": r"\#"}
_MARKS = {"marker": POINT, "point": POINT, "syntax": BREAK}
_BLOCKS = regex.compile(r"(?i)br|hr|p|div|li|[ou]l|h[1-6]|t[dhr]|table|d[ltd]|blockquote|body|html")
_LINK = regex.compile(r"(!?\[)[^\[\]\n]{1,500}+(\]\((?:[^()\n]|\([^()\n]{0,99}+\)){0,2000}+\))")
_EMPHASES = [
    regex.compile(
        rf"(?<![A-Za-z0-9*_])({m})(?=[^\s*_])[^\n]{{1,500}}?(?<=[^\s*_])({m})(?![A-Za-z0-9*_])"
    )
    for m in (r"\*\*\*", r"\*\*", r"\*", "__", "_", "~~")
]


@cache  # Compiling takes a while, and most runs need only one of the two.
def _any_pattern(*, icu: bool) -> regex.Pattern:
    patterns = _ICU | _PATTERNS if icu else _PATTERNS
    return regex.compile("|".join(f"(?P<{k}>{v}\n)" for k, v in patterns.items()), regex.VERBOSE)


def with_protected(items: list[Item]) -> list[Item]:
    """Code and addresses come first, for the marks inside them are no emphasis."""
    text = flat(items)
    pairs = (_LINK, *_EMPHASES) if regex.search(r"[*_~\]]", text) else ()
    finders: list[Callable] = [_spans, *(partial(_pairs, each) for each in pairs), _symbols]
    for find in finders:
        if found := list(find(text)):
            items = with_spans(items, found)
            text = flat(items)
    return items


def syntax_in(text: str) -> list[str]:
    """The placeholders, tags and emoji, which a model must not make up."""
    found = (each[0] for each in _any_pattern(icu=False).finditer(text))
    return [code for code in found if code[0] in "%{<$" or regex.match(_PICTURE, code)]


def _spans(text: str) -> Iterator[Found]:
    for found in _any_pattern(icu=bool(regex.search(_ICU_START, text))).finditer(text):
        mark, name = _MARKS.get(found.lastgroup or "", WORD), found["name"]
        if name and _BLOCKS.fullmatch(name):
            mark = BREAK
        elif name and not found[0].endswith("/>"):
            mark = CLOSE if found["closes"] else OPEN
        yield found.start(), found.end(), Span(mark, (), pair=name and f"<{name.lower()}>")


def _pairs(pattern: regex.Pattern, text: str) -> Iterator[Found]:
    for found in pattern.finditer(text):
        yield found.start(1), found.end(1), Span(OPEN, (), pair=found[1])
        yield found.start(2), found.end(2), Span(CLOSE, (), pair=found[1])


def _symbols(text: str) -> Iterator[Found]:
    return ((found.start(), found.end(), Span(WORD, ())) for found in _SYMBOL.finditer(text))
