"""`POST /attention`, and the weights as JSON."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel, Field
from pydantic_core import to_json

from keras_transformer.formats.pairs import Pair
from keras_transformer.plots.attention_weights import KINDS
from keras_transformer.serving import limits
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.models import Choice
from keras_transformer.serving.request_queue import RequestQueue
from keras_transformer.serving.routes import add_route, model_field, strictly
from keras_transformer.serving.service import Service
from keras_transformer.serving.tasks import Attend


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
