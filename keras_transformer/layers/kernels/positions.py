"""Telling attention where its queries and keys are, for encodings that act on its scores."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from keras import ops

from keras_transformer.layers.common import Tensor
from keras_transformer.layers.kernels.shortcuts import cached

Score = Callable[[Tensor, Tensor], Tensor]  # Queries and keys -> (batch, heads, query_len, key_len)
_stack: ContextVar[tuple[Any, Tensor | None]] = ContextVar("positions", default=(None, None))


@contextmanager
def positioned(encoding: Any, positions: Tensor | None) -> Iterator[None]:
    """A stack runs its layers inside this. `positions` are its tokens', by default 0, 1, 2..."""
    token = _stack.set((encoding, positions))
    try:
        yield
    finally:
        _stack.reset(token)


def encoding_for(attention: Any) -> tuple[Any, Tensor | None]:
    """For a stack's self-attention, the stack's position encoding and its tokens' positions."""
    return _stack.get() if attention.name == "self_attention" else (None, None)


def with_positions(attention: Any, x: Tensor, context: Tensor) -> Score:
    """The attention's `score`, as the stack's position encoding changes it. Most do not.

    Only self-attention is changed. A subclass may give it another tensor than `x` to look at.
    """
    (encoding, given), score = _stack.get(), attention.score
    if not hasattr(encoding, "score") or not (context is x or attention.name == "self_attention"):
        return score

    def changed(queries: Tensor, keys: Tensor) -> Tensor:
        positions = ops.arange(ops.shape(queries)[2])[None, :] if given is None else given
        return encoding.score(score, queries, keys, positions, cached(key_positions)(positions))

    return changed


def key_positions(query_positions: Tensor) -> Tensor:
    """In self-attention each token is both. A search has the keys of earlier tokens too."""
    return query_positions
