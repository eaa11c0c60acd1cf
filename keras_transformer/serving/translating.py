"""Translating texts through the queue, while the event loop stays free for other requests."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from keras_transformer.formats.segments import Pieces
from keras_transformer.serving import limits
from keras_transformer.serving.models import Choice
from keras_transformer.serving.request_queue import RequestQueue
from keras_transformer.serving.tasks import Search
from keras_transformer.translation.coroutines import advance
from keras_transformer.translation.settings import check_beam
from keras_transformer.translation.texts import Translated, searches, translating

_LITTLE = 2000  # Characters. Fewer are quicker to handle than to pass to a thread.
_SENTENCE = 20  # Handling one costs as much as so many characters do.
T = TypeVar("T")


async def computed(size: int, function: Callable[..., T], *arguments: Any) -> T:
    """`size` is about how many characters the function goes through."""
    return await asyncio.to_thread(function, *arguments) if size > _LITTLE else function(*arguments)


def size_of(texts: Sequence[Pieces]) -> int:
    return sum(len(x) if isinstance(x, str) else 1 for text in texts for x in text)


async def translated(
    queue: RequestQueue,
    choice: Choice,
    texts: Sequence[Pieces],
    n_best: int = 1,
    beam: int | None = None,
    check_count: Callable[[int], None] = limits.check_sentence_count,
) -> list[Translated]:
    _, version, model, resources = choice
    beam = beam or max(model.settings.beam, n_best)
    check_beam(beam, n_best)
    coroutine, rounds = translating(texts, model.settings, resources), searches(beam, n_best)
    size = size_of(texts) + _SENTENCE * len(texts)
    sources, results = await computed(size, advance, coroutine, None)
    check_count(len(sources or ()))
    while sources is not None:
        search, found = Search(version, model, *next(rounds)), []
        for start in range(0, len(sources), limits.SENTENCES):  # Pieces outnumber sentences.
            found += await queue.run(search, sources[start : start + limits.SENTENCES])
        written = sum(len(each.text) + _SENTENCE for hypotheses in found for each in hypotheses)
        sources, results = await computed(size + written, advance, coroutine, found)
    check_count(sum(len(each.sentences) for each in results))  # With those that needed no model.
    return results
