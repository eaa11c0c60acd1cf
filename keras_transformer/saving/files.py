"""Writing so that a crash leaves the old file or the new one, and reading versioned settings."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from keras_transformer.errors import InputError

UNFINISHED = ".unfinished"  # The end of the name of anything that is still being written.


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the name `path` only once it is whole and on the disk."""
    draft = path.with_name(f".{path.name}{UNFINISHED}")
    try:
        with draft.open("wb") as file:
            yield file
        flush_to_disk(draft)
        draft.replace(path)
        flush_to_disk(path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_settings(path: Path, version: int, settings: dict[str, Any]) -> None:
    text = json.dumps({"format_version": version, **settings}, indent=2, ensure_ascii=False)
    with replacing(path) as file:
        file.write(f"{text}\n".encode())


def read_settings(path: Path, newest_version: int) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
        too_new = settings["format_version"] > newest_version
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore it from a copy.") from None
    if too_new:
        raise InputError(
            f"{path} has format version {settings['format_version']}, and this release reads up to "
            f"{newest_version}. Upgrade keras-transformer-mt."
        )
    return settings
