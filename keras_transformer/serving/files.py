"""LibreTranslate's API for files: `/translate_file`, and `/download_file` for the result.

Neither an upload nor its translation is ever on disk.
"""

import asyncio
import io
import re
import secrets
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from keras_transformer.errors import InputError, printable
from keras_transformer.formats.documents import FORMATS, SUFFIXES
from keras_transformer.formats.encodings import check_encoding
from keras_transformer.formats.files import File
from keras_transformer.formats.segments import Segment
from keras_transformer.languages import Languages
from keras_transformer.process import without_full_collections
from keras_transformer.serving import limits
from keras_transformer.serving.bodies import Upload, read_fields, too_large_a_file
from keras_transformer.serving.libre_languages import choose, from_libre
from keras_transformer.serving.libretranslate import Code, sample_of
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.model_calls import size_of, translated
from keras_transformer.serving.models import Choice, Models
from keras_transformer.serving.routes import answered, described, model_field, validated
from keras_transformer.serving.service import Service
from keras_transformer.translation.memory import Memory
from keras_transformer.translation.projects.report import FileReport
from keras_transformer.translation.projects.run import about_file, update_of
from keras_transformer.translation.projects.updating import Original, Result, Update


class Downloads:
    def __init__(self) -> None:
        self._files: dict[str, tuple[PurePosixPath, bytes]] = {}

    def hold(self, name: PurePosixPath, data: bytes) -> str:
        if sum(len(each) for _, each in self._files.values()) + len(data) > limits.DOWNLOAD_BYTES:
            raise limits.busy("Too many translated files wait to be fetched.")
        ticket = secrets.token_urlsafe(24) + name.suffix
        self._files[ticket] = name, data
        asyncio.get_running_loop().call_later(
            limits.DOWNLOAD_SECONDS, self._files.pop, ticket, None
        )
        return ticket

    def hand_over(self, ticket: str) -> Response:
        if ticket not in self._files:
            raise Refusal(
                404,
                "The file is gone: it can be fetched once, within "
                f"{limits.DOWNLOAD_SECONDS / 60:g} minutes. Send it again.",
            )
        name, data = self._files.pop(ticket)
        escaped = quote(str(name), safe="")
        spelled = f'filename="{name}"' if escaped == str(name) else f"filename*=UTF-8''{escaped}"
        headers = {
            "Content-Disposition": f"attachment; {spelled}",
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",  # A user's HTML must never run as our page.
        }
        return Response(data, headers=headers, media_type="application/octet-stream")


def name_of(upload: Upload) -> PurePosixPath:
    """With no folders, and nothing that cannot be shown."""
    name = upload.name.replace("\\", "/").rpartition("/")[2]
    return PurePosixPath("".join(x if x.isprintable() else "_" for x in name.strip()[-200:]))


def read_upload(
    upload: Upload, languages: Languages, encoding: str | None, memory: Memory
) -> Update:
    name = name_of(upload)
    if name.suffix.lower() not in SUFFIXES:
        raise Refusal(
            400,
            f"{name.name or 'A file with no name'} is of a kind that cannot be translated. "
            f"Save it as one of {' '.join(SUFFIXES)}.",
        )
    if not upload.data:
        raise Refusal(400, f"{name} is empty. Check the file, and send it again.")
    with blaming(name):
        _check_size(upload.data, Path(name))
        check_encoding(encoding)
        kind = FORMATS[name.suffix.lower()]
        original = Original(upload.data, str(name), kind, languages[1], encoding, languages[0])
        update = update_of(original, None, memory)
    if (size := size_of([each.pieces for each in update.segments])) > limits.FILE_CHARACTERS:
        raise Refusal(
            413,
            f"{name} has {size:,} characters to translate, and the limit is "
            f"{limits.FILE_CHARACTERS:,}. Send it in parts, or use the translate command.",
        )
    return update


@contextmanager
def blaming(name: PurePosixPath) -> Iterator[None]:
    """Whatever a parser makes of a damaged file, the user hears of it by its own name."""
    try:
        yield
    except Refusal:
        raise
    except InputError as error:
        raise Refusal(400, printable(str(error).replace("--encoding", '"encoding"'))) from None
    except Exception as error:
        raise Refusal(
            400, f"{name} is damaged ({type(error).__name__}). Save it again, and send that."
        ) from None


def _check_size(data: bytes, path: Path) -> None:
    most = limits.UPLOAD_BYTES if path.suffix.lower() == ".docx" else limits.TEXT_FILE_BYTES
    # A reader unpacks gzip and the like, whatever the file is called.
    if max(len(data), len(File(path, piped=data).read(most + 1))) > most:
        raise too_large_a_file()
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
            raise Refusal(
                413,
                f"The file unpacks to over {limits.UNPACKED_BYTES / 10**6:g} MB, which is the "
                "limit. Split the document, or compress its pictures.",
            )


_EXAMPLE = "curl -F file=@guide.docx -F source=en -F target=zh"
_AT_ONCE = 20_000  # Characters, so that a file takes a modest part of the queue.
_WARNINGS = 200  # In an answer.


class FileQuestion(BaseModel):
    model_config = ConfigDict(json_schema_extra={"example": {"source": "en", "target": "zh"}})

    file: Any = Field(json_schema_extra={"type": "string", "format": "binary"})
    source: Code
    target: Code
    encoding: str | None = Field(None, max_length=64, description="By default it is detected.")
    model: str | None = model_field()
    api_key: Any = None


class Counts(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    translated: int
    kept: int = Field(description="The file had their translations already.")
    reused: int = Field(description="From the memory.")
    to_check: int


class FileAnswer(BaseModel):
    translatedFileUrl: str = Field(description="It works once, and needs no key.")
    warnings: list[str] = Field(description="Each opens with its place in the file.")
    segments: Counts
    summary: str = Field(description="The counts, in the words of the translate command.")


def add_file_routes(app: FastAPI, service: Service) -> None:
    downloads, places = Downloads(), asyncio.Semaphore(limits.OPEN_UPLOADS)
    about = described(FileQuestion, FileAnswer, "multipart/form-data", _form(service.models))

    def check_room() -> None:
        if places.locked():
            raise limits.busy("Too many files are being translated.")

    @app.post("/translate_file", tags=["LibreTranslate"], **about)
    async def translate_file(request: Request) -> Response:
        """Translate a file, so that only its text changes."""
        check_room()
        fields = (await read_fields(service, request, _EXAMPLE, is_upload=True)).all
        await service.access.admit_libre(request, fields.get("api_key"))
        if not isinstance(fields.get("file"), Upload):
            raise Refusal(400, f'The form has no "file". Send one, as with: {_EXAMPLE}')
        check_room()  # A place is taken only now, by a caller who is let in.
        async with places:
            return await answered(request, answer(request, validated(FileQuestion, fields)))

    async def answer(request: Request, asked: FileQuestion) -> bytes:
        with without_full_collections():
            data, report = await _translate(service, asked)
        ticket = downloads.hold(_new_name(name_of(asked.file), asked.target), data)
        if (more := len(report.warnings) - _WARNINGS) > 0:
            report.warnings[_WARNINGS:] = [f"There are {more:,} more warnings."]
        return to_json(
            FileAnswer(
                translatedFileUrl=str(request.url_for("download_file", ticket=ticket)),
                warnings=report.warnings,
                segments=Counts.model_validate(report),
                summary=" ".join([str(report), *report.why_nothing()]),
            )
        )

    @app.get("/download_file/{ticket}", tags=["LibreTranslate"], response_class=Response)
    async def download_file(ticket: str) -> Response:
        """A translated file, which the server then forgets."""
        return downloads.hand_over(ticket)


def _form(models: Models) -> dict[str, str]:
    """For /docs, which would fill in "string" for each field that the example lacks."""
    source, target = next((each.languages for each in models.directions()), (None, None))
    languages = {"source": source or "und", "target": target or "und"}
    return languages | dict.fromkeys(["encoding", "model", "api_key"], "")


async def _translate(service: Service, asked: FileQuestion) -> tuple[bytes, FileReport]:
    @cache
    def read(languages: Languages, memory: Memory) -> Update:
        return read_upload(asked.file, languages, asked.encoding or None, memory)

    async def update_for(choice: Choice) -> Update:
        return await asyncio.to_thread(read, choice.languages, choice.memory)

    sample, model = "", asked.model or None  # A form sends a field that is left blank.
    if asked.source.lower() == "auto":  # A reader needs the model's name for the target.
        into = service.models.for_languages(model, None, from_libre(asked.target))
        sample = sample_of([(await update_for(into)).document])
    choice, _ = choose(service.models, asked.source, asked.target, sample, model)
    if not choice:
        raise Refusal(400, "The file is in the target language already. Choose another target.")
    update, results = await update_for(choice), []
    for some in _parts(update.segments):
        pieces = [segment.pieces for segment in some]
        found = await translated(service.queue, choice, pieces, check_count=lambda count: None)
        results += [Result(each.pieces, each.warnings, each.reused) for each in found]
    with blaming(name_of(asked.file)):
        outcome = await asyncio.to_thread(update.finish, results)
    about = about_file(update.document, choice.languages)
    warnings = outcome.warnings()
    reused = sum(each.is_reused for each in results)
    return outcome.data, FileReport(
        translated=len(results) - reused,
        kept=update.kept,
        reused=reused + update.reused,
        to_check=len(outcome.to_check),
        warnings=[f"The file {x}".replace("--encoding", '"encoding"') for x in about] + warnings,
    )


def _parts(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    part: list[Segment] = []
    size = 0
    for segment in segments:
        part.append(segment)
        if (size := size + size_of([segment.pieces]) + 20) >= _AT_ONCE:
            yield part
            part, size = [], 0
    yield part


def _new_name(name: PurePosixPath, target: str) -> PurePosixPath:
    """guide.zh.docx for guide.docx. A template that is filled in is a PO file."""
    suffix = ".po" if name.suffix.lower() == ".pot" else name.suffix
    return PurePosixPath(f"{name.stem}.{re.sub('[^A-Za-z0-9_-]', '', target)}{suffix}")
