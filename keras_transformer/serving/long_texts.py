"""`POST /summarize` and `POST /answer`, which read a long text in windows."""

import asyncio
from collections.abc import Callable
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel, Field

from keras_transformer.serving import limits
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.model_calls import Search
from keras_transformer.serving.routes import add_route, model_field, strictly
from keras_transformer.serving.service import Service
from keras_transformer.translation.coroutines import advance
from keras_transformer.translation.engine import Translation
from keras_transformer.translation.long_texts import answering, summarizing
from keras_transformer.translation.settings import MAX_BEAM


class Text(BaseModel):
    model_config = strictly(text="A long article.")

    text: str
    beam: int | None = Field(None, ge=1, le=MAX_BEAM, description="By default the model's own.")
    model: str | None = model_field()


class TextAndQuestion(Text):
    model_config = strictly(question="Who runs?", text="A dog runs.")

    question: str


class Reading(BaseModel):
    truncated: bool = Field(description="What the model wrote did not end within its limit.")
    windows: int = Field(description="In which the text was read.")
    warnings: list[str]
    model: str
    version: int


class Summary(Reading):
    summary: str


class Found(Reading):
    answer: str
    start: int | None = Field(description="In code points. Null if the text lacks the answer.")
    end: int | None
    score: float


def add_reading_routes(app: FastAPI, service: Service) -> None:
    async def read(task: str, start: Callable, item: Any, asked: Text) -> tuple[Any, dict]:
        name, version, model, *_ = service.models.for_task(task, asked.model)
        search = Search(version, model, asked.beam or model.settings.beam, n_best=1)
        coroutine = start([item], model.window)
        sources, results = await asyncio.to_thread(advance, coroutine, None)
        while sources is not None:
            if len(sources) > limits.WINDOWS:
                raise Refusal(
                    413,
                    f"The text fills {len(sources):,} of the model's windows, and the limit is "
                    f"{limits.WINDOWS}. Send it in parts.",
                )
            found = await service.queue.run(search, sources)
            outputs = [Translation(*best[:3]) for best, *_ in found]
            sources, results = await asyncio.to_thread(advance, coroutine, outputs)
        notice = await asyncio.to_thread(model.script_notice, asked.text)
        warnings = [notice] if notice else []
        return results[0], {"warnings": warnings, "model": name, "version": version.number}

    async def summarize(asked: Text) -> str:
        """Summarise a text. A long one is read in overlapping windows."""
        found, about = await read("summarize", summarizing, asked.text, asked)
        return Summary(summary=found.text, **found._asdict(), **about).model_dump_json()

    async def answer(asked: TextAndQuestion) -> str:
        """Answer a question about a text, and say where the text has the answer."""
        found, about = await read("answer", answering, (asked.question, asked.text), asked)
        return Found(answer=found.text, **vars(found), **about).model_dump_json()

    add_route(app, service.access, "summarize", Text, Summary, summarize)
    add_route(app, service.access, "answer", TextAndQuestion, Found, answer)
