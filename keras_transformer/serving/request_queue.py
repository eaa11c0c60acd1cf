"""The queue in front of the model: sentences of concurrent requests share its calls.

A request that finds a worker free starts at once. Those that arrive while the workers are busy
form the next batch, so batches grow with the load and a lone request never waits for company.
"""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from keras_transformer.serving import limits
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.metrics import Metrics

WORKERS = 2  # A decoding step is many small operations, so one batch alone leaves cores idle.
_SMALL_BATCH = 16  # Sentences. Fewer are not worth dividing between the workers.
_LONG_SENTENCE = 64  # Tokens. A batch takes as long as its longest sentence, so these go apart.
_RETURN_SECONDS = 0.0005  # For one client that has been answered to send its next request.

log = logging.getLogger(__name__)


class Task(Protocol):
    """Something that the model does to sentences. Equal tasks may share a batch."""

    @property
    def beam(self) -> int: ...
    def tokens(self, item: Any, /) -> int: ...
    def __call__(self, items: list[Any], /) -> list[Any]: ...


@dataclass(eq=False)
class _Job:
    """One request's sentences."""

    task: Task
    items: Sequence[Any]
    waiting: deque[tuple[int, int]]  # (tokens, index) of those not yet in a batch, shortest first.
    finished: asyncio.Future[None]
    results: dict[int, Any] = field(default_factory=dict)


_Batch = dict[_Job, list[int]]


class RequestQueue:
    """All of its state belongs to the event loop. Only the tasks run in other threads."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._jobs: dict[_Job, None] = {}  # In the order of their turns.
        self._open_sentences = 0
        self._arrival = asyncio.Event()
        self._threads = ThreadPoolExecutor(WORKERS, "model")
        metrics.open_sentences.set_function(lambda: self._open_sentences)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        workers = [asyncio.create_task(self._work()) for _ in range(WORKERS)]
        try:
            yield
        finally:
            for worker in workers:
                worker.cancel()
            self._threads.shutdown(wait=False)

    async def run(self, task: Task, items: Sequence[Any]) -> list[Any]:
        """One result for each item. Cancelling this call gives up its place in the queue."""
        if not items:
            return []
        if (
            len(self._jobs) >= limits.OPEN_REQUESTS
            or self._open_sentences + len(items) > limits.OPEN_SENTENCES
        ):
            raise Refusal(503, "The server's queue is full. Try again in a moment.")
        waiting = deque(sorted((task.tokens(item), index) for index, item in enumerate(items)))
        job = _Job(task, items, waiting, asyncio.get_running_loop().create_future())
        self._jobs[job] = None
        self._open_sentences += len(items)
        self._arrival.set()
        try:
            await job.finished
            return [job.results[index] for index in range(len(items))]
        finally:
            del self._jobs[job]
            self._open_sentences -= len(items)

    async def _work(self) -> None:
        while True:
            await self._arrival.wait()
            answered = await self._answer(self._next_batch())
            if answered > 1:
                # Busy clients come straight back, and one full batch beats two half-empty ones.
                await asyncio.sleep(_RETURN_SECONDS * min(answered, _SMALL_BATCH))

    def _next_batch(self) -> _Batch:
        """Take a sentence from each request in turn, so that a big one cannot hold up the rest."""
        turns = deque(job for job in self._jobs if job.waiting and not job.finished.done())
        if not turns:
            self._arrival.clear()
            return {}
        task, longest = turns[0].task, turns[0].waiting[0][0]
        share = max(_SMALL_BATCH, -(-self._open_sentences // WORKERS))
        batch: _Batch = {}
        count = 0
        while turns and count < share:
            job = turns.popleft()
            tokens, index = job.waiting[0]
            alike = job.task == task and (tokens > _LONG_SENTENCE) == (longest > _LONG_SENTENCE)
            fits = (count + 1) * max(longest, tokens) * task.beam <= limits.BATCH_TOKENS
            if not batch or (alike and fits):
                job.waiting.popleft()
                batch.setdefault(job, []).append(index)
                count, longest = count + 1, max(longest, tokens)
                if job.waiting:
                    turns.append(job)
        for job in batch:
            self._jobs[job] = self._jobs.pop(job)  # To the back of the queue.
        return batch

    async def _answer(self, batch: _Batch) -> int:
        """Run a batch, and say how many requests it had. A failure falls only on its cause."""
        places = [(job, i) for job in batch if not job.finished.done() for i in batch[job]]
        if not places:
            return 0
        first = places[0][0]
        self._metrics.batch_sentences.observe(len(places))
        try:
            results = await asyncio.get_running_loop().run_in_executor(
                self._threads, first.task, [job.items[index] for job, index in places]
            )
            answers = list(zip(places, results, strict=True))
        except Exception as error:
            if len(batch) > 1:
                for job, indices in batch.items():
                    await self._answer({job: indices})
            elif not first.finished.done():
                cause = type(error).__name__  # Its message might quote the text.
                log.error("The model failed on a request (%s).", cause)
                advice = "Try less text, or a smaller beam."
                first.finished.set_exception(Refusal(500, f"The model failed ({cause}). {advice}"))
        else:
            for (job, index), result in answers:
                job.results[index] = result
                if len(job.results) == len(job.items) and not job.finished.done():
                    job.finished.set_result(None)
        return len(batch)
