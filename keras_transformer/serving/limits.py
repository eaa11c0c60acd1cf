"""How much the server takes on, and the error with which it turns a request away."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass

BODY_BYTES = 2**20  # Unpacked, if it came as gzip.
BODY_SECONDS = 30  # For a body to arrive.
ARRIVING_BYTES = 340 * 10**6  # Of all bodies that are not yet parsed: room for 16 uploads.
FIELDS = 2048  # In a form.
SENTENCES = 1024  # In one request.
WINDOWS = 128  # Of a text to summarise, or to answer from: some 35,000 words, for T5.
ATTENTION_WEIGHTS = 5_000_000  # In one answer: about 30 MB of JSON.
OPEN_REQUESTS = 512  # Waiting for the model, or being translated.
OPEN_SENTENCES = 8192  # In all of those requests together.
BATCH_TOKENS = 8192  # Sentences x the longest one's tokens x the beam.
SHUTDOWN_SECONDS = 60  # For open requests to finish after SIGTERM.

UPLOAD_BYTES = 20 * 10**6
UPLOAD_SECONDS = 300  # For it to arrive.
# Parsing in C, and collecting its garbage, stop every thread for a time that grows with these two.
TEXT_FILE_BYTES = 5 * 10**6  # Of any file but Word's. War and Peace has 3.
UNPACKED_BYTES = 30 * 10**6  # Of a Word file, which is a zip.
FILE_CHARACTERS = 2_000_000  # To be translated: some 350,000 words.
OPEN_UPLOADS = 16
DOWNLOAD_SECONDS = 600  # For a translated file to be fetched.
DOWNLOAD_BYTES = 256 * 10**6  # Of all that wait to be.


class Refusal(Exception):
    """Becomes `{"error": message}` with an HTTP status. The message names the cause and the fix."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}


def busy(cause: str) -> Refusal:
    return Refusal(503, f"{cause} Try again in a moment.", {"Retry-After": "1"})


def check_sentence_count(count: int, status: int = 413) -> None:
    if count > SENTENCES:
        raise Refusal(
            status,
            f"The request has {count:,} sentences, and the limit is {SENTENCES:,}. "
            "Send them in several requests.",
        )


@dataclass(eq=False)
class Arrival:
    deadline: asyncio.Timeout
    is_trusted: bool  # It has shown a key, or needs none.


class Arrivals:
    """A newcomer is never turned away, or whoever came first could keep everyone else out.

    When memory is full, the oldest body that has shown no key is dropped instead.
    """

    def __init__(self) -> None:
        self._sizes: dict[Arrival, int] = {}  # The oldest first.
        self._total = 0
        self._strangers_thread = asyncio.Lock()

    @asynccontextmanager
    async def place(self, is_trusted: bool) -> AsyncIterator[Arrival]:
        try:
            async with asyncio.timeout(None) as deadline:
                self._sizes[arrival := Arrival(deadline, is_trusted)] = 0
                try:
                    yield arrival
                finally:
                    self._total -= self._sizes.pop(arrival, 0)
        except TimeoutError:
            raise busy("Too many requests are arriving at once.") from None

    def grow(self, arrival: Arrival, size: int) -> None:
        if arrival in self._sizes:
            self._total += size - self._sizes[arrival]
            self._sizes[arrival] = size
        while self._total > ARRIVING_BYTES:
            dropped = min(self._sizes, key=lambda each: each.is_trusted)
            self._total -= self._sizes.pop(dropped)
            dropped.deadline.reschedule(0)

    def turn(self, arrival: Arrival) -> AbstractAsyncContextManager:
        """For work in a thread. Those with no key take turns, and leave the other threads free."""
        return nullcontext() if arrival.is_trusted else self._strangers_thread
