"""From what the user named to corpora: data sets, and files in paths, pipes, zips and folders."""

import csv
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

from keras_transformer.corpus.datasets.named import DATASETS
from keras_transformer.errors import InputError
from keras_transformer.formats.aligned import language_in_name
from keras_transformer.formats.corpus_readers import (
    READERS,
    is_exchange_format,
    shows_both_sides,
)
from keras_transformer.formats.files import Encodings, File
from keras_transformer.languages import common_language

FileName = str | os.PathLike[str]

_TEXT = re.compile(r"(\.(txt|text|tok|bpe|raw|clean|lc|tc))+$", re.IGNORECASE)
_SIDES = {"src": 0, "source": 0, "tgt": 1, "trg": 1, "target": 1}
# Codes of languages, but app.ts beside app.cs is a program.
_PROGRAMS = {".as", ".cs", ".la", ".mk", ".ml", ".pl", ".ps", ".rm", ".sh", ".so", ".ts"}
_CODE_AT_END = re.compile(r"(^|[._-])([a-z]{2,3}([_-]([A-Z]{2}|[A-Z][a-z]{3}))?)$")


@dataclass(frozen=True)
class Input:
    """One corpus that is still to be read."""

    files: Sequence[File] = ()  # One with both sides, or aligned ones with a language each.
    dataset: str | None = None
    named: bool = True  # False if it was only found in a folder or a zip.
    message_languages: Sequence[str | None] = ()  # Of each file, if they are paired by key.

    def __str__(self) -> str:
        return self.dataset or " and ".join(map(str, self.files))


@dataclass
class Inputs:
    names: list[str]
    corpora: list[Input] = field(default_factory=list)
    other_kinds: int = 0  # Files that hold no corpus, by their names or their first lines.
    errors: list[InputError] = field(default_factory=list)  # Of files that would not even open.
    has_folder: bool = False

    @property
    def is_one(self) -> bool:
        return len(self.corpora) == 1 and not self.has_folder and not self.errors


def find_inputs(
    names: Sequence[FileName],
    encoding: str | None,
    max_unpacked_mb: int,
    candidates: Encodings = None,
) -> Inputs:
    """Pipes are drained here, so the result may be read more than once."""
    if not names:
        raise InputError("Name a corpus: files, a folder, a zip or a data set.")
    inputs = Inputs([str(name) for name in names])
    sides: list[tuple[int, File]] = []  # Each with its place among the corpora.
    for name in inputs.names:
        path = expanded(name)
        if name in DATASETS and not path.is_file():  # The data set's own folder does not hide it.
            inputs.corpora.append(Input(dataset=name))
            continue
        if not (path.suffix or path.exists() or name == STANDARD_INPUT or _is_in_zip(path)):
            raise InputError(
                f"{path} is neither a file, a folder nor a data set. "
                f"The data sets: {', '.join(DATASETS)}."
            )
        try:
            files = find_files(path, encoding, max_unpacked_mb, candidates)
            is_side = len(files) == 1 and not path.is_dir() and _may_be_side(files[0], len(names))
        except InputError as error:
            if len(names) == 1 or not path.exists():
                raise
            inputs.errors.append(error)
            continue
        if path.is_dir() or len(files) > 1:
            inputs.has_folder |= path.is_dir()
            _add_found(inputs, files)
        elif is_side:
            sides.append((len(inputs.corpora), files[0]))
        else:
            inputs.corpora.append(Input(files))
    places = {id(file): place for place, file in sides}
    for group in reversed(_grouped([file for _, file in sides])):
        if len(group) == 1 and group[0].piped and not shows_both_sides(group[0]):
            inputs.corpora.insert(places[id(group[0])], Input([as_csv_if_regular(group[0])]))
        else:
            inputs.corpora.insert(places[id(group[0])], Input(group))
    return inputs


def side_in_name(file: File) -> tuple[str, str] | None:
    """("train", "de") for train.de or train_de.txt. The side may also be "src" or "tgt"."""
    stem = _TEXT.sub("", file.name)
    rest, _, last = stem.rpartition(".")
    endings = [(rest, last)]
    if stem != file.name:
        code = _CODE_AT_END.search(stem)
        endings.insert(0, (stem[: code.start()], code[2]) if code else (rest, last))
        endings.append(stem.replace("-", "_").rpartition("_")[::2])
    return next(((a, b) for a, b in endings if b in _SIDES or common_language(b)), None)


def _is_in_zip(path: Path) -> bool:
    return any(parent.is_file() for parent in path.parents)


def _may_be_side(file: File, count: int) -> bool:
    return file.suffix not in READERS and (count > 1 or not shows_both_sides(file))


def _grouped(files: list[File]) -> list[list[File]]:
    """Named files that tell no format: aligned by their names, or else by their order."""
    if len(files) == 2 and _name_languages(*files):
        return [files]
    groups: list[list[File]] = []
    waiting: list[File] = []
    for group in _by_name(files):
        if len(group) > 1 or shows_both_sides(group[0]):
            groups.append(group)
        elif len(waiting) == 1:
            waiting.append(group[0])
        else:
            groups.append(waiting := group)
    return [files] if len(files) == 2 and len(waiting) == 1 else groups


def _name_languages(one: File, other: File) -> bool:
    return bool(language_in_name(one, other) and language_in_name(other, one))


def _by_name(files: Iterable[File]) -> list[list[File]]:
    groups = defaultdict(list)
    for file in files:
        found = side_in_name(file)
        groups[(file.full_path.parent, found[0]) if found else id(file)].append(file)
    return list(groups.values())


def _add_found(inputs: Inputs, files: Sequence[File]) -> None:
    """The corpora among the files of a folder or a zip."""
    if files and files[0].archive and len(files) > 2:
        archive = files[0].archive
        size = sum(archive.getinfo(str(file.member)).file_size for file in files)
        File(files[0].path, None, None, files[0].max_unpacked_mb).check_size(size)
    plain = []
    for file in files:
        try:
            if file.suffix == ".zip" and file.member is None:
                _add_found(inputs, unzipped(file))
            elif file.suffix in READERS or (file.suffix == ".xml" and is_exchange_format(file)):
                inputs.corpora.append(Input([file], named=False))
            elif is_note(file):
                inputs.other_kinds += 1
            else:
                plain.append(file)
        except InputError as error:
            inputs.errors.append(error)
    groups = _by_name(plain)
    if 0 < len(plain) <= 10 and plain[0].member:  # A small zip's only couple may have any names.
        couples = [[*two] for two in combinations(plain, 2) if _name_languages(*two)]
        if len(couples) == 1:
            groups = couples + _by_name(file for file in plain if file not in couples[0])
    for group in groups:
        group.sort(key=lambda file: _SIDES.get((side_in_name(file) or "  ")[1], 0))
        try:
            if group[0].suffix == ".txt" and all(map(shows_both_sides, group)):
                inputs.corpora += [Input([file], named=False) for file in group]
            elif len(group) > 1 and not {file.suffix for file in group} <= _PROGRAMS:
                inputs.corpora.append(Input(group, named=False))
            else:
                inputs.other_kinds += 1
        except InputError as error:
            inputs.errors.append(error)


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


def find_files(
    path: Path, encoding: str | None, max_unpacked_mb: int, candidates: Encodings = None
) -> list[File]:
    """The file at a path, or the files in a zip or a folder. "a.zip/b.tsv" names a member."""
    file = File(path, None, encoding, max_unpacked_mb, candidates=candidates)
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
