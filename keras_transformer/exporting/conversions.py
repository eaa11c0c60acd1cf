"""The cache of models that were converted for CTranslate2. It needs no care from the user.

A model has one entry: a folder with CTranslate2's files, and a subfolder of settings and tokenizers
for each prefix that was used. Its manifest says what it was made of and what it holds, so an entry
that is out of date or damaged is made again.
"""

import fcntl
import hashlib
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from keras_transformer.atomic import UNFINISHED, flush_to_disk
from keras_transformer.errors import InputError
from keras_transformer.exporting.ctranslate2_engine import CTranslate2Translator
from keras_transformer.exporting.versions import files_of, newest
from keras_transformer.hub import WEIGHT_SUFFIXES, Repository
from keras_transformer.shipped import cache_folder
from keras_transformer.version import __version__

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def converted(
    place: Path | str, prefix: str | None, original: Callable[[], Any], must: bool
) -> Any:
    """The model on CTranslate2. Unless it `must` be, one that cannot be stays on TensorFlow.

    `original` opens it on TensorFlow, and is not called if the cache has it.
    """
    entry = _Entry(place, prefix)
    if any(entry.cache.glob(f".*{UNFINISHED}")):
        with suppress(OSError), _locked(entry.cache, wait=False):
            _tidy(entry.cache)
    manifest = entry.manifest()
    if manifest and manifest["is_refused"] and not must:
        return original()
    if found := entry.opened():
        return found
    translator = original()
    if isinstance(place, str):
        entry = _Entry(place, prefix)  # With the weights that were just downloaded.
    if must:
        _say(f"Converting {place} for CTranslate2, once, into {entry.folder}...")
    try:
        with _locked(entry.cache):
            _tidy(entry.cache)
            return entry.opened() or entry.made_of(translator)  # Another process may have made it.
    except InputError:
        if must:
            raise
        return original()  # Anew, so that an export translates with its saved graph.
    except OSError as error:
        _say(f"Cannot write to {entry.cache} ({error.strerror}), so each start is slow.")
    if not must:
        return translator
    with tempfile.TemporaryDirectory() as folder:
        _write(translator, Path(folder), Path(folder, "settings"))
        return CTranslate2Translator(Path(folder), Path(folder, "settings"))


class _Entry:
    def __init__(self, place: Path | str, prefix: str | None) -> None:
        self.cache = cache_folder() / "ctranslate2"
        if isinstance(place, str):  # A commit's files never change, but they come one by one.
            self.source = Repository(place).need("config.json").parent
            name = place.removesuffix("@main")
            files = [path for path in files_of(self.source) if path.suffix in WEIGHT_SUFFIXES]
        else:
            self.source = place.resolve()
            name, files = str(self.source), files_of(self.source)
        stamps = _stamps(self.source, files)
        self.folder, self.settings = self.cache / _digest(name), _digest(prefix)
        self.made_from = _digest(FORMAT_VERSION, __version__, str(self.source), stamps)

    def manifest(self) -> dict[str, Any] | None:
        """None unless the entry is of the model as it is now, and whole."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            found = json.loads((self.folder / MANIFEST).read_bytes())
            if found == self._manifest_of(self.folder, found["is_refused"]):
                return found
        return None

    def opened(self) -> CTranslate2Translator | None:
        if self.manifest():
            with suppress(OSError, ValueError, LookupError, TypeError):
                return CTranslate2Translator(self.folder, self.folder / self.settings)
        return None

    def made_of(self, translator: Any) -> CTranslate2Translator:
        """That CTranslate2 cannot run the model is an error, and is remembered."""
        draft = self.cache / f".{self.folder.name}{UNFINISHED}"
        try:
            draft.mkdir()
            try:
                _write(translator, draft, draft / self.settings)
            except InputError:
                self._commit(draft, is_refused=True)
                raise
            for other in self.folder.glob("*/") if self.manifest() else ():
                if other.is_dir() and other.name != self.settings:
                    shutil.copytree(other, draft / other.name)
            self._commit(draft, is_refused=False)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return CTranslate2Translator(self.folder, self.folder / self.settings)

    def _commit(self, draft: Path, is_refused: bool) -> None:
        (draft / MANIFEST).write_text(json.dumps(self._manifest_of(draft, is_refused)))
        for path in draft.rglob("*"):
            flush_to_disk(path)
        _remove(self.folder)
        draft.rename(self.folder)

    def _manifest_of(self, folder: Path, is_refused: bool) -> dict[str, Any]:
        files = [path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST]
        return {
            "format_version": FORMAT_VERSION,
            "source": str(self.source),
            "made_from": self.made_from,
            "is_refused": is_refused,
            "files": _stamps(folder, files),
        }


def _write(translator: Any, weights: Path, settings: Path) -> None:
    from keras_transformer.exporting.ctranslate2_export import write_weights
    from keras_transformer.exporting.saved_model import write_description

    try:
        write_weights(translator, weights)
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError, RuntimeError) as error:  # Of a user's own part.
        raise InputError(
            f"CTranslate2 cannot run this model ({error!s:.200}). Use --engine tensorflow."
        ) from None
    settings.mkdir()
    write_description(translator, settings)


@contextmanager
def _locked(cache: Path, wait: bool = True) -> Iterator[None]:
    """Whoever writes holds this. The system takes it from a process that is killed."""
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / ".lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def _tidy(cache: Path) -> None:
    """Remove what a killed conversion left, and the entries of models that are gone."""
    for folder in cache.iterdir():
        if folder.name != ".lock" and (folder.name.endswith(UNFINISHED) or _is_orphan(folder)):
            _remove(folder)


def _is_orphan(folder: Path) -> bool:
    """A run's checkpoints count as gone once it has an export."""
    try:
        source = Path(json.loads((folder / MANIFEST).read_bytes())["source"])
        return not source.is_dir() or newest(source) != source
    except (OSError, ValueError, LookupError, TypeError):
        return True


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()  # In case it is a file.


def _stamps(folder: Path, files: list[Path]) -> dict[str, list[int]]:
    found = ((path.relative_to(folder).as_posix(), path.stat()) for path in files)
    return {name: [about.st_size, about.st_mtime_ns] for name, about in found}


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


def _say(line: str) -> None:
    print(line, file=sys.stderr)
