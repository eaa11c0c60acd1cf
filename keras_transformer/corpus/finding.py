"""From a path to files: one on disk, a pipe, or all that a zip or a folder holds."""

import csv
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from keras_transformer.errors import InputError
from keras_transformer.formats.corpus_readers import READERS
from keras_transformer.formats.files import File

STANDARD_INPUT = "-"
MAX_FILES = 200_000  # Of any kind, in one folder or zip.

# What systems, editors and npm leave behind.
_HIDDEN = re.compile(
    r"(^|/)(\.(?!\.?/)|~\$|__MACOSX/|node_modules/|thumbs\.db|desktop\.ini)", re.IGNORECASE
)
# What comes with data: notes, and OPUS's sentence ids.
_NOTES = re.compile(
    r"(^|/)(_about|readme|licen[cs]e|copying)|(\.ids|\.scores|\.md|\.pdf|\.dtd)$", re.IGNORECASE
)
_OUR_OWN = {"run.json", "saved_model.pb"}  # A run's history.csv is no corpus.


def expanded(name: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder. `Path.expanduser` fails on a name like ~old.tsv."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def find_files(path: Path, encoding: str | None, max_unpacked_mb: int) -> list[File]:
    """The file at a path, or the files in a zip or a folder. "a.zip/b.tsv" names a member."""
    file = File(path, None, encoding, max_unpacked_mb)
    for parent in path.parents:
        if parent.suffix.lower() == ".zip" and parent.is_file():
            members = unzipped(replace(file, path=parent), everything=True)
            named = [each for each in members if each.full_path == path]
            if inside := named or [each for each in members if path in each.full_path.parents]:
                return inside
    if path.is_dir():
        return _limited(path, _walk(file))
    if str(path) != STANDARD_INPUT and not path.exists():
        raise InputError(f"{path} does not exist. Check the name and the folder.")
    if str(path) == STANDARD_INPUT or not path.is_file():
        file = _drained(file)
    elif path.stat().st_size == 0:
        raise InputError(f"{path} is empty. Give a file with sentences in it.")
    if file.suffix != ".zip":
        return [file]
    if not (members := [each for each in unzipped(file) if not is_note(each)]):
        raise InputError(f"{path} holds no data file. Give a zip with the corpus in it.")
    return members


def unzipped(file: File, everything: bool = False) -> list[File]:
    members = _limited(file.path, iter(file.members()))
    return [each for each in members if everything or not _HIDDEN.search(str(each.member))]


def is_note(file: File) -> bool:
    """A catalogue may well be called license.po."""
    return file.suffix not in READERS and bool(_NOTES.search(file.member or file.path.name))


def _walk(folder: File) -> Iterator[File]:
    """In an order that is the same on every system. Links to folders are not followed."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} may not be read. Check its permissions.")

    for parent, folders, names in os.walk(folder.path, onerror=refuse):
        is_ours = _OUR_OWN & {*names} and {"tokenizer.model", "variables"} & {*names, *folders}
        if is_ours or ("pyvenv.cfg" in names and Path(parent) != folder.path):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _HIDDEN.match(f"{name}/"))
        for name in sorted(names):
            path = Path(parent, name)
            # A broken link is reported when it is read. A pipe would wait for ever.
            if not _HIDDEN.match(name) and (path.is_file() or not path.exists()):
                yield replace(folder, path=path)


def _limited(path: Path, files: Iterator[File]) -> list[File]:
    found = [file for _, file in zip(range(MAX_FILES + 1), files, strict=False)]
    if len(found) > MAX_FILES:
        raise InputError(f"{path} holds over {MAX_FILES:,} files. Name the folders in it to read.")
    return found


def _drained(pipe: File) -> File:
    """A pipe can be read only once, and a file is read several times."""
    most = pipe.max_unpacked_mb * 1_000_000 + 1
    if str(pipe.path) != STANDARD_INPUT:
        data = _read(pipe.path, most)
    elif sys.stdin is None or sys.stdin.isatty():
        raise InputError("- stands for standard input. Pipe a corpus into the command.")
    else:
        pipe, data = replace(pipe, path=Path("standard input")), sys.stdin.buffer.read(most)
    pipe.check_size(len(data))
    if not data:
        raise InputError(f"{pipe} is empty. Check the command that writes to it.")
    if data.startswith(b"PK\3\4"):
        members = replace(pipe, piped=data).members()
        is_workbook = any(str(each.member).startswith("xl/workbook") for each in members)
        return replace(pipe, piped=data, piped_suffix=".xlsx" if is_workbook else ".zip")
    return replace(pipe, piped=data)


def _read(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(most)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Name a file.") from None


def as_csv_if_regular(file: File) -> File:
    """Prose has commas too, but not the same number on every line. This is for lone pipes."""
    lines = file.read(20_000).decode("latin-1").replace("\0", "").replace("\r", "\n").split("\n")
    lines = [line for line in lines[:-1] or lines if line.strip()]
    for separator in ",;":
        widths = [len(row) for row in csv.reader(lines, delimiter=separator)]
        if len(set(widths[:-1] if len(widths) > 20 else widths)) == 1 and widths[0] > 1:
            return replace(file, piped_suffix=".csv")
    return file
