"""LibreTranslate's API for files: `/translate_file`, and `/download_file` for the result."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from keras_transformer.corpus.languages import Languages, closeness
from keras_transformer.documents.segments import Document, Segment
from keras_transformer.process import without_full_collections
from keras_transformer.serving import limits
from keras_transformer.serving.downloads import Downloads
from keras_transformer.serving.forms import Upload, read_fields
from keras_transformer.serving.libre_languages import choose, from_libre
from keras_transformer.serving.libretranslate import Code, sample_of
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.models import Choice
from keras_transformer.serving.routes import answered, described, model_field, validated
from keras_transformer.serving.service import Service
from keras_transformer.serving.translating import size_of, translated
from keras_transformer.serving.uploads import blaming, name_of, read_upload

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


class FileAnswer(BaseModel):
    translatedFileUrl: str = Field(description="It works once, and needs no key.")
    warnings: list[str] = Field(description="Each opens with its place in the file.")


def add_file_routes(app: FastAPI, service: Service) -> None:
    downloads, places = Downloads(), asyncio.Semaphore(limits.OPEN_UPLOADS)
    about = described(FileQuestion, FileAnswer, "multipart/form-data")

    @app.post("/translate_file", tags=["LibreTranslate"], **about)
    async def translate_file(request: Request) -> Response:
        """Translate a file, so that only its text changes."""
        if places.locked():
            raise limits.busy("Too many files are being translated.")
        async with places:
            fields = (await read_fields(request, _EXAMPLE, is_upload=True)).all
            service.access.admit_libre(request, fields.get("api_key"))
            if not isinstance(fields.get("file"), Upload):
                raise Refusal(400, f'The form has no "file". Send one, as with: {_EXAMPLE}')
            return await answered(request, answer(request, validated(FileQuestion, fields)))

    async def answer(request: Request, asked: FileQuestion) -> bytes:
        with without_full_collections():
            data, warnings = await _translate(service, asked)
        ticket = downloads.hold(_new_name(name_of(asked.file), asked.target), data)
        if (more := len(warnings) - _WARNINGS) > 0:
            warnings[_WARNINGS:] = [f"There are {more:,} more warnings."]
        url = request.url_for("download_file", ticket=ticket)
        return to_json(FileAnswer(translatedFileUrl=str(url), warnings=warnings))

    @app.get("/download_file/{ticket}", tags=["LibreTranslate"], response_class=Response)
    async def download_file(ticket: str) -> Response:
        """A translated file, which the server then forgets."""
        return downloads.hand_over(ticket)


async def _translate(service: Service, asked: FileQuestion) -> tuple[bytes, list[str]]:
    @cache
    def read(target_lang: str | None) -> Document:
        return read_upload(asked.file, target_lang, asked.encoding or None)

    sample = ""
    if asked.source.lower() == "auto":  # A reader needs the model's name for the target.
        into = service.models.for_languages(asked.model, None, from_libre(asked.target))
        sample = sample_of([await asyncio.to_thread(read, into.model.settings.target_lang)])
    choice, _ = choose(service.models, asked.source, asked.target, sample, asked.model)
    if not choice:
        raise Refusal(400, "The file is in the target language already. Choose another target.")
    languages = choice.model.settings.languages
    document = await asyncio.to_thread(read, languages[1])
    warnings, translations = list(_about_target(document, languages)), []
    for some in _parts(document.segments):
        for segment, result in zip(some, await _segments(service, choice, some), strict=True):
            translations.append(result.pieces)
            warnings += [f"{segment.place}: {warning}" for warning in result.warnings]
    with blaming(name_of(asked.file)):
        return await asyncio.to_thread(document.write, translations), warnings


async def _segments(service: Service, choice: Choice, some: list[Segment]) -> list:
    pieces = [segment.pieces for segment in some]
    return await translated(service.queue, choice, pieces, check_count=lambda count: None)


def _about_target(document: Document, languages: Languages) -> Iterator[str]:
    declared = document.target_lang
    if declared and all(languages) and not any(closeness(each, declared) for each in languages):
        yield f"The file is for {declared}, and any translations that it has stay so."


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
