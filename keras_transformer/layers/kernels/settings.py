"""A dataclass of settings as the keyword arguments of a constructor, and checks of their values."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from typing import Any, ClassVar, Self, TypeVar

from keras_transformer.errors import InputError

T = TypeVar("T", bound=Callable)


class Keywords:
    """A base for such a dataclass. The constructor gets its fields among Keras's, in `**kwargs`."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @classmethod
    def take(cls, kwargs: dict[str, Any]) -> Self:
        """Leaves only Keras's own arguments, such as `name`, in `kwargs`."""
        return cls(
            **{each.name: kwargs.pop(each.name) for each in fields(cls) if each.name in kwargs}
        )

    @classmethod
    def documents(cls, init: T) -> T:
        """Show the fields among the arguments of `init`, in `help` and in a notebook."""
        *own, rest = inspect.signature(init).parameters.values()
        signature = inspect.Signature([*own, *inspect.signature(cls).parameters.values(), rest])
        init.__signature__ = signature  # type: ignore[attr-defined]
        return init

    def arguments(self, kind: type["Keywords"] | None = None) -> dict[str, Any]:
        """The fields as keyword arguments again: all, or those of the base class `kind`.

        An optional one that is not used is left out, so a subclass need not know of it.
        """
        values = ((each, getattr(self, each.name)) for each in fields(kind or self))
        return {each.name: value for each, value in values if (value, each.default) != (None, None)}


def head_width(d_model: int, num_heads: int, head_dim: int | None) -> int:
    """`head_dim` or, as in the paper, d_model / num_heads."""
    if head_dim is not None:
        if min(head_dim, num_heads) < 1:
            raise InputError(f"Attention needs heads of some width, not {num_heads} x {head_dim}.")
        return head_dim
    if num_heads < 1 or d_model % num_heads:
        fitting = ", ".join(str(n) for n in range(1, 33) if d_model % n == 0)
        raise InputError(
            f"d_model ({d_model}) must be divisible by the number of heads ({num_heads}). "
            f"Change d_model, or use one of these numbers of heads: {fitting}."
        )
    return d_model // num_heads
