"""What a translation has left out: much of its source, a Latin word, or the translating."""

import re
from collections.abc import Iterator

from keras_transformer.languages import HAN, Languages, is_chinese
from keras_transformer.translation.checks.numbers import Loss
from keras_transformer.translation.words import words_of

TOO_SHORT = "The translation is far shorter than its source, and may have left something out."
UNTRANSLATED = "The model gave the source back untranslated."
_LEAST_SHARE = 0.5
_LEAST_SOURCE = 40  # Letters. A short phrase may rightly shrink to a word.
_HAN_AS_LETTERS = 2.8
_WORD = re.compile(r"[^\W\d_]+")
_UNCAPITALIZED = re.compile(r"(?<![A-Za-z\d])[a-z]{3,}(?![A-Za-z])")
_LATIN_WORD = re.compile(r"(?<![A-Za-z\d])[A-Za-z][A-Za-z\d]+(?: [A-Za-z][A-Za-z\d]+)*")


def is_too_short(source: str, translation: str, languages: Languages) -> bool:
    if not all(map(words_of, languages)) or (size := _size(source, languages[0])) < _LEAST_SOURCE:
        return False
    return _size(translation, languages[1]) < _LEAST_SHARE * size


def is_untranslated(source: str, translation: str, languages: Languages) -> bool:
    """A name or a term may rightly stay, so the source must have a word of grammar."""
    ours, theirs = (words_of(lang) for lang in languages)
    if not theirs or (words := _WORD.findall(source)) != _WORD.findall(translation):
        return False
    grammar = set(ours.get("common", "").split()) - set(theirs.get("common", "").split())
    plain = {word for word in words if word.islower()}
    return bool(plain & grammar) and len(plain) > 1


def lost_latin_words(source: str, translation: str, languages: Languages) -> Iterator[Loss]:
    """In Chinese they are names and terms, which are not translated.

    One in brackets usually repeats the words before it.
    """
    if is_chinese(languages[0]) and HAN.search(source):
        for found in _LATIN_WORD.finditer(source):
            is_unit = re.search(r"\d ?$", source[max(found.start() - 2, 0) : found.start()])
            is_currency = source.startswith(("$", "¥"), found.end())
            is_gloss = re.search(
                r"[(（][^()（）]*$", source[max(found.start() - 60, 0) : found.start()]
            )
            if not (
                is_unit
                or is_currency
                or is_gloss
                or all(re.search(f"(?i)(?<![a-z]){x}", translation) for x in found[0].split())
            ):
                yield Loss(*found.span(), found[0], f'The translation lacks "{found[0][:80]}".')


def garbled_word(source: str, translation: str, languages: Languages) -> str | None:
    """A model may copy half of a rare word into its Chinese, as in 禁用aptics."""
    if is_chinese(languages[1]) and not is_chinese(languages[0]):
        for word in _UNCAPITALIZED.findall(translation):
            if word in source.lower() and not re.search(
                rf"(?i)(?<![a-z]){word}(?:e?s)?(?![a-z])", source
            ):
                return f'The translation has "{word}", which is only part of a word.'
    return None


def _size(text: str, lang: str | None) -> float:
    """In letters of English."""
    letters = sum(map(str.isalnum, text)) + (_HAN_AS_LETTERS - 1) * len(HAN.findall(text))
    return letters / words_of(lang).get("wordiness", 1)
