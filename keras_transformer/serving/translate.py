"""`POST /translate`: paragraphs in; their translation, alternatives and attention out."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from fastapi import FastAPI
from pydantic import BaseModel, Field

from keras_transformer.documents.segments import joined
from keras_transformer.plots import Attention
from keras_transformer.serving import limits
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.request_queue import RequestQueue
from keras_transformer.serving.routes import add_route, strictly
from keras_transformer.serving.tasks import Attend, Search
from keras_transformer.serving.watcher import Version, VersionWatcher
from keras_transformer.translation.aids import Aids
from keras_transformer.translation.settings import MAX_BEAM, check_beam
from keras_transformer.translation.texts import searches, translating
from keras_transformer.translation.work import advance

_SHORT_TEXT = 2000  # Characters. Less than this is quicker to handle than to pass to a thread.
T = TypeVar("T")


class Question(BaseModel):
    model_config = strictly(text="A dog runs.")

    text: str = Field(description="Sentences or paragraphs. Line breaks are kept.")
    target_lang: str | None = Field(
        None, max_length=64, description="For a model that writes several languages."
    )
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
    warnings: list[str] = Field(description="What could not be made right. Empty if all is well.")
    version: int
    sentences: list[Sentence]


def add_translate_route(
    app: FastAPI, versions: VersionWatcher, queue: RequestQueue, aids: Aids
) -> None:
    async def translate(question: Question) -> str:
        """Split a text into sentences, translate each, and join the results."""
        return await _answer(question, versions.current, queue, aids)

    add_route(app, "translate", Question, Answer, translate)


async def _answer(question: Question, version: Version, queue: RequestQueue, aids: Aids) -> str:
    async def compute(function: Callable[[], T]) -> T:
        heavy = question.attention or len(question.text) > _SHORT_TEXT
        return await asyncio.to_thread(function) if heavy else function()

    model = version.model_for("translate", question.target_lang)
    settings = model.settings
    beam = question.beam or max(settings.beam, question.n_best)
    check_beam(beam, question.n_best)
    if settings.target_lang != version.translator.settings.target_lang:
        aids = Aids()  # They are for the server's own language.
    work = translating([joined(question.text)], settings, aids)
    rounds = searches(beam, question.n_best)
    sources, results = await compute(partial(advance, work, None))
    limits.check_sentence_count(len(sources or ()))
    while sources is not None:
        search, found = Search(version, model, *next(rounds)), []
        for start in range(0, len(sources), limits.SENTENCES):  # Pieces outnumber sentences.
            found += await queue.run(search, sources[start : start + limits.SENTENCES])
        sources, results = await compute(partial(advance, work, found))
    [result] = results
    limits.check_sentence_count(len(result.sentences))  # With those that needed no model.
    pairs = [sentence.seen for sentence in result.sentences] if question.attention else []
    attentions = await _attentions(pairs, Attend(version, model), queue)

    def write() -> str:
        sentences = [
            Sentence(
                source=source,
                alternatives=[
                    Alternative(translation=t, score=s, truncated=c)
                    for t, s, c in alternatives[: question.n_best]
                ],
                attention=attentions[index].to_dict() if attentions else None,
            )
            for index, (source, alternatives, _) in enumerate(result.sentences)
        ]
        return Answer(
            translation=result.text,
            truncated=result.truncated,
            warnings=result.warnings,
            version=version.number,
            sentences=sentences,
        ).model_dump_json(exclude_none=True)

    return await compute(write)


async def _attentions(
    pairs: list[tuple[str, str]], attend: Attend, queue: RequestQueue
) -> list[Attention]:
    """One by one, because the weights grow with the square of a length that is not known yet."""
    attentions, weights = [], 0
    for pair in pairs:
        [attention] = await queue.run(attend, [pair])
        attentions.append(attention)
        weights += attention.encoder.size + attention.decoder.size + attention.cross.size
        if weights > limits.ATTENTION_WEIGHTS:
            raise Refusal(
                413,
                f"The attention has over {limits.ATTENTION_WEIGHTS:,} weights, which is the limit. "
                "Ask for that of fewer or shorter sentences.",
            )
    return attentions
