"""How each language writes numbers, from Unicode's CLDR and, for Chinese numerals, from cn2an."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from keras_transformer.formats.plurals import locale_of

_CHINESE = re.compile(
    r"[零〇一二两三四五六七八九十百千万亿]{1,30}(?:点[零一二三四五六七八九]{1,9}[万亿]?)?"
)
_OTHER_WORDS = {"半": (0.5, 30), "俩": (2,), "双": (2,), "首": (1,), "a": (1,), "an": (1,)}
_OTHER_WORDS |= {"once": (1,), "twice": (2,), "both": (2,), "half": (0.5, 30), "dozen": (12,)}
_ENGLISH_SHORT = {"bn": 10**9, "mn": 10**6, "tn": 10**12}  # In the press, and not in CLDR.


@lru_cache(64)
def decimal_mark(lang: str | None) -> str:
    return locale_of(lang or "en").number_symbols["latn"]["decimal"]


def respelled(digits: str, languages: tuple[str | None, str | None]) -> str:
    """With the target's marks for decimals and thousands in place of the source's."""
    old, new = (locale_of(lang or "en").number_symbols["latn"] for lang in languages)
    return digits.translate({ord(old[kind]): new[kind] for kind in ("decimal", "group")})


def written_in(value: Decimal, lang: str | None) -> str:
    from babel.numbers import format_decimal

    return format_decimal(value, locale=locale_of(lang or "en"), decimal_quantization=False)


def scale_after(text: str, lang: str | None) -> tuple[int, int, bool]:
    """If a word such as "million" opens the text: its value, its end, and whether it is sure."""
    found = re.match(r"[\s-]?([^\W\d]+)", text)
    word = found[1].lower() if found else ""
    for name, (scale, is_long) in _scales(lang).items() if found else ():
        if found and (word == name or (is_long and len(name) > 5 and word.startswith(name))):
            return scale, found.end(), is_long
    return 1, 0, False


def spelled_values(text: str, lang: str | None) -> Iterator[Decimal]:
    """Every value that the text may have in words. In doubt it has, or warnings would abound."""
    for word in re.findall(r"[半俩双首]|[a-z]+", text.lower()):
        yield from map(Decimal, _OTHER_WORDS.get(word, ()))
    for numeral in _CHINESE.findall(text.translate(str.maketrans("兩萬億點", "两万亿点"))):
        yield from {x for part in (numeral, *numeral.split("点")) for x in _chinese(part)}
    values, pattern = _words(lang)
    text = re.sub(r"\bmay\b", "", text).lower()  # The month has a capital.
    for found in pattern.finditer(text):
        value = Decimal(values[found[0]])
        yield from {value, value * scale_after(text[found.end() : found.end() + 20], lang)[0]}


def _chinese(numeral: str) -> Iterator[Decimal]:
    import cn2an

    with suppress(ValueError, LookupError):
        yield Decimal(str(cn2an.cn2an(re.sub("^(?=[百千万亿])", "一", numeral), "smart")))


@lru_cache(64)
def _scales(lang: str | None) -> dict[str, tuple[int, bool]]:
    """From patterns such as "00 million" for 10,000,000. The longest names come first."""
    scales = {name: (scale, False) for name, scale in _ENGLISH_SHORT.items()}
    for length in ("short", "long"):
        for patterns in locale_of(lang or "en").compact_decimal_formats.get(length, {}).values():
            for size, each in patterns.items():
                if found := re.fullmatch(r"(0+)\s?([^\W\d]+)(?:'\.')?", each.pattern):
                    scale = int(size) // 10 ** (len(found[1]) - 1)
                    scales[found[2].lower()] = scale, length == "long"
    return dict(sorted(scales.items(), key=lambda item: -len(item[0])))


@lru_cache(64)
def _words(lang: str | None) -> tuple[dict[str, int], re.Pattern[str]]:
    """Months, and the numbers that people spell out. A word may go on, as "dreijährig" does."""
    from unicode_rbnf import FormatPurpose, RbnfEngine

    locale = locale_of(lang or "en")
    values = {name.lower(): n for n, name in locale.months["format"]["wide"].items()}
    if locale.language == "zh":
        values = {"零": 0}
    elif locale.language in RbnfEngine.get_supported_languages():
        engine = RbnfEngine.for_language(locale.language)
        for purpose in (FormatPurpose.ORDINAL, FormatPurpose.CARDINAL):
            with suppress(ValueError):  # Some languages have no ordinals there.
                for n in (*range(100), *range(100, 1000, 100), *range(1000, 10_001, 1000)):
                    names = engine.format_number(n, purpose).text_by_ruleset.values()
                    values |= {name.lower().replace("\xad", ""): n for name in names if name}
    longest_first = sorted(values, key=len, reverse=True)
    end = r"(?=\b|fold|s\b)" if locale.language == "en" else ""
    return values, re.compile(rf"\b(?:{'|'.join(map(re.escape, longest_first))}){end}")
