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

from keras_transformer.formats.segments import Segment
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
from keras_transformer.translation.memory import Memory
from keras_transformer.translation.projects.run import about_target
from keras_transformer.translation.projects.updating import Result, Update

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
    def read(target_lang: str | None, memory: Memory) -> Update:
        return read_upload(asked.file, target_lang, asked.encoding or None, memory)

    async def update_for(choice: Choice) -> Update:
        return await asyncio.to_thread(
            read, choice.model.settings.target_lang, choice.resources.memory
        )

    sample = ""
    if asked.source.lower() == "auto":  # A reader needs the model's name for the target.
        into = service.models.for_languages(asked.model, None, from_libre(asked.target))
        sample = sample_of([(await update_for(into)).document])
    choice, _ = choose(service.models, asked.source, asked.target, sample, asked.model)
    if not choice:
        raise Refusal(400, "The file is in the target language already. Choose another target.")
    update, results = await update_for(choice), []
    for some in _parts(update.segments):
        pieces = [segment.pieces for segment in some]
        found = await translated(service.queue, choice, pieces, check_count=lambda count: None)
        results += [Result(each.pieces, each.warnings, each.reused) for each in found]
    with blaming(name_of(asked.file)):
        outcome = await asyncio.to_thread(update.finish, results)
    about = about_target(update.document.target_lang, choice.model.settings.languages)
    warnings = [f"{place}: {warning}" for place, each in outcome.to_check for warning in each]
    return outcome.data, [f"The file {about}"] * bool(about) + warnings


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
