"""From bytes to text. Only this module chooses an encoding. A format says what a file declares."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from keras_transformer.errors import InputError
from keras_transformer.formats.files import Encodings, File
from keras_transformer.languages import language_tag

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class Decoded(NamedTuple):
    text: str
    encoding: str
    is_guessed: bool  # Nothing declared it, and it is no form of Unicode, which would be evident.


def decoded(
    data: bytes,
    name: str,
    given: str | None = None,
    declared: str | None = None,
    candidates: Encodings = None,
) -> Decoded:
    """The text has no byte-order mark, not even where files were joined by `cat`."""
    encoding = encoding_of(data, name, given, declared, candidates)
    try:
        text = data.decode(encoding).encode().decode()  # Half of a character is refused too.
    except UnicodeError:
        raise _undecodable(data, name, encoding) from None
    except (LookupError, ValueError):
        raise InputError(
            f"{name}, line 1: it cannot be read as {encoding!r}. Save and declare it as UTF-8."
        ) from None
    is_evident = given or declared or encoding.startswith(("utf", "ascii"))
    return Decoded(re.sub("(?m)^\ufeff", "", text), encoding.lower(), not is_evident)


def encoding_of(
    data: bytes,
    name: str,
    given: str | None = None,
    declared: str | None = None,
    candidates: Encodings = None,
) -> str:
    """The user's word comes first, then the file's own, then the likeliest of the candidates."""
    if known := given or marked_encoding(data) or declared:
        return known
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=candidates, no_match_encoding="utf-8"
    )
    if not found["encoding"]:
        raise InputError(f"{name} does not look like text. If it is, give its --encoding.")
    return found["encoding"].lower()


def marked_encoding(data: bytes) -> str | None:
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), None)


def encodings_of(languages: Iterable[str | None], rare: bool = False) -> Encodings:
    """Unicode's, and those of Windows and ISO for the languages. None if any is unknown.

    A short text fits too many others. With `rare` come those of DOS and the Mac, and East Asia's.
    """
    from chardet import EncodingEra
    from chardet.registry import REGISTRY

    codes = {(language_tag(each or "und") or "").partition("-")[0] for each in languages}
    if not codes <= {code for each in REGISTRY.values() for code in each.languages}:
        return None
    eras = EncodingEra.ALL if rare else EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO
    codes |= {"zh", "ja", "ko"} if rare else set()
    return tuple(
        name
        for name, each in REGISTRY.items()
        if each.era & eras and (not each.languages or codes.intersection(each.languages))
    )


def read_text(path: Path, encoding: str | None, most_bytes: int) -> str:
    """A whole text file, with its line ends as they are."""
    check_encoding(encoding)
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Check the name and the folder.")
    file = File(path, None, encoding)
    if len(file.read(most_bytes + 1)) > most_bytes:
        raise InputError(f"{path} is larger than {most_bytes / 1e6:g} MB. Give it in parts.")
    return "".join(Lines(file))


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise InputError(
            f"There is no encoding {encoding!r}. Try utf-8, utf-16, gb18030, big5 or cp1252."
        ) from None


class Lines:
    """The lines of a file, each with its ending. They can be gone through more than once."""

    def __init__(self, file: File) -> None:
        self.file, self._data = file, file.read()
        found = encoding_of(self._data, str(file), file.encoding, None, file.candidates)
        self.encoding = found.lower()

    def __iter__(self) -> Iterator[str]:
        # A file has one line ending. Splitting at a stray CR or at U+2028 as well, as Python's
        # defaults do, would shift one side of a corpus against the other.
        try:
            first = self._stream("\n").readline()
            newline = "\r" if "\r" in first and not first.endswith("\n") else "\n"
            for line in self._stream(newline):
                yield line.removeprefix("\ufeff")  # Files joined by `cat` have several marks.
        except UnicodeError:
            raise _undecodable(self._data, str(self.file), self.encoding) from None

    def _stream(self, newline: str) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self._data), self.encoding, newline=newline)


def _undecodable(data: bytes, name: str, encoding: str) -> InputError:
    before = ""  # If only the start is wrong, as in UTF-16 without its byte-order mark.
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "replace")
    except UnicodeError:
        pass
    line = (before.count("\n") or before.count("\r")) + 1
    shown = encoding.lower().removesuffix("-sig")
    return InputError(
        f"{name}, line {line}: not valid {shown}. If this is a damaged {shown.upper()} file, mend "
        "that line. Otherwise declare the right encoding, or give it with --encoding."
    )
