"""Giving a model text like that which it learned from, and mending the marks that it writes."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from unicodedata import normalize

from keras_transformer.formats.plurals import locale_of
from keras_transformer.languages import HAN, is_chinese
from keras_transformer.translation.settings import Settings
from keras_transformer.translation.spans import WORD, Found, Span
from keras_transformer.translation.words import words_of

CountTokens = Callable[[Sequence[str]], list[int]]

_WORD = re.compile(r"(?<![\w'’])[^\W\d_]+(?:['’][^\W\d_]+)?(?!\w)")
_BETWEEN_HAN = re.compile(rf"(?<={HAN.pattern})[ \u3000]+(?={HAN.pattern})")
_ABBREVIATION = re.compile(r"(?<![\w.])([^\W\d_]{1,6})\.(?= (\d)| [A-Z])")
_CLAUSE = 4  # Characters, on average. Shorter parts are words or names, as in 打开 文件.
_RARE = 3  # Tokens. A word that takes so many, however it is written, is no ordinary one.
_ODD_TOKEN = re.compile(r"[^\s\ufff9-\ufffc\u2029\u2e80-\U0003ffff,;:!?()\"“”.]+")


def prepared(sentence: str, count_tokens: CountTokens, lang: str | None) -> str:
    """In ordinary case, with its abbreviations written out and the usual marks."""
    if is_chinese(lang):
        return _with_commas(sentence).translate(str.maketrans("「」『』", "“”‘’"))
    return _written_out(_in_ordinary_case(sentence, count_tokens, lang), lang)


def _written_out(text: str, lang: str | None) -> str:
    """A model takes an abbreviation's full stop for the sentence's."""

    def whole(found: re.Match[str]) -> str:
        known = words_of(lang).get("written_out" if found[2] else "titles", {})
        word = known.get(found[1]) or known.get(found[1].lower())
        return found[0] if not word else word.capitalize() if found[1][0].isupper() else word

    return _ABBREVIATION.sub(whole, text)


def _in_ordinary_case(text: str, count_tokens: CountTokens, lang: str | None) -> str:
    """A sentence in capitals or in Title Case, as it would usually be written.

    The model's own vocabulary tells names and acronyms: it spells "London" and "NASA" in fewer
    tokens than "london" and "nasa".
    """
    words = _WORD.findall(text)
    long = [word for word in words if len(word) > 3]
    is_capitals = text.isupper() and (long or len(words) > 1) and not HAN.search(text)
    is_title = len(words) > 1 and long and all(word[0].isupper() for word in (words[0], *long))
    is_title = is_title and 2 * sum(word[0].isupper() for word in words[1:]) >= len(words) - 1
    if not (is_capitals or is_title) or HAN.search(text):
        return text
    open_words = {x for x in words if is_capitals or (x[0].isupper() and x[1:] == x[1:].lower())}
    forms = {x: list(dict.fromkeys([x.lower(), x.capitalize(), x])) for x in open_words}
    spellings = [form for each in forms.values() for form in each]
    costs = dict(zip(spellings, count_tokens(spellings), strict=True)) if spellings else {}

    def usual(found: re.Match[str]) -> str:
        word = found[0]
        if word not in forms or re.match(r"[B-Z](['’]|$)", word):  # "I'm", or "Plan B".
            return word if word not in forms else word.capitalize()
        if word == "A" and not re.match(r" \w", text[found.end() : found.end() + 2]):
            return word
        best = min(forms[word], key=costs.__getitem__)
        if word.capitalize() in _proper_names(lang):
            return word.capitalize()
        if costs[best] >= _RARE and costs[best] == costs[word.capitalize()]:
            best = word.capitalize()
        if word.isupper() and len(word) <= 4 and costs[word] == costs[best] > 1:
            best = word
        is_first = (
            not any(map(str.isalnum, text[: found.start()])) and WORD not in text[: found.start()]
        )
        return best[0].upper() + best[1:] if is_first else best

    return _WORD.sub(usual, text)


@lru_cache(16)
def _proper_names(lang: str | None) -> set[str]:
    """Countries and days. Months are left to the vocabulary, for "may" and "march" are verbs."""
    locale = locale_of(lang or "en")
    places = (name for code, name in locale.territories.items() if code.isalpha())
    return {*places, *locale.days["format"]["wide"].values()}


def with_copies_as_they_were(translation: str, source: str) -> str:
    """A word that stays in Latin letters in Chinese is a name. It gets back the source's case."""
    if not HAN.search(translation):
        return translation
    spelled = {word.lower(): word for word in _WORD.findall(source)}
    return re.sub(
        r"[A-Za-z]{2,}", lambda found: spelled.get(found[0].lower(), found[0]), translation
    )


def _with_commas(text: str) -> str:
    """Chats and subtitles part Chinese clauses with spaces."""
    parts = _BETWEEN_HAN.split(text)
    return "，".join(parts) if len(text) >= (_CLAUSE + 1) * len(parts) - 1 else text


def unspellable(text: str, settings: Settings) -> Iterator[Found]:
    """Words that a pretrained model's vocabulary would change or drop, as ½, ₹5 and Muñoz."""
    if not settings.letters or text.isascii():
        return
    known = _letters(settings.letters)

    def is_lost(character: str) -> bool:
        if character.isalpha():
            return not known.issuperset(normalize("NFKC", character))
        return bool(re.match(r"[²³¹¼-¾⁰-₟⅐-⅞¢-¥₠-₫₭-⃀©®™§¶†‡‰]", character)) and character != "£"

    found = [each for each in _ODD_TOKEN.finditer(text) if any(map(is_lost, each[0]))]
    letters = sum(map(str.isalpha, text))
    # Text that is mostly such words is in another language, and gets a warning for that.
    if 2 * sum(x.isalpha() and is_lost(x) for x in text) <= letters:
        yield from ((each.start(), each.end(), Span(WORD, ())) for each in found)


@lru_cache(8)
def _letters(letters: str) -> frozenset[str]:
    return frozenset(letters)


def with_quotation_marks(text: str, lang: str | None) -> str:
    """The corner brackets of Chinese and Japanese become the marks of a language that has none."""
    if is_chinese(lang) or not (marks := words_of(lang).get("quotation_marks")):
        return text
    return text.translate(str.maketrans("「」『』", marks))
