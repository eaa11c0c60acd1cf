"""`POST /translate` and `POST /attention`: a translation, its alternatives and its attention."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field
from pydantic_core import to_json

from keras_transformer.formats.pairs import Pair
from keras_transformer.formats.plain import without_wraps
from keras_transformer.formats.segments import joined
from keras_transformer.plots.attention_weights import KINDS
from keras_transformer.serving import limits
from keras_transformer.serving.bodies import read_fields
from keras_transformer.serving.libretranslate import answer_libre, is_libre
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.model_calls import Attend, computed, translated
from keras_transformer.serving.models import Choice
from keras_transformer.serving.request_queue import RequestQueue
from keras_transformer.serving.routes import (
    add_route,
    answered,
    described,
    example_of,
    model_field,
    strictly,
    validated,
)
from keras_transformer.serving.service import Service
from keras_transformer.translation import texts
from keras_transformer.translation.settings import MAX_BEAM


class SentencePair(BaseModel):
    model_config = strictly(text="A dog runs.", translation="狗在跑。")

    text: str = Field(description="One sentence, as the model is to read it.")
    translation: str
    source_lang: str | None = Field(None, max_length=64)
    target_lang: str | None = Field(None, max_length=64)
    model: str | None = model_field()


class Weights(BaseModel):
    """Each kind is (layers, heads, queries, keys)."""

    source_tokens: list[str]
    target_tokens: list[str]
    encoder: list | None = None
    decoder: list | None = None
    cross: list


def add_attention_route(app: FastAPI, service: Service) -> None:
    async def attention(asked: SentencePair) -> bytes:
        """Where each head looks as the model gives this translation, which may be any."""
        if not asked.text.strip():
            raise Refusal(400, "A blank text has no attention to show. Give a sentence.")
        choice = service.models.for_languages(asked.model, asked.source_lang, asked.target_lang)
        [found] = await attentions(service.queue, choice, [(asked.text, asked.translation)])
        return await asyncio.to_thread(to_json, found)

    add_route(app, service.access, "attention", SentencePair, Weights, attention)


async def attentions(
    queue: RequestQueue, choice: Choice, pairs: Sequence[Pair]
) -> list[dict[str, Any]]:
    """One by one, because the weights grow with the square of a length that is not known yet."""
    attend, found, weights = Attend(choice.version, choice.model), [], 0
    for pair in pairs:
        [attention] = await queue.run(attend, [pair])
        kinds = {kind: getattr(attention, kind) for kind in KINDS}
        weights += sum(each.size for each in kinds.values())
        if weights > limits.ATTENTION_WEIGHTS:
            raise Refusal(
                413,
                f"The attention has over {limits.ATTENTION_WEIGHTS:,} weights, which is the limit. "
                "Ask for that of fewer or shorter sentences.",
            )
        tokens = {side: getattr(attention, side) for side in ("source_tokens", "target_tokens")}
        found.append(tokens | {kind: _lazily(each) for kind, each in kinds.items()})
    return found


def _lazily(weights: np.ndarray) -> Iterator[Any]:
    """As in `to_dict`, but a head at a time: writing millions in one call stops every thread."""
    for layer in weights:
        yield (head.astype(float).round(3).tolist() for head in layer)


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
    confidence: float = Field(ge=0, le=1, description="How sure the model is of the best one.")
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
    text = asked.text
    choice = service.models.for_languages(asked.model, asked.source_lang, asked.target_lang, text)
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
                "confidence": sentence.confidence,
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
