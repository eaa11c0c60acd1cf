"""What the server asks of a model, through the queue, while the event loop stays free."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from keras_transformer.formats.segments import Pieces
from keras_transformer.plots import Attention
from keras_transformer.serving import limits
from keras_transformer.serving.models import Choice
from keras_transformer.serving.request_queue import RequestQueue
from keras_transformer.serving.watcher import Version
from keras_transformer.translation.coroutines import Coroutine, advance
from keras_transformer.translation.engine import Hypothesis
from keras_transformer.translation.pivoting import TwoSteps
from keras_transformer.translation.resources import Resources
from keras_transformer.translation.settings import check_beam
from keras_transformer.translation.text_translator import TextTranslator
from keras_transformer.translation.texts import Translated, by_model, searches, translating


@dataclass(frozen=True)
class Search:
    """Sentences -> the best translations of each."""

    version: Version
    model: TextTranslator  # The version's, set to a task.
    beam: int
    n_best: int | None  # None is all that the beam holds.

    def tokens(self, sentence: str) -> int:
        settings = self.model.settings
        # A summary may be long however short its text is.
        least = settings.max_output_tokens if settings.task == "summarize" else 0
        return min(max(_tokens(sentence), least), settings.max_tokens)

    def __call__(self, sentences: list[str]) -> list[list[Hypothesis]]:
        found = self.model.hypotheses(sentences, self.beam, self.n_best)
        if not all(found):
            raise FloatingPointError("No translation has a finite score.")
        return found


@dataclass(frozen=True)
class Attend:
    """Pairs of a sentence and its translation -> the attention weights of each."""

    version: Version
    model: TextTranslator  # The version's, set to a task.
    beam: int = 1

    def tokens(self, pair: tuple[str, str]) -> int:
        return max(map(_tokens, pair))

    def __call__(self, pairs: list[tuple[str, str]]) -> list[Attention]:
        # Not `model.attention`, whose warnings would put a user's mistakes in the log.
        engine, as_source = self.model.engine, self.model.settings.as_source
        return [engine.attend((as_source(source), target))[0] for source, target in pairs]


def _tokens(text: str) -> int:
    """An estimate: a Chinese character, like a word piece, is about 3 bytes."""
    return len(text.encode()) // 3 + 1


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
    model, size = choice.model, size_of(texts) + _SENTENCE * len(texts)
    check_beam(beam or max(model.settings.beam, n_best), n_best)
    if first := choice.before:
        glossaries = first.resources.glossary, choice.resources.glossary
        steps = TwoSteps(first.model, model, texts, Resources(), glossaries=glossaries)
        await _searched(queue, first, steps.into_english(), size, 1, beam, check_count)
        coroutine = steps.onward()
    else:
        translate = by_model(model.settings, model.engine.count_tokens)
        coroutine = translating(
            texts, model.settings, translate, choice.resources, traditional=model.traditional
        )
    results = await _searched(queue, choice, coroutine, size, n_best, beam, check_count)
    check_count(sum(len(each.sentences) for each in results))  # With those that needed no model.
    return results


async def _searched(
    queue: RequestQueue,
    choice: Choice,
    coroutine: Coroutine[T],
    size: int,
    n_best: int,
    beam: int | None,
    check_count: Callable[[int], None],
) -> T:
    """As `TextTranslator.searched`, through the queue."""
    rounds = searches(beam or max(choice.model.settings.beam, n_best), n_best)
    sources, result = await computed(size, advance, coroutine, None)
    check_count(len(sources or ()))
    while sources is not None:
        search, found = Search(choice.version, choice.model, *next(rounds)), []
        for start in range(0, len(sources), limits.SENTENCES):  # Pieces outnumber sentences.
            found += await queue.run(search, sources[start : start + limits.SENTENCES])
        written = sum(len(each.text) + _SENTENCE for hypotheses in found for each in hypotheses)
        sources, result = await computed(size + written, advance, coroutine, found)
    return result
