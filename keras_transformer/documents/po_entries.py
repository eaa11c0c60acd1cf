"""The entries of a PO file, each with its place in the text.

Libraries such as polib write a whole catalogue anew, which would rewrap and reorder its comments.
"""

import codecs
import re
import textwrap
from dataclasses import dataclass, field

from keras_transformer.documents.editing import LINE_END, Edit, lines_of
from keras_transformer.errors import InputError

_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_LINE = re.compile(
    r"\s*+(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\[\d\d?\])?)?"
    rf"(?P<strings>(?:\s*{_STRING.pattern})*+)\s*(?P<comment>#.*)?"
)
_ORDER = re.compile(r"(msgctxt )?msgid (msgstr|msgid_plural( msgstr\[\d+\])+)")
_ESCAPE = re.compile(r"((?:\\[0-3]?[0-7]{1,2}|\\x[0-9a-fA-F]{1,2})++)|\\(.)")
_LETTERS = dict(zip('abtnvfr"\\', '\a\b\t\n\v\f\r"\\', strict=True))
_ESCAPED = {ord(character): "\\" + letter for letter, character in _LETTERS.items()}
_CHARSET = re.compile(rb'^(?:msgstr )?"[^\r\n]*?charset=([\w.:-]+)', re.MULTILINE)
_WIDTH = 77  # With its quotes, a line is as long as gettext makes it.


@dataclass
class Field:
    start: int
    end: int
    strings: list[str]

    @property
    def text(self) -> str:
        return "".join(self.strings)


@dataclass
class Entry:
    line: int = 0
    fields: dict[str, Field] = field(default_factory=dict)  # By keyword, such as "msgstr[0]".
    flags: list[str] = field(default_factory=list)
    flags_line: re.Match[str] | None = None
    start: int | None = None  # Of all that comes after the flags.

    @property
    def forms(self) -> list[Field]:
        return [value for keyword, value in self.fields.items() if keyword.startswith("msgstr")]

    def marked_fuzzy(self, newline: str) -> list[Edit]:
        if "fuzzy" in self.flags:
            return []
        if self.flags_line:
            comma = self.flags_line.start() + self.flags_line[1].index(",")
            return [(comma, comma, ", fuzzy")]
        return [(self.start or 0, self.start or 0, "#, fuzzy" + newline)]


def decoded(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it was in. A template's charset is the word CHARSET."""
    if not encoding and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif not encoding and not data.startswith(codecs.BOM_UTF8):
        found = _CHARSET.search(data.replace(b"\r", b"\n"))
        encoding = found[1].decode() if found and found[1] != b"CHARSET" else None
    encoding = encoding or "utf-8"
    try:
        return data.decode(encoding).encode().decode("utf-8-sig"), encoding
    except UnicodeDecodeError as error:
        line = len(LINE_END.findall(data[: error.start].decode("latin-1"))) + 1
        cause = f"{name}, line {line}: this is not {encoding}"
    except (LookupError, ValueError):
        cause = f"{name}: it cannot be read in the charset {encoding!r}"
    raise InputError(f"{cause}. Mend the charset in its header, or give --encoding.")


def read_entries(text: str, name: str, encoding: str) -> list[Entry]:
    entries, entry, last = [], Entry(), None
    for number, line in enumerate(lines_of(text), start=1):
        if not (found := _LINE.fullmatch(line[1])):
            raise _damaged(name, number, "this is no comment, keyword or string in double quotes")
        keyword = found["keyword"]
        comment = "" if keyword or found["strings"] else found["comment"] or ""
        if (comment or keyword in ("msgctxt", "msgid")) and entry.forms:
            entries.append(entry)
            entry, last = Entry(), None
        if comment.startswith("#~") and not entry.fields:
            entry = Entry()  # The flags so far were those of an obsolete entry.
        elif comment.startswith("#,"):
            entry.flags += [flag.strip() for flag in comment[2:].split(",")]
            entry.flags_line = line
        elif entry.start is None and (keyword or comment.startswith("#|")):
            entry.start = line.start()
        if keyword in entry.fields:
            raise _damaged(name, number, f"this entry has {keyword} twice")
        if keyword:
            start, end = (line.start() + index for index in found.span("keyword"))
            last = entry.fields[keyword] = Field(start, end, [])
            entry.line = entry.line or number
        if found["strings"]:
            if last is None:
                raise _damaged(name, number, "this string follows no keyword")
            try:
                last.strings += [_unescaped(s, encoding) for s in _STRING.findall(found["strings"])]
            except (KeyError, ValueError):
                raise _damaged(name, number, "a backslash here starts no valid escape") from None
            last.end = line.start() + found.end("strings")
    entries += [entry] if entry.fields else []
    for entry in entries:
        whole = all(value.strings for value in entry.fields.values())
        if not (whole and _ORDER.fullmatch(" ".join(entry.fields))):
            raise _damaged(name, entry.line, "this entry needs a msgid and then its msgstr")
    return entries


def spelled(keyword: str, text: str, newline: str) -> str:
    """A field as gettext lays it out: on one line if it fits, or else below an empty string."""
    lines = [
        part
        for line in re.findall(r".*\n|.+", text)
        for part in textwrap.wrap(
            line.translate(_ESCAPED),
            _WIDTH,
            drop_whitespace=False,
            break_long_words=False,
            break_on_hyphens=False,
        )
    ]
    if len(lines) != 1 or len(keyword) + len(lines[0]) >= _WIDTH:
        lines.insert(0, "")
    return f"{keyword} " + newline.join(f'"{line}"' for line in lines)


def _unescaped(string: str, encoding: str) -> str:
    def meaning(found: re.Match[str]) -> str:
        if not found[1]:
            return _LETTERS[found[2]]
        numbers = found[1].split("\\")[1:]  # Bytes, in the file's encoding.
        return bytes(int(n[1:], 16) if n[0] == "x" else int(n, 8) for n in numbers).decode(encoding)

    return _ESCAPE.sub(meaning, string)


def _damaged(name: str, line: int, cause: str) -> InputError:
    return InputError(f"{name}, line {line}: {cause}. Mend it; `msgfmt --check` says more.")
