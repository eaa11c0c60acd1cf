"""The file of API keys, followed as it changes. No key, nor a part of one, is ever shown."""

import asyncio
import codecs
import hashlib
import hmac
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from time import monotonic

from keras_transformer.errors import InputError

SAVE_SECONDS = 2.0  # For an editor to put the file back.

_POLL_SECONDS = 0.05
_MOST_BYTES = 2**20
_COMMENT = re.compile(r"(^|\s)#.*")
_KEY = re.compile(r"[!-~]+")  # What a header can carry.

log = logging.getLogger(__name__)


class Keys:
    def __init__(self, path: Path) -> None:
        self._path = path.expanduser()
        self._stamp = self._stamp_now()
        self._digests, problems = self._read()
        if problems:
            raise InputError(problems[0])
        self._is_readable = True
        self._awaited: dict[bytes, float] = {}  # Keys that have gone, and until when to wait.

    def holder(self, key: str) -> bytes | None:
        """What stands for a key that is in the file. The time taken says nothing about any."""
        self._refresh()
        digest = _digest(key)
        matches = sum(hmac.compare_digest(digest, each) for each in self._digests)
        return digest if matches else None

    async def settled_holder(self, keys: Sequence[str]) -> bytes | None:
        """The same for the first good key of these, once a save that may be under way has ended.

        While an editor saves, the file may be missing, empty or cut short. So a key that has only
        just gone is neither let in nor refused: its request waits to see if it comes back.
        """
        while not (holder := next(filter(None, map(self.holder, keys)), None)):
            if all(self._awaited.get(_digest(key), 0) <= monotonic() for key in keys):
                break
            await asyncio.sleep(_POLL_SECONDS)
        return holder

    def _refresh(self) -> None:
        # What made the file unreadable may pass without a change to it.
        if (stamp := self._stamp_now()) == self._stamp and self._is_readable:
            return
        self._stamp, before = stamp, self._digests
        try:
            # A slip on one line must not keep a key alive that was taken off another.
            self._digests, problems = self._read()
        except InputError as error:
            if self._is_readable:
                log.warning("%s Until then, nobody can get in.", error)
            self._digests, self._is_readable = set(), False
        else:
            self._is_readable = True
            log.info("Read the key file again. Keys: %d.", len(self._digests))
            for problem in problems[:5]:
                log.warning("%s", problem)
        self._awaited |= dict.fromkeys(before - self._digests, monotonic() + SAVE_SECONDS)

    def _stamp_now(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _read(self) -> tuple[set[bytes], list[str]]:
        digests, problems = set(), []
        for number, line in enumerate(self._text().splitlines(), start=1):
            key = _COMMENT.sub("", line.replace("\ufeff", "")).strip()
            if _KEY.fullmatch(key):
                digests.add(_digest(key))
            elif key:
                problems.append(
                    f"Line {number} of {self._path} is not a key. Write one on each line, in "
                    "ASCII and with no spaces. A note may follow it, after ' #'."
                )
        if not digests:
            problems.append(f"{self._path} has no key, so nobody can get in. Write one a line.")
        return digests, problems

    def _text(self) -> str:
        try:
            # The name is not quoted unless it is a file's: it may be a key, given by mistake.
            if not self._path.is_file():
                raise InputError(
                    "The file of --api-keys does not exist, or is a folder. Give a file with a "
                    "key on each line."
                )
            with self._path.open("rb") as file:
                data = file.read(_MOST_BYTES + 1)
        except OSError as error:
            raise InputError(
                f"Cannot read the file of --api-keys: {error.strerror}. Check its permissions."
            ) from None
        if len(data) > _MOST_BYTES:
            raise InputError(f"{self._path} is over 1 MiB. Give a file with a key on each line.")
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if is_wide else "utf-8", "replace")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
