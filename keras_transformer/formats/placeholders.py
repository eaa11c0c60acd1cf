"""Placeholders that a program fills in, such as %s: in any text, and in a known format string."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from keras_transformer.formats.segments import (
    IN_TURN,
    Piece,
    Pieces,
    Tag,
    full_width,
    in_order,
    joined,
    tags_of,
)

NOTHING = "(?!)"
BRACES = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"  # They may hold one more pair, as {total:{width}} does.

_AMOUNT = r"(?:\*(?:\d+\$)?|\d{0,9}+)"  # A width or a precision, which an argument may give.
_CONVERSION = rf"{_AMOUNT}(?:\.(?=[\d*]){_AMOUNT})?(?!L[\dn])(?:hh|ll|[hlLqjzt]|I64|I32)?[a-zA-Z@]"
# In a format string a percent sign always starts one. In other text, "5% of" holds none.
_PRINTF = (
    r"%<PRI\w+>|%\{\w+\}|%(?:\d+\$|\([^()]*\)|<\w+>|\[\d+\])?"
    rf"(?:[-+ #0]|'[^\w.%]?)*+(?:{_AMOUNT}\.(?=[a-z]))?(?:{_CONVERSION}|[\d.*]*+<PRI\w+>)"
)
_QT_ARGUMENT = r"%L?(?:\d\d?|n)"
IN_ANY_TEXT = (
    rf"""
    %[{{<][\w.]{{1,99}}[}}>][sd]? | %\#@\w{{1,99}}@ | %[A-Z_]{{2,40}}%  # Ruby, Apple, Windows
    | (?:(?<!\d)|(?=%[\d.$]{{0,6}}l{{0,2}}[sduf@](?![A-Za-z])|%\())      # Not "5%-off".
      % (?:\d{{1,2}}\$|\([^()\s]{{1,99}}\))? [-+0\#']? {_CONVERSION}
    | (?<!\d){_QT_ARGUMENT}
"""
    + r"""
    | \{\{(?:[^{}\n]|\{[^{}\n]{0,99}+\}){0,200}+\}\}
    | \{%[^{}\n]{0,200}%\} | [$\#]\{[^{}\n]{0,200}\}
    | \{\s?[$-]?[\w.\[\]-]{0,99}+(?:![rsa])?(?::[^{}\n]{0,40}|,\s?\w[^{}\n]{0,60})?\s?\}
    | (?<![A-Za-z0-9])\$[A-Za-z_][A-Za-z0-9_]{0,99}+\$?
"""
)
# Where a file has said that something is code, more kinds are sure to be placeholders.
IN_CODE = re.compile(
    rf"""(?!\{{[%}}]) (?:{IN_ANY_TEXT}) | %[\w]+% | %\d+ | \$\w+\$? | \$\(\w+\)
    | \{{\{{.+\}}\}} | [$%\#]\{{[^{{}}]+\}} | \{{\ ?[\w.$]+\ ?[,:!].*\}}""",
    re.VERBOSE | re.DOTALL,
)
# A directive that takes whichever argument comes next. C's %m and GCC's quotes take none.
_UNNUMBERED = re.compile(r"%(?!\d+\$|[(\[{]|<(?!PRI|[a-z]$)|[m>'}R]$|[nL]?\d*$)|\{[}:!]")


@dataclass(frozen=True)
class Syntax:
    directive: str  # A regular expression.
    doubled: str = ""  # The characters that are written twice to stand for themselves.
    reserved: str = NOTHING  # Matches text that would be taken for syntax, and has no escape.
    can_number: bool = False  # Whether "%s %d" may become "%2$d %1$s", and "{} {}" "{1} {0}".
    can_omit: bool = False  # Whether "One file" may stand beside "%d files".
    keeps_order: bool = False  # Whether every directive depends on those before it.

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """A special character on its own matches too, so that it stays as it was written."""
        marks = f"[{re.escape(self.doubled)}]" if self.doubled else NOTHING
        return re.compile(rf"(?P<twice>{marks})(?P=twice)|{self.directive}|{marks}")

    def read(self, text: str) -> Pieces:
        pieces: list[Piece] = []
        done = 0
        for found in self.pattern.finditer(text):
            pieces += [text[done : found.start()], found["twice"] or self._tag(found[0])]
            done = found.end()
        return joined(*pieces, text[done:])

    def _tag(self, code: str) -> Tag:
        is_in_turn = self.keeps_order or (not self.can_number and _UNNUMBERED.match(code))
        return Tag("word", code, IN_TURN if is_in_turn else None)

    def write(self, translation: Pieces, source: Pieces) -> str:
        parts, directive = [], ""
        if self.keeps_order:
            translation = in_order(translation, tags_of(source))
        for piece in self._with_right_arguments(translation, unnumbered(source)):
            part = self._escaped(piece) if isinstance(piece, str) else piece.code
            found = self.pattern.match(directive + part) if directive else None
            if found and found.end() > len(directive):
                parts.append(" ")  # Or else "%1" and "0" would make "%10".
            parts.append(part)
            directive = "" if isinstance(piece, str) else part
        return "".join(parts)

    def _escaped(self, text: str) -> str:
        doubles = {ord(mark): 2 * mark for mark in self.doubled}
        return re.sub(self.reserved, full_width, text).translate(doubles)

    def _with_right_arguments(self, translation: Pieces, tags: list[Tag]) -> Pieces:
        """Directives with no number take their arguments in turn, which a new order would upset."""
        if unnumbered(translation) == tags:
            return translation
        simple = len({tag.code[0] for tag in tags}) == 1 and not any(
            re.search(r".[*{]|^%<[a-z]$", tag.code) for tag in tags
        )
        if not (self.can_number and simple):
            return in_order(translation, tags)
        numbered: dict[Piece, Piece] = {}
        for index, tag in enumerate(tags):
            start = f"%{index + 1}$" if tag.code[0] == "%" else f"{{{index}"
            numbered[tag] = Tag("word", start + tag.code[1:])
        return tuple(numbered.get(piece, piece) for piece in translation)


def unnumbered(pieces: Pieces) -> list[Tag]:
    return [tag for tag in tags_of(pieces) if _UNNUMBERED.match(tag.code)]


class _MessageFormat(Syntax):
    """Java's. Each branch of "{0,choice,0#no files|1#one file}" is a sentence between breaks."""

    def read(self, text: str) -> Pieces:
        result: list[Piece] = []
        for piece in super().read(text):
            if isinstance(piece, str) or len(parts := _BRANCH.split(piece.code[:-1])) < 2:
                result.append(piece)
                continue
            if parts[0] or piece.code.count("choice") > 1 or "'" in piece.code:
                result.append(piece)  # What is inside these is quoted twice over.
                continue
            around = text.split(piece.code)
            is_whole = len(around) == 2 and not re.search("[|#<≤]|'[{}]", "".join(around))
            before, after = around if is_whole else ("", "")
            branches: list[Piece] = []
            for limit, branch in zip(parts[1::2], parts[2::2], strict=True):
                branches += [Tag("break", limit), *super().read(before + branch + after)]
            if is_whole:
                return joined(*branches, Tag("break", "}"))
            result += [*branches, Tag("break", "}")]
        return joined(*result)

    def write(self, translation: Pieces, source: Pieces) -> str:
        if not (breaks := [tag for tag in tags_of(source) if tag.kind == "break"]):
            return super().write(translation, source)
        pieces = [x.translate(_IN_CHOICE) if isinstance(x, str) else x for x in translation]
        return super().write(in_order(tuple(pieces), breaks), source)


_BRANCH = re.compile(r"((?:\A\{\s*\d+\s*,\s*choice\s*,|\|)[^|#<≤]{1,30}[#<≤])")
_IN_CHOICE = str.maketrans("'|#<≤", "’｜＃＜≦")
_C = Syntax(_PRINTF, "%", can_number=True, can_omit=True)
_PYTHON = Syntax(_PRINTF, "%")
_PYTHON_BRACE = Syntax(BRACES, "{}", can_number=True)
_QT = Syntax(_QT_ARGUMENT, reserved=r"%L?[\dn]")
_LISP = Syntax(r"(?s:~(?:[-+\d,vV#]|'.)*+[:@]*+(?:/[^/]*/|.))", "~", keeps_order=True)
_GCC = (
    r"%<[^%]*%>|%[<>'{}]|%(?:\d+\$)?[q+#]*+"
    r"(?:\.(?:\d+|\*(?:\d+\$)?))?(?:ll|[lwzt](?=[diuox]))?[A-Za-z@]"
)

# By the names in gettext's flags: "c-format" and so on.
_LANGUAGES = {
    **dict.fromkeys(["c", "objc", "php", "awk", "tcl"], _C),
    **dict.fromkeys(["python", "javascript", "ruby", "lua", "go", "elisp", "librep"], _PYTHON),
    **dict.fromkeys(["d", "modula2", "ocaml", "sh-printf"], _PYTHON),
    **dict.fromkeys(["lisp", "scheme"], _LISP),
    **dict.fromkeys(["smalltalk", "ycp"], Syntax("%[1-9]", "%")),
    "gcc-internal": Syntax(_GCC, "%", can_number=True),
    "gfc-internal": Syntax(r"%(?:\d+\$)?l?[A-Za-z]", "%", keeps_order=True),
    "java-printf": Syntax(r"%(?:\d+\$)?[-#+ 0,(<]*+[\d.]*+[tT]?[A-Za-z]", "%", can_number=True),
    "object-pascal": Syntax(r"%(?:[\d*]*+:)?-?[\d*.]*+[A-Za-z]", "%", keeps_order=True),
    "perl": Syntax(rf"%[-+ #0]*+\*?v\d*+[A-Za-z]|{_PRINTF}", "%"),
    **dict.fromkeys(["python-brace", "csharp", "c++", "rust"], _PYTHON_BRACE),
    **dict.fromkeys(["qt", "qt-plural", "kde", "kde-kuit"], _QT),
    "boost": Syntax(rf"%\d+%|%\|[^|]*\||{_PRINTF}", "%"),
    "java": _MessageFormat(rf"'[{{}}][^']*'|{BRACES}", "'", reserved="[{}]"),
    "perl-brace": Syntax(r"\{\w+\}", reserved=r"\{"),
    "sh": Syntax(r"\$(?:\{\w+\}|[A-Za-z0-9_]+)", reserved=r"\$"),
}


def syntax_of(flags: Iterable[str]) -> Syntax:
    """What the flags of a PO entry ask for. There may be several, or none."""
    names = (flag.removeprefix("possible-").removesuffix("-format") for flag in flags)
    found = list(dict.fromkeys(_LANGUAGES[name] for name in names if name in _LANGUAGES))
    if len(found) == 1:
        return found[0]
    return Syntax(
        directive="|".join(syntax.directive for syntax in found) or NOTHING,
        doubled="".join(syntax.doubled for syntax in found),
        reserved="|".join(syntax.reserved for syntax in found) or NOTHING,
        keeps_order=any(syntax.keeps_order for syntax in found),
    )
