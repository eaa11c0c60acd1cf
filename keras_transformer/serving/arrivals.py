"""Memory for bodies on their way in, whose key may be their last field."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass

from keras_transformer.serving import limits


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
            raise limits.busy("Too many requests are arriving at once.") from None

    def grow(self, arrival: Arrival, size: int) -> None:
        if arrival in self._sizes:
            self._total += size - self._sizes[arrival]
            self._sizes[arrival] = size
        while self._total > limits.ARRIVING_BYTES:
            dropped = min(self._sizes, key=lambda each: each.is_trusted)
            self._total -= self._sizes.pop(dropped)
            dropped.deadline.reschedule(0)

    def turn(self, arrival: Arrival) -> AbstractAsyncContextManager:
        """For work in a thread. Those with no key take turns, and leave the other threads free."""
        return nullcontext() if arrival.is_trusted else self._strangers_thread
