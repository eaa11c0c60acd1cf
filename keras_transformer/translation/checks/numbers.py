"""Numbers are compared by value: 1,250 is 1.250 in German, and 2 million is 200万.

How each language writes them comes from Unicode's CLDR and, for Chinese numerals, from cn2an.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from keras_transformer.formats.plurals import locale_of
from keras_transformer.languages import Languages, is_chinese
from keras_transformer.translation.words import pattern_of, words_of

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


Reading = tuple[Decimal, ...]  # The values that a number may stand for together, as in 12.03.2020.

_SPACES = " \u00a0\u2009\u202f'’"
_DIGITS = re.compile(
    rf"\d{{1,3}}(?:[{_SPACES}]\d{{3}}){{1,8}}(?!\d)(?:[.,]\d{{1,20}})?|\d{{1,30}}(?:[.,]\d{{1,20}}){{0,8}}"
)
_GROUPED = re.compile(r"([1-9]\d{0,2}(\D)\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_CHINESE_UNITS = {"十": 10, "百": 100, "千": 1000, **dict.fromkeys("万萬", 10**4)}
_CHINESE_UNITS |= dict.fromkeys("亿億", 10**8)
_CHINESE_SCALE = re.compile(r" ?[多余]?([十百千]?[万萬亿億]{1,2}|[百千])")
# Not 十分, 千万 or 百姓, which are words, nor 三四十 or 几十万, which are vague.
_CHINESE_AMOUNT = re.compile(
    r"(?<![\d一二两三四五六七八九十百千万亿几数上点])"
    r"(?:[一二两三四五六七八九][十百千万亿]|十[一二三四五六七八九万亿])[零一二两三四五六七八九十百千万亿]{0,24}+"
    r"(?![克米瓦卡几点]|年代|分之)"
)
_VERSION = re.compile(r"\d{1,2}(?:\.\d{1,2}){2,}")
_NEGATIVE = re.compile(r"(?:^|[^\d\s] |[(（\u4e00-\u9fff])[-−]$")
_MINUS = re.compile(r"(?i)[-−–] ?\d|minus|moins|menos|negativ|below|unter|零下|负")
_AFTERNOON = re.compile(r"(?::\d\d)? ?p\.?m\b", re.IGNORECASE)
_DECADE = re.compile(r"['’]?s\b|er| ?年代")


@dataclass(frozen=True)
class Number:
    start: int
    end: int
    readings: list[Reading]  # The plainest first.
    scale: int = 1
    is_spelled: bool = False


class Loss(NamedTuple):
    """A part of a source that its translation lacks, and how the target language writes it."""

    start: int
    end: int
    written: str
    message: str
    is_number: bool = False


def numbers_in(text: str, lang: str | None) -> list[Number]:
    """Those in digits, and in a language that we know the amounts in words or in characters."""
    return _numbers(text, lang, True) + _amounts(text, lang)


def lost_amounts(source: str, translation: str, languages: Languages) -> list[Number]:
    """The amounts that the source spells out, and the translation has in no form."""
    if not (all(map(words_of, languages)) and (wanted := _amounts(source, languages[0]))):
        return []
    numbers = numbers_in(translation, languages[1])
    offered = {value for number in numbers for reading in number.readings for value in reading}
    offered |= {*spelled_values(translation, languages[1])}
    return [number for number in wanted if number.readings[0][0] not in offered]


def lost_frequencies(source: str, translation: str, languages: Languages) -> Iterator[Loss]:
    """A small number in words is no idiom where it says how often, as in "twice a day"."""
    ours, theirs = languages
    for found in pattern_of(ours, "frequency").finditer(source) if words_of(theirs) else ():
        count = max(spelled_values(found["count"], ours))
        # The 2 of "2 mg twice a day" does not count for both.
        if _values(translation, theirs).count(count) <= _in_digits(source, ours).count(count):
            message = f'The translation may not say how often: "{found[0]}".'
            yield Loss(
                *found.span("count"), words_of(theirs)["count_format"].format(count), message
            )


def _in_digits(text: str, lang: str | None) -> list[Decimal]:
    return [value for number in _numbers(text, lang, True) for value in number.readings[0]]


def _values(text: str, lang: str | None) -> list[Decimal]:
    return [*_in_digits(text, lang), *spelled_values(text, lang)]


def _amounts(text: str, lang: str | None) -> list[Number]:
    """Only those of over a dozen. Smaller ones are often idioms, articles or pronouns."""
    found: list[tuple[int, int, Decimal]] = []
    if is_chinese(lang):
        for each in _CHINESE_AMOUNT.finditer(text):
            found += [(*each.span(), value) for value in _chinese(each[0])]
    elif pattern_of(lang, "amount").search(text):
        found += _spelled_amounts(text, lang)
    return [Number(a, b, [(value,)], is_spelled=True) for a, b, value in found if value > 12]


def _spelled_amounts(text: str, lang: str | None) -> Iterator[tuple[int, int, Decimal]]:
    """As in "two thousand three hundred and five"."""
    run, part, values = _amount_patterns(lang)
    for found in run.finditer(text):
        total = current = 0
        for value in (values[word.lower()] for word in part.findall(found[0])):
            if value < 100 and current % 100 and (current % 10 or value >= 20):
                break  # "Nineteen eighty", or "one and two".
            if value == 100:
                current = max(current, 1) * 100
            elif value >= 1000:
                larger = total * (total > value)  # The millions, when the thousands come.
                total, current = larger + max(total - larger + current, 1) * value, 0
            else:
                current += value
        else:
            is_bare = values[part.findall(found[0])[0].lower()] >= 100  # As in "a few hundred".
            if not is_bare or re.search(
                r"(?i)(?<!half |r of )\ba $", text[max(found.start() - 9, 0) : found.start()]
            ):
                yield *found.span(), Decimal(total + current)


@lru_cache(16)
def _amount_patterns(lang: str | None) -> tuple[re.Pattern[str], re.Pattern[str], dict[str, int]]:
    """A run of number words, one such word, and their values."""
    from unicode_rbnf import RbnfEngine

    engine = RbnfEngine.for_language(locale_of(lang or "en").language)

    def spelled(number: int) -> str:
        return engine.format_number(number).text.lower().replace("\xad", "")

    values = {spelled(n): n for n in range(1, 100)}
    values |= {name: scale for name, (scale, is_long) in _scales(lang).items() if is_long}
    values[spelled(200).removeprefix(spelled(2)).strip(" -s")] = 100
    word = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    between = f"(?:[ -]| {words_of(lang)['and']} )?"
    run = rf"(?<![\w-])(?<!\d )(?:{word})(?:{between}(?:{word})){{0,20}}\b(?!-[a-z]+th)"
    return re.compile(run, re.IGNORECASE), re.compile(word, re.IGNORECASE), values


def lost_numbers(source: str, translation: str, languages: Languages) -> list[Number]:
    """The numbers that the source has in digits, and the translation has in no form."""
    if not (wanted := _numbers(source, languages[0], all(languages))):
        return []
    offered: Counter[Decimal] = Counter()
    for number in _numbers(translation, languages[1], all(languages)):
        for value in {value for reading in number.readings for value in reading}:
            offered[value] += max(reading.count(value) for reading in number.readings)
    if lost := [number for number in wanted if not _take(number, offered)]:
        # Beside digits that the source lacks, "a" or "ein" is more likely an article than a 1.
        has_others = any(count > 0 for count in offered.values())
        words = [*spelled_values(translation, languages[1])]
        amounts = (x.readings[0][0] for x in _amounts(translation, languages[1]))
        words += [value for value in amounts if value not in words]
        offered.update(value for value in words if value != 1 or not has_others)
    starts = {number.start for number in lost if not _take(number, offered)}
    unsigned = not _MINUS.search(translation)
    return [x for x in wanted if x.start in starts or (unsigned and source[x.start] in "-−")]


def as_written(number: Number, source: str, languages: Languages) -> str:
    """The number as the target language writes it. What may be a time or a version stays."""
    spelling, (reading, *others) = source[number.start : number.end], number.readings
    if number.is_spelled:
        return written_in(reading[0], languages[1])
    if not all(languages) or len(reading) != 1 or len(spelling) > 24:
        return spelling
    if number.scale > 1:
        sign = "-" * (spelling[0] in "-−")
        return sign + written_in(reading[0], languages[1]) if reading[0] < 10**18 else spelling
    return spelling if others or _VERSION.fullmatch(spelling) else respelled(spelling, languages)


def _take(number: Number, offered: Counter[Decimal]) -> bool:
    for reading in number.readings:
        if all(offered[value] >= reading.count(value) for value in reading):
            offered.subtract(reading)
            return True
    return False


def _numbers(text: str, lang: str | None, knows_scales: bool) -> list[Number]:
    numbers: list[Number] = []
    for found in _DIGITS.finditer(text):
        start, end = found.span()
        bare = _readings(found[0], lang)
        bare += _in_context(bare[-1], text[max(start - 5, 0) : start], text[end : end + 9])
        scale, size, is_sure = _scale(text[end : end + 20], lang)
        number = Number(start, end, bare)
        if scale > 1:
            scaled = _times(bare, scale)
            if is_sure:
                number = Number(start, end + size, scaled + bare * (not knows_scales), scale)
            else:  # "5 m" may be metres.
                number = Number(start, end, bare + scaled)
        last = numbers[-1] if numbers else None
        if last and last.scale > 1 and last.end == start:  # 1亿2000万
            total = sum(last.readings[0]) + sum(number.readings[-1 if scale < 10**4 else 0])
            numbers[-1] = Number(last.start, number.end, [(Decimal(total),)], last.scale)
            continue
        if _NEGATIVE.search(text[max(start - 3, 0) : start]):
            number = replace(number, start=start - 1)
        if last and last.scale == 1 < scale and start - last.end <= 5:  # "2 to 3 million"
            numbers[-1] = replace(last, readings=last.readings + _times(last.readings, scale))
        numbers.append(number)
    return numbers


def _readings(digits: str, lang: str | None) -> list[Reading]:
    parts, marks = re.split(r"\D", digits), re.findall(r"\D", digits)
    apart = tuple(map(Decimal, parts))
    as_fraction: list[Reading] = [(Decimal(".".join(parts)),)] if len(parts) == 2 else []
    if grouped := _GROUPED.fullmatch(digits):
        whole = re.sub(r"\D", "", grouped[1]) + (f".{grouped[3]}" if grouped[3] else "")
        readings: list[Reading] = [(Decimal(whole),)]
        if len(marks) > 1 or marks[0] in _SPACES:
            return [*readings, apart]
        if lang is None:
            return readings + as_fraction
        return as_fraction if marks[0] == decimal_mark(lang) else readings
    if _VERSION.fullmatch(digits):  # Its parts keep their order.
        return [(Decimal("1" + "".join(part.zfill(3) for part in parts)),)]
    # 10.30 may be a time, and 2013,2014 a list.
    is_plain = as_fraction and len(parts[1]) != 2 and marks[0] == decimal_mark(lang)
    return as_fraction if is_plain else [*as_fraction, apart]


def _in_context(reading: Reading, before: str, after: str) -> list[Reading]:
    """What else times and years may be: 5 pm is 17:00, and the 1990s are 90年代."""
    value, *rest = reading
    if (value == 0 and before.endswith(":")) or re.match(r" ?世纪 ?\d+ ?年代", after):
        return [()]
    if value == 12 and re.match(r"(?i)(?::\d\d)? ?a\.?m\b", after):
        return [(Decimal(0), *rest)]
    if _AFTERNOON.match(after) or before.rstrip().endswith(("下午", "晚上", "傍晚")):
        return [(value + 12, *rest), *([(value + 12,)] if rest == [0] else [])]
    if 1000 < value < 2100 and _DECADE.match(after):
        return [(value % 100,)]
    if value < 100 and (year := re.fullmatch(r"(\d\d)\d\d[-–/]", before)):  # 2013-14
        return [(100 * int(year[1]) + value,)]
    return []


def _scale(after: str, lang: str | None) -> tuple[int, int, bool]:
    if found := _CHINESE_SCALE.match(after):
        scale = math.prod(_CHINESE_UNITS[unit] for unit in found[1])
        return scale, found.end(), scale >= 10**4  # 千 also starts the word for a kilogram.
    return scale_after(after, lang)


def _times(readings: list[Reading], scale: int) -> list[Reading]:
    return [(reading[0] * scale,) for reading in readings if len(reading) == 1] or readings
