"""The entries of a PO file, each with its place in the text, so that it is changed in place.

Libraries such as polib write a whole catalogue anew, which would rewrap and reorder its comments.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from keras_transformer.errors import InputError
from keras_transformer.formats.encodings import Decoded, decoded
from keras_transformer.formats.files import Encodings
from keras_transformer.formats.segments import Edit, edited

LETTERS = dict(zip('abtnvfr"\\', '\a\b\t\n\v\f\r"\\', strict=True))  # After a backslash.

_INSIDE = r'(?:[^"\\\r\n]++|\\\r\n|\\[\s\S])*+'
_STRING = re.compile(f'"({_INSIDE})"')
_TOKEN = re.compile(
    r"(?:[\s\ufeff]*[\r\n\ufeff])?+(?P<indented>\s*+)(?:(?P<comment>#[^\r\n]*+)(?:\r\n?|\n)?"
    r"|(?P<keyword>domain|msgctxt|msgid_plural|msgid|msgstr(?:\s*+\[\s*\d\d?\s*\])?)"
    rf'(?P<strings>(?:\s*+"{_INSIDE}")*+)|(?P<end>\Z)|(?P<other>[^\r\n]++))'
)
_CUT = re.compile(rf'"{_INSIDE}\\?\s*\Z')
_ORDER = re.compile(r"(msgctxt )?msgid (msgstr|msgid_plural( msgstr\[\d+\])+)")
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(\r\n?|\n)|(.))")
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_HEADER = re.compile(rb'msgid\s*+""\s*+msgstr((?:\s*+["#][^\r\n]*+)++)')
# What a header goes on saying after a move to UTF-8.
_STALE = re.compile(r"(?i)(us-)?ascii|iso[-_]?8859[-_]1|latin-?1|(cp|windows-)1252")


@dataclass(slots=True)
class Field:
    start: int
    end: int
    text: str


@dataclass(slots=True)
class Entry:
    line: int = 0
    fields: dict[str, Field] = field(default_factory=dict)  # By keyword, such as "msgstr[0]".
    flags: list[str] = field(default_factory=list)
    flags_line: tuple[int, int] | None = None  # Its start and end.
    flags_comma: int | None = None
    start: int | None = None  # Of all that comes after the flags.
    comments: list[Field] = field(default_factory=list)  # Each line, flags included.

    @property
    def span(self) -> tuple[int, int]:
        first = min(each.start for each in (*self.comments, *self.fields.values()))
        return first, self.forms[-1].end

    @property
    def forms(self) -> list[Field]:
        return [value for keyword, value in self.fields.items() if keyword.startswith("msgstr")]

    @property
    def is_header(self) -> bool:
        return len(self.fields) == 2 and "msgstr" in self.fields and not self.fields["msgid"].text


def header_line(metadata: str, key: str) -> re.Match[str] | None:
    return re.search(rf"^{key}:(.*)", metadata, re.MULTILINE | re.IGNORECASE)


def header_value(metadata: str, key: str) -> str | None:
    found = header_line(metadata, key)
    return (found[1].strip() or None) if found else None


def decoded_po(data: bytes, name: str, given: str | None, candidates: Encodings = None) -> Decoded:
    """By the charset in its header. That of a template is the word CHARSET."""
    header = _HEADER.search(data)
    found = header and re.search(rb"charset=([\w.:-]+)", re.sub(rb'"\s+"', b"", header[1]))
    charset = found[1].decode() if found and found[1] != b"CHARSET" else None
    if charset and _STALE.fullmatch(charset):
        return decoded(data, name, given, None, (charset, "utf-8"))._replace(is_guessed=False)
    return decoded(data, name, given, charset, candidates)


def read_entries(text: str, name: str, encoding: str) -> Iterator[Entry]:
    """All but the obsolete ones. As for gettext, only a comment needs a line of its own."""
    entry, translated = Entry(), False
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        start, comment, keyword = token.start("indented"), token["comment"], token["keyword"]
        if not comment:
            line, counted = line + _line_ends(text[counted:start]), start
        if token["other"]:
            raise _stray(text, token.start("other"), name, line)
        if translated and (comment or keyword in ("msgctxt", "msgid")):
            yield _whole(entry, name)
            entry, translated = Entry(), False
        if comment:
            entry.comments.append(Field(*token.span("comment"), comment))
        if comment and comment.startswith("#~") and not entry.fields:
            entry = Entry()  # The flags so far were those of an obsolete entry.
        elif comment and comment.startswith("#,"):
            entry.flags += [flag.strip() for flag in comment[2:].split(",")]
            entry.flags_line, entry.flags_comma = (start, token.end()), token.start("comment") + 1
        elif comment and comment.startswith("#|") and entry.start is None:
            entry.start = start
        elif keyword and keyword != "domain":
            keyword = "".join(keyword.split())
            if keyword in entry.fields:
                raise _damaged(name, line, f"this entry has {keyword} twice")
            if not token["strings"]:
                raise _stray(text, token.end(), name, line)
            try:
                value = _unescaped(token["strings"], encoding)
            except (KeyError, ValueError):
                raise _damaged(name, line, "a backslash here starts no valid escape") from None
            entry.fields[keyword] = Field(token.start("keyword"), token.end(), value)
            entry.line = entry.line or line
            entry.start = start if entry.start is None else entry.start
            translated = translated or keyword.startswith("msgstr")
    if entry.fields:
        yield _whole(entry, name)


def _line_ends(text: str) -> int:
    return text.count("\n") or text.count("\r")


def _whole(entry: Entry, name: str) -> Entry:
    if not _ORDER.fullmatch(" ".join(entry.fields)):
        raise _damaged(name, entry.line, "this entry needs a msgid and then its msgstr")
    return entry


def _unescaped(strings: str, encoding: str) -> str:
    """Octal and hex escapes are bytes in the file's encoding, and a character may take several."""
    if "\\" not in strings:
        return "".join(strings.split('"')[1::2])
    text = "".join(_ESCAPE.sub(_meaning, string) for string in _STRING.findall(strings))
    if not _RAW_BYTE.search(text):
        return text
    encoding = "utf-8" if encoding.lower().startswith(("utf", "ascii")) else encoding
    return text.encode(encoding, "surrogateescape").decode(encoding)


def _meaning(escape: re.Match[str]) -> str:
    octal, hexadecimal, line_end, letter = escape.groups()
    if line_end or letter:
        return "" if line_end else LETTERS[letter]
    byte = int(octal, 8) if octal else int(hexadecimal, 16)
    return bytes([byte]).decode("ascii", "surrogateescape")


def _stray(text: str, position: int, name: str, line: int) -> InputError:
    rest = text[position:].lstrip()
    if not rest or _CUT.match(rest):
        return InputError(
            f"{name}, line {line}: the file ends inside {'a string' if rest else 'an entry'}. "
            "If it is cut short, copy it again."
        )
    if _STRING.match(rest):
        return _damaged(name, line, "this string follows no keyword")
    return _damaged(name, line, "this is no comment, keyword or string in double quotes")


def _damaged(name: str, line: int, cause: str) -> InputError:
    return InputError(f"{name}, line {line}: {cause}. Mend it; `msgfmt --check` says more.")


_ESCAPED = {ord(character): "\\" + letter for letter, character in LETTERS.items()}
_WIDTH = 77  # With its quotes, a line is as long as gettext makes it.


def marked_fuzzy(entry: Entry, newline: str) -> list[Edit]:
    if "fuzzy" in entry.flags:
        return []
    if entry.flags_comma:
        return [(entry.flags_comma, entry.flags_comma, ", fuzzy")]
    return [(entry.start or 0, entry.start or 0, "#, fuzzy" + newline)]


def with_header_values(metadata: str, values: dict[str, str]) -> str:
    for key, value in values.items():
        if found := header_line(metadata, key):
            metadata = edited(metadata, [(*found.span(), f"{key}: {value}")])
        else:
            metadata = f"{metadata.rstrip()}\n{key}: {value}\n".lstrip()
    return metadata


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
