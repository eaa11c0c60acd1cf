"""Punctuation that a published tokenizer cannot write as it should be. It runs in the graph."""

import tensorflow as tf

from keras_transformer.backend.common import Tensor

_WIDE = dict(zip(",!?:;", "，！？：；", strict=True))
_CHINESE = r"\p{Han}“”‘’《》「」『』（）。、，！？：；…"


def close_up(texts: Tensor) -> Tensor:
    """Take out the space that T5 learned to write before a stop, a comma or an "'s"."""
    texts = tf.strings.regex_replace(texts, r" ([.?!,]|n't|'(?:m|s|ve|re))", r"\1")
    return tf.strings.regex_replace(texts, " ' ", "'")


def widen(texts: Tensor) -> Tensor:
    """Give Chinese its full-width marks. Those inside 1,250, 10:30 or f(x) stay as they are."""
    wide = tf.strings.regex_replace(texts, r" ?\(([^()]*\p{Han}[^()]*)\) ?", r"（\1）")
    wide = tf.strings.regex_replace(wide, rf"([{_CHINESE}]) ?\(([^()]*)\) ?", r"\1（\2）")
    for narrow, mark in _WIDE.items():
        wide = tf.strings.regex_replace(wide, rf" ?[{narrow}] ?([{_CHINESE}]|$)", rf"{mark}\1")
    for narrow, mark in _WIDE.items():
        wide = tf.strings.regex_replace(wide, rf"([{_CHINESE}]) ?[{narrow}] ?", rf"\1{mark}")
    # A model with several targets writes other languages too, and Japanese has marks of its own.
    has_han, has_kana = (
        tf.strings.regex_full_match(texts, f"(?s).*[{letters}].*")
        for letters in (r"\p{Han}", r"\p{Hiragana}\p{Katakana}\p{Hangul}")
    )
    return tf.where(has_han & ~has_kana, wide, texts)
