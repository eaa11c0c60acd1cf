"""Translating a file, or a tree of files, into another."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from keras_transformer.atomic import replacing
from keras_transformer.corpus.languages import Languages, closeness
from keras_transformer.corpus.report import printable
from keras_transformer.documents.formats import is_document, read_document
from keras_transformer.documents.segments import Document, Pieces
from keras_transformer.errors import InputError
from keras_transformer.translation.aids import FileName
from keras_transformer.translation.texts import Translated

_AT_ONCE = 2000  # Segments.
# A program reads these, though their suffixes are those of messages or prose.
_FOR_PROGRAMS = {"package.json", "package-lock.json", "tsconfig.json", "composer.json"}
_FOR_PROGRAMS |= {"requirements.txt", "robots.txt", "CMakeLists.txt"}


@dataclass
class FileReport:
    """The counts are of segments: paragraphs, messages, cells or sentences of subtitles."""

    translated: int = 0
    reused: int = 0
    to_check: int = 0
    warnings: list[str] = field(default_factory=list)  # Each opens with its file and place.
    files: list[Path] = field(default_factory=list)  # Those that were translated, as written.
    copied: int = 0  # A folder's files of other kinds.

    def __str__(self) -> str:
        return (
            f"Segments: {self.translated:,} translated, {self.reused:,} reused, "
            f"{self.to_check:,} to be checked."
        )


@dataclass(frozen=True)
class Job:
    source: Path
    out: Path
    document: Document | None  # None for a file that is only copied.


def plan(
    source: FileName,
    out: FileName,
    target_lang: str | None,
    encoding: str | None,
    others: Sequence[Path] = (),
) -> list[Job]:
    """Read everything first, so that a bad file shows before any is translated.

    Neither the sources nor the `others` may be written over.
    """
    into_folder = str(out).endswith("/")
    source, out = Path(source).expanduser(), Path(out).expanduser()
    if not source.is_dir():
        out = out / _new_name(source).name if into_folder or out.is_dir() else out
        jobs = [Job(source, out, read_document(source, target_lang, encoding))]
    elif out.resolve().is_relative_to(source.resolve()) or out.is_file():
        raise InputError(f"For the folder {source}, --out must be a folder outside it, not {out}.")
    else:
        jobs = []
        for path in _tree(source):
            wanted = is_document(path) and path.name not in _FOR_PROGRAMS
            document = read_document(path, target_lang, encoding) if wanted else None
            jobs.append(Job(path, out / _new_name(path).relative_to(source), document))
        if not any(job.document for job in jobs):
            raise InputError(f"{source} holds no file of a kind that can be translated.")
    _check_targets(jobs, others)
    return jobs


def run(
    jobs: Sequence[Job],
    languages: Languages,
    translate: Callable[[list[Pieces]], list[Translated]],
    say: Callable[[str], None] = lambda line: None,
) -> FileReport:
    """`say` is told of progress, and of each warning as it comes."""
    report = FileReport()

    def warn(warning: str) -> None:
        report.warnings.append(printable(warning))
        say(f"Warning: {report.warnings[-1]}")

    def translated(source: Path, document: Document) -> Iterator[Pieces]:
        count = len(document.segments)
        say(printable(f"Translating {source}, {count:,} segment{'s' * (count != 1)}..."))
        declared = document.target_lang
        is_other = all(languages) and not any(closeness(each, declared) for each in languages)
        if declared and is_other:
            warn(f"{source}: it is for {declared}, and any translations that it has stay so.")
        for start in range(0, len(document.segments), _AT_ONCE):
            some = document.segments[start : start + _AT_ONCE]
            for segment, result in zip(some, translate([x.pieces for x in some]), strict=True):
                report.reused += result.reused
                report.translated += bool(result.sentences) and not result.reused
                report.to_check += bool(result.warnings)
                for warning in result.warnings:
                    warn(f"{source}, {segment.place}: {warning}")
                yield result.pieces

    for job in jobs:
        job.out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(job.out) as file:  # Opened first, in case it cannot be.
            like = job.out if job.out.exists() else job.source
            os.fchmod(file.fileno(), like.stat().st_mode & 0o777 | 0o600)
            if job.document:
                file.write(job.document.write(list(translated(job.source, job.document))))
                report.files.append(job.out)
            else:
                with job.source.open("rb") as original:
                    shutil.copyfileobj(original, file)
                report.copied += 1
    return report


def _tree(folder: Path) -> Iterator[Path]:
    """Without hidden files and folders, and Word's locks. Links to folders are not followed."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))
        yield from filter(Path.is_file, paths)


def _new_name(path: Path) -> Path:
    is_template = path.suffix == ".pot" and not path.with_suffix(".po").exists()
    return path.with_suffix(".po") if is_template else path


def _check_targets(jobs: Sequence[Job], others: Sequence[Path]) -> None:
    def identity(path: Path) -> tuple[int, int]:
        return (status := path.stat()).st_dev, status.st_ino

    sources = {identity(job.source) for job in jobs}
    aids = {identity(path) for path in others if path.exists()}
    for job in jobs:
        if job.out.exists() and identity(job.out) in aids:
            raise InputError(f"{job.out} is the glossary or the memory. Give another --out.")
        if job.out.exists() and identity(job.out) in sources:
            raise InputError(f"{job.out} is a file that is being translated. Give another --out.")
        if job.out.exists() and not job.out.is_file():
            raise InputError(f"{job.out} is there, and is not a file. Give another --out.")
