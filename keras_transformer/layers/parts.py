"""Making a layer's parts, and finding one by the name that settings and stored files give it."""

import importlib
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any, TypeVar

import keras

from keras_transformer.errors import InputError

T = TypeVar("T", bound=Callable)
_PARTS: dict[str, dict[str, Callable]] = defaultdict(dict)
_swaps: ContextVar[Mapping[Callable, Callable]] = ContextVar("swaps", default=MappingProxyType({}))


def part(setting: str, name: str) -> Callable[[T], T]:
    """Make a layer's class one of the choices for a setting, as in `@part("norm", "rms")`."""

    def register(make: T) -> T:
        _PARTS[setting][name] = make
        return make

    return register


def find_part(setting: str, name: str | None, default: Callable) -> Callable:
    """The class that has this name, or `default`, the paper's, if none is named."""
    if name is None:
        return default
    importlib.import_module("keras_transformer.layers.variants")  # Its parts register as they load.
    if name not in _PARTS[setting]:
        choices = ", ".join(f'"{each}"' for each in _PARTS[setting])
        raise InputError(f"There is no {setting}={name!r}. Choose one of: {choices}.")
    return _PARTS[setting][name]


def find_layer_class(layer_class: type | str) -> type:
    """A saved model holds a class as the name under which Keras knows it."""
    if not isinstance(layer_class, str):
        return layer_class
    if found := keras.saving.get_registered_object(layer_class):
        return found
    raise InputError(f"Keras knows no layer {layer_class}. Import it before loading.")


def chosen(**settings: Any) -> dict[str, Any]:
    """Those that are not None. A user's own part need not know of settings that nobody uses."""
    return {name: value for name, value in settings.items() if value is not None}


@contextmanager
def swapped(parts: Mapping[Callable, Callable]) -> Iterator[None]:
    """Whatever is made inside this gets `parts[kind]`, at any depth, where it asks for `kind`."""
    token = _swaps.set({**_swaps.get(), **parts})
    try:
        yield
    finally:
        _swaps.reset(token)


class Composite(keras.layers.Layer):
    """A layer that is made of others. It passes Keras's padding mask on."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """Let an override say `call(self, x, **kwargs)` for the arguments that it only passes on.

        Keras refuses a mask and a flag together in `**kwargs`, so it is shown their names.
        """
        super().__init_subclass__(**kwargs)
        if not inspect.isfunction(call := vars(cls).get("call")):
            return
        *own, last = inspect.signature(call).parameters.values()
        inherited = inspect.signature(super(cls, cls).call).parameters
        named = {each.name for each in own if each.kind != each.VAR_POSITIONAL}
        if last.kind == last.VAR_KEYWORD and named <= inherited.keys():
            known = [each for each in inherited.values() if each.kind != each.VAR_KEYWORD]
            call.__signature__ = inspect.Signature([*known, last])  # type: ignore[attr-defined]

    def make(self, name: str, kind: Callable, /, *args: Any, **settings: Any) -> Any:
        """A sublayer that computes in this one's precision. Its name is in its weights' names."""
        kind = _swaps.get().get(kind, kind)
        return kind(*args, **settings, dtype=self.dtype_policy.name, name=name)
