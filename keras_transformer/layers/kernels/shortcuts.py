"""How a search saves work inside the model's own `call`, without a second path through it.

The model marks what need not be computed again for each token: `cached(self.encoder)(...)`. In
training that is plainly `self.encoder(...)`. A search runs the same `call` inside `shortcuts`, and
there a marked part is replaced by one that reads its cache (see decoding/cache.py).

Nothing is passed from layer to layer, so a subclass cannot forget to pass it on.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

Shortcuts = Mapping[Callable, Callable]  # From a part to what stands in for it.
_active: ContextVar[Shortcuts] = ContextVar("shortcuts", default=MappingProxyType({}))


def cached(part: Callable) -> Callable:
    """`part` itself or, in a search, something quicker that gives the same."""
    return _active.get().get(part, part)


@contextmanager
def shortcuts(more: Shortcuts, inherit: bool = True) -> Iterator[None]:
    token = _active.set({**(_active.get() if inherit else {}), **more})
    try:
        yield
    finally:
        _active.reset(token)
