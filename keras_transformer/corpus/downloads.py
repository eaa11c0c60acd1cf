"""Fetching a data set's files once, and checking them against their hashes."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from keras_transformer.errors import InputError

DATA_VARIABLE = "KERAS_TRANSFORMER_DATA"
HOST = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Download:
    """A file at a fixed commit of a public repository."""

    folder: str  # Where it is kept, under the cache or under KERAS_TRANSFORMER_DATA.
    address: str  # Under HOST.
    sha256: str

    def fetch(self) -> Path:
        """The file on this machine, downloaded now if need be."""
        import pooch

        url = f"{HOST}/{self.address}"
        name = Path(self.folder, self.address.rpartition("/")[2])
        if own_folder := os.environ.get(DATA_VARIABLE):
            path = Path(own_folder).expanduser() / name
            if not path.is_file() or pooch.file_hash(str(path)) != self.sha256:
                problem = "has the wrong SHA-256" if path.is_file() else "is missing"
                raise InputError(f"{path} {problem}. Save {url} there, or unset {DATA_VARIABLE}.")
            return path

        path = pooch.os_cache("keras-transformer") / "data" / name
        downloader = pooch.HTTPDownloader(progressbar=_Progress(name.name), timeout=TIMEOUT_SECONDS)
        try:
            pooch.retrieve(url, f"sha256:{self.sha256}", path.name, path.parent, None, downloader)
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
