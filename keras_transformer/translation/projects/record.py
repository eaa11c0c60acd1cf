"""The record of what we wrote into a folder: hashes and no text. docs/files.md has the format.

A file and its entry must change together, wherever a run stops. So the file is first written as
a draft, then its entry is added to a journal, and then the draft is renamed. An entry in the
journal counts only once its draft is gone.
"""

import fcntl
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_transformer.atomic import UNFINISHED, flush_to_disk, replacing
from keras_transformer.errors import InputError

FORMAT_VERSION = 1
RECORD, JOURNAL = ".keras-transformer.json", ".keras-transformer.journal"
MODEL, MEMORY, PERSON = "m", "r", "p"  # Who wrote a segment.


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def bytes_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def file_digest(path: Path) -> str | None:
    """None for a file that is absent or empty."""
    if not path.is_file() or not path.stat().st_size:
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@dataclass(frozen=True)
class Entry:
    source: str
    written: str
    format: str | None = None  # None for a file that was copied.
    source_lang: str | None = None
    target_lang: str | None = None
    model: str = ""
    glossary: str = ""
    memory: str = ""
    count: int = 0  # Of its segments.
    segments: str = ""  # Their hashes, as the update of a catalogue or of prose writes them.


class Record:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.is_damaged = False
        self.entries: dict[str, Entry] = {}
        self.progress: dict[str, dict[str, Any]] = {}  # A stopped file's translations so far.
        self._drafts: list[Path] = []
        self._read()
        self._read_journal()

    def _read(self) -> None:
        path = self.folder / RECORD
        try:
            whole = json.loads(path.read_bytes()) if path.exists() else {"files": {}}
            version, files = whole.get("format_version", FORMAT_VERSION), whole["files"].items()
            is_newer = version > FORMAT_VERSION
        except (ValueError, AttributeError, KeyError, TypeError, RecursionError):
            self.is_damaged = True
            return
        if is_newer:
            raise InputError(
                f"{path} has format {version}, and this version reads up to {FORMAT_VERSION}. "
                "Upgrade keras-transformer."
            )
        for name, fields in files:
            if entry := _entry(name, fields):
                self.entries[name] = entry
            else:
                self.is_damaged = True

    def _read_journal(self) -> None:
        path = self.folder / JOURNAL
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError, KeyError, TypeError):  # The last line may be cut short.
                item = json.loads(line)
                name = item["file"]
                if "progress" in item:
                    self.progress.setdefault(name, {}).update(item["progress"])
                elif item["is_new"] and self.draft_of(name).exists():
                    self._drafts.append(self.draft_of(name))
                elif entry := _entry(name, item["entry"]):
                    self.entries[name] = entry
                    self.progress.pop(name, None)

    def draft_of(self, name: str) -> Path:
        """Beside the file itself, if the name is a link's."""
        return (self.folder / name).resolve().with_name(f".{digest(name)}{UNFINISHED}")

    def discard_draft(self, name: str) -> None:
        """One that a killed run had not finished."""
        if os.path.lexists(draft := self.draft_of(name)):
            draft.unlink()

    def commit(self, name: str, entry: Entry, has_draft: bool) -> None:
        """The draft, if there is one, becomes the file."""
        draft = self.draft_of(name)
        if has_draft:
            flush_to_disk(draft)
        elif self.entries.get(name) == entry:
            return
        self._append({"file": name, "entry": _fields(name, entry), "is_new": has_draft})
        if has_draft:
            draft.replace((self.folder / name).resolve())
            flush_to_disk(draft.parent)
        self.entries[name] = entry

    def save_progress(self, name: str, translations: dict[str, Any]) -> None:
        self._append({"file": name, "progress": translations})

    def _append(self, item: dict[str, Any]) -> None:
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
        with os.fdopen(os.open(self.folder / JOURNAL, flags, 0o600), "wb") as journal:
            journal.write(_line(item))
            journal.flush()
            os.fsync(journal.fileno())

    def settle(self) -> None:
        """Move the journal's entries into the record. Each file has a line, for git to merge."""
        if not (journal := self.folder / JOURNAL).exists():
            return
        lines = [
            f"{json.dumps(name)}: {json.dumps(_fields(name, entry))}"
            for name, entry in sorted(self.entries.items())
            if (self.folder / name).exists()
        ]
        files = ",\n\n".join(lines)
        with replacing(self.folder / RECORD) as file:
            file.write(
                f'{{"format_version": {FORMAT_VERSION}, "files": {{\n{files}\n}}}}\n'.encode()
            )
        if self.progress:
            with replacing(journal) as file:
                os.fchmod(file.fileno(), 0o600)
                file.writelines(_line({"file": k, "progress": v}) for k, v in self.progress.items())
        else:
            journal.unlink()
        for draft in self._drafts:
            draft.unlink(missing_ok=True)


def folder_for(out: Path, is_tree: bool) -> Path:
    """That of the record. A part of a tree that was translated whole goes on using the tree's."""
    own = out if is_tree else out.parent
    for folder in (own, *own.parents):
        if (folder / RECORD).is_file() and os.access(folder, os.W_OK):
            names = (folder / name for name in Record(folder).entries)
            if folder == out or any(name.is_relative_to(out) for name in names):
                return folder
    return own


@contextmanager
def opened(folder: Path, say: Callable[[str], None]) -> Iterator[Record]:
    """One run at a time has it. The lock is on the folder, so that taking it writes nothing."""
    created = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another run that is writing to {folder}...")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError:
            pass  # Some network drives have no such lock. Files are still replaced whole.
        record = Record(folder)
        record.settle()
        try:
            yield record
        finally:
            if (folder / JOURNAL).exists():
                Record(folder).settle()
    finally:
        with suppress(OSError):  # If nothing was written, no empty folder stays.
            for each in created:
                each.rmdir()
        os.close(descriptor)


def _fields(name: str, entry: Entry) -> dict[str, Any]:
    fields = {key: value for key, value in vars(entry).items() if value}
    return fields | {"check": digest(name, sorted(fields.items()))}


def _entry(name: str, fields: Any) -> Entry | None:
    """None if it is damaged."""
    with suppress(TypeError, AttributeError):
        entry = Entry(**{key: value for key, value in fields.items() if key != "check"})
        is_inside = not os.path.isabs(name) and ".." not in Path(name).parts  # noqa: PTH117
        return entry if is_inside and _fields(name, entry) == fields else None
    return None


def _line(item: dict[str, Any]) -> bytes:
    return json.dumps(item).encode() + b"\n"
