"""`POST /translate`: paragraphs in; their translation, alternatives and attention out."""

import asyncio
from collections.abc import Iterator
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field
from pydantic_core import to_json

from keras_transformer.formats.plain import without_wraps
from keras_transformer.formats.segments import joined
from keras_transformer.serving.attention import Weights, attentions
from keras_transformer.serving.forms import read_fields
from keras_transformer.serving.libretranslate import answer_libre, is_libre
from keras_transformer.serving.routes import (
    answered,
    described,
    example_of,
    model_field,
    strictly,
    validated,
)
from keras_transformer.serving.service import Service
from keras_transformer.serving.translating import computed, translated
from keras_transformer.translation import texts
from keras_transformer.translation.settings import MAX_BEAM


class Question(BaseModel):
    model_config = strictly(text="A dog runs.")

    text: str = Field(description="Sentences or paragraphs. Line breaks are kept.")
    source_lang: str | None = Field(None, max_length=64, description="Chooses among the models.")
    target_lang: str | None = Field(
        None, max_length=64, description="Chooses among the models, and among a model's languages."
    )
    model: str | None = model_field()
    beam: int | None = Field(
        None, ge=1, le=MAX_BEAM, description="By default the model's own, or n_best if larger."
    )
    n_best: int = Field(1, ge=1, le=MAX_BEAM, description="Translations of each sentence.")
    attention: bool = Field(False, description="Add the weights behind each best translation.")
    unwrap: bool = Field(False, description="First join lines that were only wrapped to fit.")


class Alternative(BaseModel):
    translation: str
    score: float = Field(description="The log-probability, divided by the length penalty.")
    truncated: bool
    seen: tuple[str, str] | None = Field(
        None, description="What the model read and wrote, with placeholder tokens. For /attention."
    )


class Sentence(BaseModel):
    source: str
    alternatives: list[Alternative] = Field(description="The best comes first.")
    warnings: list[str] = Field(description="Those of the answer that concern this sentence.")
    attention: Weights | None = None


class Answer(BaseModel):
    translation: str
    truncated: bool = Field(description="A sentence, or its translation, was cut at its limit.")
    warnings: list[str] = Field(description="What could not be made right. Empty if all is well.")
    model: str
    version: int
    sentences: list[Sentence]


def add_translate_route(app: FastAPI, service: Service) -> None:
    @app.post("/translate", **described(Question, Answer))
    async def translate(request: Request) -> Response:
        """Split a text into sentences, translate each, and join the results.

        With `q`, `source` and `target` in place of `text`, this is LibreTranslate's route.
        """
        fields = await read_fields(service, request, example_of(Question))
        if is_libre(fields):
            return await answer_libre(service, request, fields.all)
        await service.access.admit_request(request)
        return await answered(request, _answer(service, validated(Question, fields.body)))


async def _answer(service: Service, asked: Question) -> bytes:
    choice = service.models.for_languages(asked.model, asked.source_lang, asked.target_lang)
    text = asked.text
    if asked.unwrap:
        text = await computed(len(text), without_wraps, text)
    [result] = await translated(service.queue, choice, [joined(text)], asked.n_best, asked.beam)
    pairs = [sentence.seen for sentence in result.sentences] if asked.attention else []
    weights = await attentions(service.queue, choice, pairs)

    def sentences() -> Iterator[dict[str, Any]]:
        for index, sentence in enumerate(result.sentences):
            yield {
                "source": sentence.source,
                "alternatives": list(_alternatives(sentence))[: asked.n_best],
                "warnings": sentence.warnings,
                **({"attention": weights[index]} if weights else {}),
            }

    # Not as an Answer: other threads run only between the items of a generator.
    answer = {
        "translation": result.text,
        "truncated": result.truncated,
        "warnings": result.warnings,
        "model": choice.name,
        "version": choice.version.number,
        "sentences": sentences(),
    }
    if weights:
        return await asyncio.to_thread(to_json, answer)
    return await computed(len(asked.text) * asked.n_best, to_json, answer)


def _alternatives(sentence: texts.Sentence) -> Iterator[dict[str, Any]]:
    for (text, score, truncated), seen in zip(
        sentence.alternatives, sentence.each_seen, strict=True
    ):
        placeholders = {} if seen == (sentence.source, text) else {"seen": seen}
        yield {"translation": text, "score": score, "truncated": truncated, **placeholders}
