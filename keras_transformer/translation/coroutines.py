"""Coroutines that need a model several times, written once for every caller.

Each yields sources, is sent the model's output for each, and at last returns its result. So one
function serves both a caller that runs the model and a server that waits in a queue.
"""

import itertools
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
Coroutine = Generator[list[str], list[Any], T]


def advance(coroutine: Coroutine[T], outputs: list[Any] | None) -> tuple[list[str] | None, T]:
    """The next sources or, if they are None, the result. Begin with no `outputs`."""
    try:
        return coroutine.send(outputs), None  # type: ignore[arg-type,return-value]
    except StopIteration as done:
        return None, done.value


def together(coroutines: Sequence[Coroutine[T]]) -> Coroutine[list[T]]:
    """All at once, so that their sources share batches."""
    states = [advance(coroutine, None) for coroutine in coroutines]
    while waiting := {n: sources for n, (sources, _) in enumerate(states) if sources is not None}:
        outputs = iter((yield [source for sources in waiting.values() for source in sources]))
        for number, sources in waiting.items():
            states[number] = advance(
                coroutines[number], list(itertools.islice(outputs, len(sources)))
            )
    return [result for _, result in states]


def finish(coroutine: Coroutine[T], write: Callable[[list[str]], list[Any]]) -> T:
    sources, result = advance(coroutine, None)
    while sources is not None:
        sources, result = advance(coroutine, write(sources))
    return result
