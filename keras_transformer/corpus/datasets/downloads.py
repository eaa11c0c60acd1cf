"""Fetching a data set's files once, and checking them against their hashes."""

import functools
import hashlib
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from keras_transformer.errors import InputError
from keras_transformer.formats.files import File

DATA_VARIABLE = "KERAS_TRANSFORMER_DATA"
HOST = "https://raw.githubusercontent.com"
ARCHIVE_HOST = "https://github.com"
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Download:
    """A file at a fixed commit of a public repository."""

    folder: str  # Where it is kept, under the cache or under KERAS_TRANSFORMER_DATA.
    address: str  # Under HOST.
    sha256: str
    name: str | None = None  # If it is kept under another than its own.

    @property
    def file_name(self) -> str:
        return self.name or self.address.rpartition("/")[2]

    def fetch(self) -> Path:
        """The file on this machine, downloaded now if need be."""
        return fetch(f"{HOST}/{self.address}", Path(self.folder, self.file_name), self.sha256)


@dataclass(frozen=True)
class Snapshot:
    """Many files at a fixed commit. They come in a zip of the whole repository."""

    folder: str
    address: str  # OWNER/NAME/COMMIT
    pattern: str  # For the paths to read.
    sha256: str  # Of those paths and their contents. The zip's own bytes may change.

    def texts(self) -> dict[str, str]:
        owner, name, commit = self.address.split("/")
        url = f"{ARCHIVE_HOST}/{owner}/{name}/archive/{commit}.zip"
        path = fetch(url, Path(self.folder, f"{name}-{commit}.zip"), None)
        texts, digest = {}, hashlib.sha256()
        for member in File(path).members():
            if re.fullmatch(self.pattern, inner := str(member.member).partition("/")[2]):
                texts[inner] = member.read().decode()
                digest.update(f"{inner}\0{texts[inner]}\0".encode())
        if digest.hexdigest() != self.sha256:
            raise InputError(
                f"The files in {path} have the wrong SHA-256. Delete it, or save {url} there."
            )
        return texts


@functools.cache
def give_credit(name: str, terms: str) -> None:
    """Once in a process."""
    print(f"{name}: {terms}", file=sys.stderr)


def cache_folder() -> Path:
    import pooch

    return pooch.os_cache("keras-transformer") / "data"


def fetch(url: str, name: Path, sha256: str | None) -> Path:
    import pooch

    if own_folder := os.environ.get(DATA_VARIABLE):
        path = Path(own_folder).expanduser() / name
        if not path.is_file() or (sha256 and pooch.file_hash(str(path)) != sha256):
            problem = "has the wrong SHA-256" if path.is_file() else "is missing"
            raise InputError(f"{path} {problem}. Save {url} there, or unset {DATA_VARIABLE}.")
        return path

    path = cache_folder() / name
    downloader = pooch.HTTPDownloader(progressbar=_Progress(name.name), timeout=TIMEOUT_SECONDS)
    try:
        pooch.retrieve(url, sha256 and f"sha256:{sha256}", path.name, path.parent, None, downloader)
    except (OSError, ValueError) as error:
        cause = "its SHA-256 is wrong" if "hash" in str(error) else error
        raise InputError(
            f"Could not download {url} ({cause}). Try again, or save the file as {path}."
        ) from None
    return path


class _Progress:
    """A line on standard error that counts bytes, with the four members that pooch uses."""

    def __init__(self, name: str) -> None:
        self.name, self.total, self.done = name, 0, 0

    def update(self, size: int) -> None:
        before, self.done = self.done, self.done + size
        if sys.stderr.isatty() and before // 100_000 != self.done // 100_000:
            self._show(end="\r")

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self._show(end="\n")

    def _show(self, end: str) -> None:
        of_total = f" of {self.total / 1000:,.0f}" if self.total else ""
        print(f"{self.name}: {self.done / 1000:,.0f}{of_total} kB", end=end, file=sys.stderr)
