"""Checking the texts that a caller gives."""

from collections.abc import Iterable
from typing import Any

from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import Pair, check_pairs


def untensored(texts: Any) -> Any:
    """A string tensor, as the tensorflow.org tutorial passes, becomes a string or a list."""
    if not hasattr(texts, "numpy"):
        return texts
    values = texts.numpy()
    if isinstance(values, bytes):
        return values.decode(errors="surrogateescape")
    return list(map(untensored, texts)) if values.ndim else values.item()


def checked(texts: str | Iterable[str]) -> list[str]:
    texts = untensored(texts)
    is_many = isinstance(texts, Iterable) and not isinstance(texts, str | bytes)
    texts = list(map(untensored, texts if is_many else [texts]))
    for number, text in enumerate(texts, start=1):
        if not isinstance(text, str):
            raise InputError(f"Text {number} is {type(text).__name__}. Give strings.")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"Text {number} is not valid Unicode. Check its encoding.") from None
    return texts


def checked_pairs(pairs: Iterable[Pair]) -> list[Pair]:
    pairs = list(pairs)
    check_pairs(pairs)
    sources, targets = (checked(pair[side] for pair in pairs) for side in (0, 1))
    return list(zip(sources, targets, strict=True))
