"""From bytes to lines of text."""

import io
from collections.abc import Iterator
from pathlib import Path

from keras_transformer.errors import InputError
from keras_transformer.formats.files import File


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


def is_mostly_utf_8(data: bytes) -> bool:
    """Whether more of what is not ASCII is UTF-8 than is not. Other encodings fit it by chance."""
    text = data.decode("utf-8", "replace")
    bad = text.count("\ufffd") - data.count("\ufffd".encode())
    return len(text) - len(text.encode("ascii", "ignore")) > 2 * bad


class Lines:
    """The lines of a file, each with its ending. They can be gone through more than once."""

    def __init__(self, file: File) -> None:
        import chardet

        self.file = file
        self._data = data = file.read()
        encoding = file.encoding or chardet.detect(data, max_bytes=len(data) + 1)["encoding"]
        # chardet rules UTF-8 out at the first bad byte, and has no option to tolerate one.
        if not (file.encoding or str(encoding).lower().startswith(("utf", "ascii"))):
            encoding = "utf-8" if is_mostly_utf_8(data) else encoding
        if encoding is None:
            raise InputError(f"{file} does not look like text. If it is, give its --encoding.")
        self.encoding: str = encoding.lower()

    def __iter__(self) -> Iterator[str]:
        # A file has one line ending. Splitting at a stray CR or at U+2028 as well, as Python's
        # defaults do, would shift one side of a corpus against the other.
        try:
            first = self._stream("\n").readline()
            newline = "\r" if "\r" in first and not first.endswith("\n") else "\n"
            for line in self._stream(newline):
                yield line.removeprefix("\ufeff")  # Files joined by `cat` have several marks.
        except UnicodeError:
            advice = "Give the right --encoding, or save the file as UTF-8."
            if self.encoding.startswith("utf-8") and is_mostly_utf_8(self._data):
                advice = "This is a damaged UTF-8 file: mend that line, or copy the file again."
            raise InputError(
                f"{self.file}, line {self._first_bad_line()}: not valid {self.encoding}. {advice}"
            ) from None

    def _stream(self, newline: str) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self._data), self.encoding, newline=newline)

    def _first_bad_line(self) -> int:
        try:
            self._data.decode(self.encoding)
        except UnicodeDecodeError as error:
            return self._data[: error.start].decode(self.encoding, "replace").count("\n") + 1
        return 1  # Only the start was wrong: UTF-16 without its byte-order mark.
