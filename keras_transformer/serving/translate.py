"""`POST /translate`: paragraphs in; their translation, alternatives and attention out."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from keras_transformer.plots import Attention
from keras_transformer.serving import limits
from keras_transformer.serving.exchange import read_object, while_connected
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.request_queue import RequestQueue
from keras_transformer.serving.tasks import Attend, Search
from keras_transformer.serving.watcher import Version, VersionWatcher
from keras_transformer.translation.sentences import split_sentences
from keras_transformer.translation.settings import MAX_BEAM, check_beam

_EXAMPLE = '{"text": "A dog runs.", "n_best": 2}'
_SHORT_TEXT = 2000  # Characters. Less than this is quicker to handle than to pass to a thread.
T = TypeVar("T")


class Question(BaseModel):
    model_config = ConfigDict(
        strict=True, extra="forbid", json_schema_extra={"example": {"text": "A dog runs."}}
    )

    text: str = Field(description="Sentences or paragraphs. Line breaks are kept.")
    beam: int | None = Field(
        None, ge=1, le=MAX_BEAM, description="By default the model's own, or n_best if larger."
    )
    n_best: int = Field(1, ge=1, le=MAX_BEAM, description="Translations of each sentence.")
    attention: bool = Field(False, description="Add the weights behind each best translation.")


class Alternative(BaseModel):
    translation: str
    score: float = Field(description="The log-probability, divided by the length penalty.")
    truncated: bool


class Sentence(BaseModel):
    source: str
    alternatives: list[Alternative] = Field(description="The best comes first.")
    attention: dict[str, Any] | None = Field(
        None,
        description="source_tokens, target_tokens, and the weights encoder, decoder and cross, "
        "each (layers, heads, queries, keys).",
    )


class Answer(BaseModel):
    translation: str
    truncated: bool = Field(description="A sentence, or its translation, was cut at its limit.")
    version: int
    sentences: list[Sentence]


class Problem(BaseModel):
    error: str


def add_translate_route(app: FastAPI, versions: VersionWatcher, queue: RequestQueue) -> None:
    # FastAPI would read a body of any size, and only under a JSON Content-Type. So the route reads
    # its own, and describes it to OpenAPI here.
    body = {"application/json": {"schema": Question.model_json_schema()}}
    problems = {400: "Bad input", 413: "Over a limit of size", 503: "The queue is full"}

    @app.post(
        "/translate",
        response_model=Answer,
        responses={code: {"model": Problem, "description": why} for code, why in problems.items()},
        openapi_extra={"requestBody": {"required": True, "content": body}},
    )
    async def translate(request: Request) -> Response:
        """Split a text into sentences, translate each, and join the results."""
        question = _checked(await read_object(request, _EXAMPLE))
        answer = await while_connected(request, _answer(question, versions.current, queue))
        return Response(answer, media_type="application/json")


def _checked(body: dict[str, Any]) -> Question:
    try:
        return Question.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise Refusal(
            400,
            f'"{str(first["loc"][0])[:40]}": {first["msg"]}. The fields are '
            f"{', '.join(Question.model_fields)}, as in {_EXAMPLE}",
        ) from None


async def _answer(question: Question, version: Version, queue: RequestQueue) -> str:
    async def compute(function: Callable[[], T]) -> T:
        heavy = question.attention or len(question.text) > _SHORT_TEXT
        return await asyncio.to_thread(function) if heavy else function()

    settings = version.translator.settings
    beam = question.beam or max(settings.beam, question.n_best)
    check_beam(beam, question.n_best)
    outline = await compute(lambda: split_sentences(question.text, settings.source_lang))
    limits.check_sentence_count(len(outline.sentences))
    found = await queue.run(Search(version, beam, question.n_best), outline.sentences)
    best = [alternatives[0].text for alternatives in found]
    pairs = list(zip(outline.sentences, best, strict=True))
    attentions = await _attentions(pairs, version, queue) if question.attention else []

    def write() -> str:
        sentences = [
            Sentence(
                source=outline.sentences[index],
                alternatives=[Alternative(translation=t, score=s, truncated=c) for t, s, c in each],
                attention=attentions[index].to_dict() if attentions else None,
            )
            for index, each in enumerate(found)
        ]
        return Answer(
            translation=outline.join(best, settings.target_lang),
            truncated=any(each[0].truncated for each in found),
            version=version.number,
            sentences=sentences,
        ).model_dump_json(exclude_none=True)

    return await compute(write)


async def _attentions(
    pairs: list[tuple[str, str]], version: Version, queue: RequestQueue
) -> list[Attention]:
    """One by one, because the weights grow with the square of a length that is not known yet."""
    attentions, weights = [], 0
    for pair in pairs:
        [attention] = await queue.run(Attend(version), [pair])
        attentions.append(attention)
        weights += attention.encoder.size + attention.decoder.size + attention.cross.size
        if weights > limits.ATTENTION_WEIGHTS:
            raise Refusal(
                413,
                f"The attention has over {limits.ATTENTION_WEIGHTS:,} weights, which is the limit. "
                "Ask for that of fewer or shorter sentences.",
            )
    return attentions
