"""From bytes to lines of text."""

import io
from collections.abc import Iterator

from keras_transformer.corpus.files import File
from keras_transformer.errors import InputError


class Lines:
    """The lines of a file, each with its ending. They can be gone through more than once."""

    def __init__(self, file: File) -> None:
        import chardet

        self.file = file
        self._data = data = file.read()
        encoding = file.encoding or chardet.detect(data, max_bytes=len(data))["encoding"]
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
            raise InputError(
                f"{self.file}, line {self._first_bad_line()}: not valid {self.encoding}. "
                "Give the right --encoding, or save the file as UTF-8."
            ) from None

    def _stream(self, newline: str) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self._data), self.encoding, newline=newline)

    def _first_bad_line(self) -> int:
        try:
            self._data.decode(self.encoding)
        except UnicodeDecodeError as error:
            return self._data[: error.start].decode(self.encoding, "replace").count("\n") + 1
        return 1  # Only the start was wrong: UTF-16 without its byte-order mark.
