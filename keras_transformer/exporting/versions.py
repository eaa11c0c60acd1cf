"""Folders of numbered versions, as TensorFlow Serving reads them."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from keras_transformer.atomic import UNFINISHED, flush_to_disk
from keras_transformer.errors import InputError
from keras_transformer.shipped import is_published

GENERATOR_SETTINGS = "assets.extra/generator.json"  # Only a `Generator`'s export has this file.


def versions(folder: Path) -> dict[int, Path]:
    """The numbered subfolders, lowest first."""
    children = folder.iterdir() if folder.is_dir() else ()
    numbered = {int(p.name): p for p in children if p.name.isdecimal() and p.is_dir()}
    return dict(sorted(numbered.items()))


def newest(place: Path | str) -> Path | str:
    """The export that a run or a folder of versions stands for. Any other MODEL is itself."""
    if isinstance(place, str) or is_published(place):
        return place
    exports = place / "export" if (place / "run.json").is_file() else place
    return [place, *versions(exports).values()][-1]


def files_of(folder: Path) -> list[Path]:
    """Those that make up a model."""
    paths = folder.iterdir() if is_published(folder) else folder.rglob("*")
    return sorted(path for path in paths if path.is_file() and path.name[0] != ".")


def generator_export(place: Path | str) -> Path | None:
    """The folder itself or its highest version, if that is a `Generator`'s export."""
    if isinstance(place, str):
        return None
    folder = [place, *versions(place).values()][-1]
    return folder if (folder / GENERATOR_SETTINGS).is_file() else None


def add_version(folder: Path, write: Callable[[Path], None]) -> Path:
    """Let `write` fill a new folder, and only then give it the next number: a server may watch."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose a new or empty folder.")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    known = {"README.md", "curves.png", *(path.name for path in versions(folder).values())}
    if others := sorted(p.name for p in folder.glob("[!.]*") if p.name not in known):
        raise InputError(
            f"{folder} holds something other than numbered exports ({others[0]}). "
            "Choose a new or empty folder."
        )
    scratch = Path(tempfile.mkdtemp(UNFINISHED, ".", folder))
    try:
        draft = scratch / "draft"  # Unlike `scratch`, it gets the usual permissions.
        draft.mkdir()
        write(draft)
        for path in scratch.rglob("*"):
            flush_to_disk(path)
        return draft.rename(folder / str(max(versions(folder), default=0) + 1))
    finally:
        shutil.rmtree(scratch)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
