"""From a path to bytes: plain, compressed or in a zip, and never more than the limits allow."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO

from keras_transformer.errors import InputError

MAX_UNPACKED_MB = 1000  # For each file. One side of WMT 2014 English-German is about 650 MB.
MAX_LINE_BYTES = 1_000_000
LINES_PER_MB = 50_000  # Lines allowed for each MB of the size limit: short ones cost memory too.

Encodings = tuple[str, ...] | None  # None stands for all.

_COMPRESSED = {".gz", ".bz2", ".xz", ".zst"}


@dataclass(frozen=True)
class File:
    """A file on disk, a pipe's bytes or a member of a zip, and the user's settings for it."""

    path: Path
    member: str | None = None
    encoding: str | None = None
    max_unpacked_mb: int = MAX_UNPACKED_MB
    piped: bytes | None = field(default=None, repr=False)
    piped_suffix: str = ""  # A pipe has no name to tell its format by.
    candidates: Encodings = None  # To choose from, if it declares none.
    # Shared by a zip's members: each opening of a zip reads the list of all of them.
    archive: zipfile.ZipFile | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return str(self.path) if self.member is None else f"{self.path} ({self.member!r})"

    @property
    def full_path(self) -> Path:
        """As a user names it: "all.zip/data/train.tsv" for a member."""
        return self.path if self.member is None else self.path / self.member.lstrip("/")

    @property
    def name(self) -> str:
        """Without folders and compression: "pairs.TSV" for "data/pairs.TSV.gz"."""
        name = PurePosixPath(self.member or self.path.name)
        return name.stem if name.suffix.lower() in _COMPRESSED else name.name

    @property
    def suffix(self) -> str:
        return self.piped_suffix or PurePosixPath(self.name).suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes, as a stream."""
        from xopen import xopen

        with self._explaining_failure(), ExitStack() as stack:
            if self.member is None:
                packed: IO[bytes] = stack.enter_context(self._packed())
            else:
                archive = self.archive or stack.enter_context(zipfile.ZipFile(self.path))
                packed = stack.enter_context(archive.open(self.member))
            yield stack.enter_context(xopen(packed, "rb", threads=0))

    def _packed(self) -> IO[bytes]:
        return self.path.open("rb") if self.piped is None else io.BytesIO(self.piped)

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def members(self) -> list["File"]:
        """The files in this zip, by name."""
        with self._explaining_failure():
            archive = zipfile.ZipFile(self.path if self.piped is None else self._packed())
        names = sorted({name for name in archive.namelist() if not name.endswith("/")})
        return [replace(self, member=name, piped_suffix="", archive=archive) for name in names]

    def chunks(self) -> Iterator[bytes]:
        """The unpacked bytes, a piece at a time, up to the size limit."""
        size = 0
        with self.open() as stream:
            while chunk := stream.read(MAX_LINE_BYTES):
                size += len(chunk)
                self.check_size(size)
                yield chunk

    def inner_chunks(self) -> Iterator[tuple[str, bytes]]:
        """The same for a format that is itself a zip, with the name of each piece's part."""
        size = 0
        with self.open() as stream, zipfile.ZipFile(stream) as archive:
            for info in archive.infolist():
                with archive.open(info) as part:
                    while chunk := part.read(MAX_LINE_BYTES):
                        size += len(chunk)
                        self.check_size(size)
                        yield info.filename, chunk

    def check_size(self, size: int) -> None:
        if size > self.max_unpacked_mb * 1_000_000:
            raise InputError(
                f"{self} unpacks to more than {self.max_unpacked_mb:,} MB. "
                "If you trust it and have the memory, raise --max-unpacked-mb."
            )

    def check_limits(self, line_based: bool = True, long_lines: bool = False) -> None:
        """Run through the file once and keep nothing, so that a refusal costs no memory."""
        lines = unfinished = 0  # `unfinished` is the length so far of the last line.
        for chunk in self.chunks():
            newline = b"\n" if b"\n" in chunk else b"\r"
            first, last = chunk.find(newline), chunk.rfind(newline)
            unfinished += len(chunk) if first < 0 else first
            if line_based and not long_lines and unfinished > MAX_LINE_BYTES:
                raise InputError(
                    f"{self}, line {lines + 1}: longer than {MAX_LINE_BYTES:,} bytes. "
                    "Put each sentence on a line of its own."
                )
            if last >= 0:
                unfinished = len(chunk) - last - 1
            lines += chunk.count(newline)
            if line_based and lines > self.max_unpacked_mb * LINES_PER_MB:
                raise InputError(
                    f"{self} has more than {self.max_unpacked_mb * LINES_PER_MB:,} lines. "
                    "If you trust it and have the memory, raise --max-unpacked-mb."
                )

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise InputError(f"{self} may not be read. Check its permissions.") from None
        except FileNotFoundError:
            raise InputError(f"{self} leads to no file. Mend the link, or remove it.") from None
        except _unpacking_errors() as error:
            raise InputError(
                f"{self} cannot be unpacked ({error}). If it is damaged or cut short, copy it "
                "again; if it has a password, unpack it first."
            ) from None


def _unpacking_errors() -> tuple[type[Exception], ...]:
    """Each decompressor has an error of its own. zipfile's for a password is RuntimeError."""
    import xopen

    errors: list[type[Exception]] = [OSError, EOFError, RuntimeError]
    errors += [zipfile.BadZipFile, zlib.error, lzma.LZMAError]
    for module, error in (("isal_zlib", "error"), ("zlib_ng", "error"), ("zstd", "ZstdError")):
        if library := getattr(xopen, module, None):  # Which of these exist depends on the platform.
            errors.append(getattr(library, error))
    return tuple(errors)
