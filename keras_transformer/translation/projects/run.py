"""Translating a file or a tree into another, or bringing that other up to date."""

import itertools
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from keras_transformer.errors import InputError, printable
from keras_transformer.formats.blocks import Unmatched
from keras_transformer.formats.documents import (
    CATALOGUES,
    SETTINGS,
    checked_format,
    format_of,
    parse_document,
)
from keras_transformer.formats.encodings import check_encoding
from keras_transformer.formats.segments import Document, Pieces, Segment, tags_of
from keras_transformer.languages import Languages, closeness
from keras_transformer.translation.memory import Memory
from keras_transformer.translation.notices import least_sure_first
from keras_transformer.translation.projects import record, tree
from keras_transformer.translation.projects.catalogues import CatalogueUpdate
from keras_transformer.translation.projects.prose import ProseUpdate
from keras_transformer.translation.projects.record import Entry, bytes_digest, digest, file_digest
from keras_transformer.translation.projects.report import FileReport, named
from keras_transformer.translation.projects.updating import Earlier, Original, Result, Update
from keras_transformer.translation.resources import FileName, Resources
from keras_transformer.translation.texts import Translated

BACKUPS = ".keras-transformer-backups"
_AT_ONCE = 1000  # Segments. A run that is stopped loses at most so many.
_OVERWRITE = "--overwrite, which writes everything anew and discards all corrections"


class Model(NamedTuple):
    """Neither function is called if there is nothing new, so neither need load it before."""

    fingerprint: str
    beam: int | None
    languages: Callable[[], Languages]
    translate: Callable[[list[Pieces], Resources], list[Translated]]


@dataclass(frozen=True)
class _Job:
    source: Path
    out: Path
    name: str  # In the record.
    format: str | None  # None for a file that is only copied.


def update_of(original: Original, earlier: Earlier | None, memory: Memory) -> Update:
    kind = CatalogueUpdate if original.format in CATALOGUES else ProseUpdate
    return kind(original, earlier, memory)


def translate_files(
    source: FileName,
    out: FileName,
    model: Model,
    read_resources: Callable[[Languages], Resources],
    encoding: str | None = None,
    overwrite: bool = False,
    say: Callable[[str], None] = lambda line: None,
) -> FileReport:
    """`say` is told of progress, of each warning as it comes, and at last of the summary."""
    check_encoding(encoding)
    into_folder = str(out).endswith("/")
    source, out = Path(source).expanduser(), Path(out).expanduser()
    if not (is_tree := source.is_dir()):
        checked_format(source)
        out = out / _new_name(source).name if into_folder or out.is_dir() else out
    elif out.resolve().is_relative_to(source.resolve()) or out.is_file():
        raise InputError(f"For the folder {source}, --out must be a folder outside it, not {out}.")

    def said(line: str) -> None:
        say(printable(line))

    with record.opened(record.folder_for(out.resolve(), is_tree), said) as known:
        run = _Run(known, model, encoding, overwrite, said)
        jobs = run.plan(source, out)
        run.check(jobs)
        run.begin(jobs, read_resources)
        for job in jobs:
            known.discard_draft(job.name)
            (run.translate if job.format else run.copy)(job)
    run.report.warnings.sort(key=least_sure_first)
    for line in run.report.summary(out):
        said(line)
    return run.report


class _Run:
    def __init__(
        self,
        known: record.Record,
        model: Model,
        encoding: str | None,
        overwrite: bool,
        say: Callable[[str], None],
    ) -> None:
        self.record, self.model, self.encoding = known, model, encoding
        self.overwrite, self.say = overwrite, say
        self.fingerprint = digest(model.fingerprint, model.beam)
        self.report = FileReport()
        self.orphans: dict[str, str] = {}  # Translations whose source is gone, by its hash.
        if known.is_damaged:
            self.warn(f"{known.folder / record.RECORD} is damaged or in conflict, and is not used.")

    def warn(self, warning: str) -> None:
        self.report.warnings.append(printable(warning))
        self.say(f"Warning: {warning}")

    def plan(self, source: Path, out: Path) -> list[_Job]:
        start = out.resolve().relative_to(self.record.folder)
        if not source.is_dir():
            return [_Job(source, out, start.as_posix(), format_of(source))]
        jobs = []
        for path, reason in tree.walk(source):
            if reason:
                self.warn(f"{path} is passed over: {reason}.")
                continue
            inner = _new_name(path).relative_to(source)
            name = (start / inner).as_posix()
            kind = _format_again(path, self.record.entries.get(name))
            jobs.append(_Job(path, out / inner, name, kind))
        if not any(job.format for job in jobs):
            raise InputError(f"{source} holds no file of a kind that can be translated.")
        names = {job.name for job in jobs}
        for name, entry in self.record.entries.items():
            is_gone = name not in names and Path(name).is_relative_to(start)
            if is_gone and (path := out / Path(name).relative_to(start)).exists():
                self.orphans[entry.source] = name
                self.warn(f"{path} has no source in {source} any more. Delete it if it is old.")
        return jobs

    def check(self, jobs: Sequence[_Job]) -> None:
        """Before the model is loaded or anything is written, so that a mistake shows at once."""
        sources = {_identity(job.source) for job in jobs}
        for job in (job for job in jobs if job.out.exists()):
            if _identity(job.out) in sources:
                raise InputError(
                    f"{job.out} is a file that is being translated. Give another --out."
                )
            if not job.out.is_file():
                raise InputError(f"{job.out} is there, and is not a file. Give another --out.")
        for job in (job for job in jobs if job.format):
            entry = self.record.entries.get(job.name)
            if not entry or entry.source != self._source_digest(job):
                checked_format(job.source)
                parse_document(*self._original(job, (None, "und")))
        foreign = [job.out for job in jobs if job.format and self._is_foreign(job)]
        if foreign:
            raise InputError(
                f"{named(foreign)}: there is no record that this command wrote "
                f"{'them' if len(foreign) > 1 else 'it'}. Give another --out, or {_OVERWRITE}."
            )

    def begin(self, jobs: Sequence[_Job], read_resources: Callable[[Languages], Resources]) -> None:
        entries = self.record.entries.values()
        same = next((each for each in entries if each.model == self.fingerprint), None)
        self.languages = (same.source_lang, same.target_lang) if same else self.model.languages()
        self.resources = read_resources(self.languages)
        inputs = {_identity(path) for path in self.resources.files if path.exists()}
        for job in (job for job in jobs if job.out.exists()):
            is_merged = job.format in CATALOGUES and format_of(job.out) and not self.overwrite
            if _identity(job.out) in inputs and not is_merged:
                raise InputError(f"{job.out} is the glossary or the memory. Give another --out.")
            entry, wanted = self._entry(job), self.languages[1]
            found = entry.target_lang if entry and job.out.stat().st_size else None
            if found and wanted and not closeness(wanted, found):
                raise InputError(
                    f"{job.out} is in {found}, and the model writes {wanted}. Give another --out, "
                    f"or {_OVERWRITE}."
                )

    def _entry(self, job: _Job) -> Entry | None:
        entry = None if self.overwrite else self.record.entries.get(job.name)
        formats = {entry and entry.format, job.format}
        return entry if len(formats) == 1 or formats == {"JSON", SETTINGS} else None

    def _is_absent(self, job: _Job) -> bool:
        """Whether replacing it loses nothing. An untouched copy of its source counts too."""
        if self.overwrite or not (there := file_digest(job.out)):
            return True
        entry = self.record.entries.get(job.name)
        return bool(entry and not entry.format and entry.written == there)

    def _is_foreign(self, job: _Job) -> bool:
        is_merged = job.format in CATALOGUES and format_of(job.out) == format_of(job.source)
        return not (is_merged or self._entry(job) or self._is_absent(job))

    def _source_digest(self, job: _Job, data: bytes | None = None) -> str:
        found = file_digest(job.source) if data is None else data and bytes_digest(data)
        return digest(found or None, self.encoding)

    def _original(self, job: _Job, languages: Languages) -> Original:
        data, kind = job.source.read_bytes(), str(job.format)
        return Original(data, str(job.source), kind, languages[1], self.encoding, languages[0])

    def copy(self, job: _Job) -> None:
        source, there = file_digest(job.source) or "", file_digest(job.out)
        self.report.not_translated.append(job.source)
        if (there or "") == source and job.out.exists():
            self.record.commit(job.name, Entry(source or "-", source or "-"), has_draft=False)
        elif self._is_absent(job):
            with job.source.open("rb") as original, self._draft(job) as draft:
                shutil.copyfileobj(original, draft)
            self._commit(job, Entry(source or "-", source or "-"))
        else:
            entry = self._entry(job)
            also = ", though its source has changed" * bool(entry and entry.source != source)
            self.report.left.append(job.out)
            self.warn(f"{job.out} is not our copy of {job.source}, so it is left as it is{also}.")
            return
        self.report.copied += 1

    def translate(self, job: _Job) -> None:
        original, there = self._original(job, self.languages), file_digest(job.out)
        wanted = Entry(
            self._source_digest(job, original.data),
            "",
            job.format,
            *self.languages,
            self.fingerprint,
            self.resources.glossary.fingerprint,
            self.resources.memory.fingerprint,
        )
        entry, path = self._entry(job), job.out
        if self._is_absent(job):
            name = None if self.overwrite else self.orphans.get(wanted.source)  # It was renamed.
            entry = self.record.entries.get(name or "")
            path = self.record.folder / (name or "")
            entry = entry if entry and entry.format == job.format else None
            earlier = _earlier(path, entry, wanted) if entry and path.stat().st_size else None
        else:
            earlier = _earlier(path, entry, wanted)
        is_current = (
            path == job.out and entry and replace(entry, written="", count=0, segments="") == wanted
        )
        if entry and is_current and (there == entry.written or job.format not in CATALOGUES):
            self._is_up_to_date(job, entry.count)
            return
        try:
            update = update_of(original, earlier, self.resources.memory)
            if is_current and not (update.segments or update.reused):
                self._is_up_to_date(job, update.kept)
            else:
                self._write(job, update, wanted, there)
        except Unmatched as cause:
            if earlier and not entry:
                raise InputError(
                    f"{job.out} is there, and {cause}. Give another --out, or {_OVERWRITE}."
                ) from None
            self.report.left.append(job.out)
            self.warn(
                f"{job.out} is not updated, since {cause}. Update it by hand, or move it away and "
                "run again for a new translation."
            )

    def _is_up_to_date(self, job: _Job, count: int) -> None:
        self.report.kept += count
        self.report.files.append(job.out)

    def _write(self, job: _Job, update: Update, entry: Entry, there: str | None) -> None:
        for about in about_file(update.document, self.languages):
            self.warn(f"{job.source}: it {about}")
        if count := len(update.segments):
            self.say(f"Translating {job.source}, {count:,} segment{'s' * (count != 1)}...")
        results = list(
            self._results(job, update.segments, digest(entry.model, entry.glossary, entry.memory))
        )
        outcome = update.finish(results)
        if file_digest(job.out) != there:
            raise Unmatched("someone saved it while it was being translated")
        count += update.kept + update.reused
        entry = replace(
            entry, written=bytes_digest(outcome.data), count=count, segments=outcome.segments
        )
        for warning in outcome.warnings():  # Before a stop could make them go unsaid.
            self.warn(f"{job.out}, {warning}")
        if entry.written == there:
            self.record.commit(job.name, entry, has_draft=False)
        else:
            if outcome.dropped and there:
                lost = "; ".join(outcome.dropped[:5]) + "; and more" * (len(outcome.dropped) > 5)
                self.warn(
                    f"{job.out} is saved as it was in {self._back_up(job)}, since the update has "
                    f"no place for these edits: {lost}."
                )
            with self._draft(job) as draft:
                draft.write(outcome.data)
            self._commit(job, entry)
        reused = sum(result.is_reused for result in results)
        self.report.translated += len(results) - reused
        self.report.reused += reused + update.reused
        self.report.to_check += len(outcome.to_check)
        self._is_up_to_date(job, update.kept)

    def _results(self, job: _Job, segments: Sequence[Segment], how: str) -> Iterator[Result]:
        """Those of a long file go into the journal as they come, with a number for each tag."""
        saved = self.record.progress.get(job.name, {})
        for start in range(0, len(segments), _AT_ONCE):
            texts = [segment.pieces for segment in segments[start : start + _AT_ONCE]]
            keys = [
                digest(how, [x if isinstance(x, str) else [x.kind, x.code] for x in t])
                for t in texts
            ]
            new = {key: text for key, text in zip(keys, texts, strict=True) if key not in saved}
            found = self.model.translate(list(new.values()), self.resources) if new else []
            done = {}
            for (key, text), each in zip(new.items(), found, strict=True):
                tags = {tag: number for number, tag in enumerate(tags_of(text))}
                pieces = [x if isinstance(x, str) else tags[x] for x in each.pieces]
                done[key] = [pieces, each.warnings, each.reused]
            if done and len(segments) > _AT_ONCE:
                self.record.save_progress(job.name, done)
            saved |= done
            for key, text in zip(keys, texts, strict=True):
                (pieces, warnings, is_reused), own = saved[key], tags_of(text)
                yield Result(
                    tuple(x if isinstance(x, str) else own[x] for x in pieces), warnings, is_reused
                )

    @contextmanager
    def _draft(self, job: _Job) -> Iterator[BinaryIO]:
        draft, like = self.record.draft_of(job.name), job.out if job.out.exists() else job.source
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                os.fchmod(file.fileno(), like.stat().st_mode & 0o777 | 0o600)
                yield file
        except BaseException as error:
            draft.unlink(missing_ok=True)
            if isinstance(error, OSError):
                raise OSError(error.errno, error.strerror, str(job.out)) from None
            raise

    def _commit(self, job: _Job, entry: Entry) -> None:
        self.record.commit(job.name, entry, has_draft=True)
        self.report.written.append(job.out)

    def _back_up(self, job: _Job) -> Path:
        path = self.record.folder / BACKUPS / job.name
        path.parent.mkdir(parents=True, exist_ok=True)
        names = (path.with_suffix(f".{number}{path.suffix}") for number in itertools.count(1))
        backup = Path(shutil.copy2(job.out, next(x for x in names if not os.path.lexists(x))))
        record.flush_to_disk(backup)
        return backup


def about_file(document: Document, languages: Languages) -> Iterator[str]:
    """Warnings about a whole file, each a sentence that lacks its subject."""
    declared = document.target_lang
    if declared and all(languages) and not any(closeness(each, declared) for each in languages):
        yield f"is for {declared}, and any translations that it has stay so."
    if guessed := document.guessed_encoding:
        yield f"declares no encoding, and is read as {guessed}. If that is wrong, give --encoding."


def _earlier(path: Path, entry: Entry | None, wanted: Entry) -> Earlier:
    data = path.read_bytes()
    if not entry:
        return Earlier(data, str(path), None)
    same_model = (entry.model, entry.glossary) == (wanted.model, wanted.glossary)
    return Earlier(data, str(path), entry.segments, same_model, entry.memory == wanted.memory)


def _format_again(path: Path, entry: Entry | None) -> str | None:
    """A file that was translated may have corrections, whatever it looks like now."""
    if not (entry and entry.format):
        return tree.format_in_tree(path)
    return tree.format_in_tree(path) or SETTINGS if entry.format == SETTINGS else entry.format


def _new_name(path: Path) -> Path:
    is_template = path.suffix == ".pot" and not path.with_suffix(".po").exists()
    return path.with_suffix(".po") if is_template else path


def _identity(path: Path) -> tuple[int, int]:
    return (status := path.stat()).st_dev, status.st_ino
