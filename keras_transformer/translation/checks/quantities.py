"""A number keeps its unit or its currency, and a time its half of the day. Names are CLDR's."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from keras_transformer.formats.plurals import locale_of
from keras_transformer.languages import Languages, is_chinese
from keras_transformer.translation.checks.numbers import (
    Loss,
    Number,
    as_written,
    numbers_in,
    spelled_values,
)
from keras_transformer.translation.words import pattern_of, words_of

_UNITS = {
    "mass": "microgram milligram gram kilogram tonne ton ounce pound",
    "length": "nanometer millimeter centimeter meter kilometer inch foot yard mile nautical-mile",
    "area": "square-meter square-kilometer square-foot square-mile hectare acre",
    "volume": "milliliter liter gallon cubic-meter",
    "speed": "kilometer-per-hour mile-per-hour",
    "temperature": "celsius fahrenheit",
    "electric": "milliampere ampere volt",
    "power": "milliwatt watt kilowatt megawatt",
    "frequency": "hertz kilohertz megahertz gigahertz",
    "digital": "kilobyte megabyte gigabyte terabyte",
}
# A speed may be worded apart from its length, as in 每小时 60 英里.
_LENGTH_OF = {"speed-kilometer-per-hour": "length-kilometer", "speed-mile-per-hour": "length-mile"}
_CURRENCIES = (
    "USD",
    "EUR",
    "GBP",
    "CNY",
    "JPY",
    "HKD",
    "TWD",
    "INR",
    "KRW",
    "RUB",
    "CHF",
    "AUD",
    "CAD",
)
_LATIN = "A-Za-zÀ-ÿ"


class Quantity(NamedTuple):
    """A number with its unit or its currency."""

    start: int
    end: int
    number: Number
    name: str
    units: set[str]  # What the name may mean.


def quantities_in(text: str, lang: str | None) -> Iterator[Quantity]:
    for number in numbers_in(text, lang):
        if found := _unit_of(number, text, lang):
            yield Quantity(*found[:2], number, found[2], _meanings(found[2], lang))


def lost_units(source: str, translation: str, languages: Languages) -> Iterator[Loss]:
    ours, theirs = languages
    if not all(map(words_of, languages)):
        return
    for start, end, number, name, meant in quantities_in(source, ours):
        offered = {
            x for each in _pattern(theirs).findall(translation) for x in _meanings(each, theirs)
        }
        if not {_LENGTH_OF.get(x, x) for x in meant} & {_LENGTH_OF.get(x, x) for x in offered}:
            message = f'The translation may have another unit for "{source[start:end]}".'
            amount = as_written(number, source, languages)
            is_symbol = len(meant) > 1 or (
                name.isascii() and len(name) <= 2 and not is_chinese(theirs)
            )
            if is_symbol:  # Any name for it would be a guess, or longer than it need be.
                written = source[start : number.start] + amount + source[number.end : end]
            else:
                written = spellings(amount, min(meant), theirs)[0]
            yield Loss(start, end, written, message)


def lost_times(source: str, translation: str, languages: Languages) -> Iterator[Loss]:
    ours, theirs = languages
    if "time_format" not in words_of(theirs):
        return
    times = list(pattern_of(ours, "clock").finditer(source))
    is_am, is_pm = (
        bool(pattern_of(theirs, x).search(translation)) for x in ("morning", "afternoon")
    )
    for found in times:
        is_late = not pattern_of(ours, "morning").search(found[0])
        hour = _value(found["hour"], ours) % 12 + 12 * is_late
        if is_late:
            is_right = is_pm or bool(re.search(rf"(?<!\d){hour}(?!\d)", translation))
        else:
            is_late_too = is_pm and not pattern_of(ours, "afternoon").search(source)
            is_late_too |= bool(re.search(rf"(?<![\d:.]){hour + 12}[:. ]", translation))
            is_right = is_am or not (is_late_too or "clock" in words_of(theirs))
        is_right = is_right and not pattern_of(theirs, "malformed_time").search(translation)
        if not is_right and hour % 12:  # Languages disagree on what 12 at night is.
            from babel.dates import format_time

            time = datetime.time(hour, _value(found["minute"] or "0", ours))
            written = format_time(
                time, words_of(theirs)["time_format"], locale=locale_of(str(theirs))
            )
            message = f'The translation may have another time of day for "{found[0]}".'
            yield Loss(*found.span(), written, message)


def _value(number: str, lang: str | None) -> int:
    return int(number if number.isdigit() else max(spelled_values(number, lang)))


def _unit_of(number: Number, text: str, lang: str | None) -> tuple[int, int, str] | None:
    """Where the number is with its unit, and that unit's name."""
    after = number.end + len(re.match(r"[多余]?[\s-]?", text[number.end : number.end + 2])[0])  # type: ignore[index]
    before = re.search(
        r"(?<![A-Z])([A-Z]{0,2}[$¥￥£€₹₩])\s?$", text[max(number.start - 5, 0) : number.start]
    )
    if before and before[1] in _names(lang):
        return number.start - len(before[0]), number.end, before[1]
    if found := _pattern(lang).match(text, after):
        return number.start, found.end(), found[0]
    return None


def _meanings(name: str, lang: str | None) -> set[str]:
    names = _names(lang)
    return names.get(name) or names.get(name.lower()) or names.get(name.lower()[:-1], set())


def similar_units(unit: str) -> list[str]:
    """Those of its kind. The currency of the unit itself is a quarter of the currencies."""
    if unit in _CURRENCIES:
        return [*_CURRENCIES, *[unit] * (len(_CURRENCIES) // 3)]
    kind = unit.partition("-")[0]
    return [f"{kind}-{name}" for name in _UNITS[kind].split()]


def spellings(amount: str, unit: str, lang: str | None) -> list[str]:
    """The ways to write a quantity, the usual one first."""
    own, locale, english = words_of(lang), locale_of(str(lang)), locale_of("en")
    gap, count = " " * (not is_chinese(lang)), "one" if amount == "1" else "other"
    if unit in _CURRENCIES:
        plurals = locale._data["currency_names_plural"].get(unit, {})
        official = plurals.get(count, locale.currencies[unit]), english.currency_symbols.get(unit)
        names = [*own["currencies"].get(unit, ()), *filter(None, official)]
        return [amount + gap + x if x[-1].isalpha() else x + amount for x in names]
    more = [amount + gap + name for name in own["units"].get(unit, ())]
    if not (forms := locale._data["unit_patterns"].get(unit)):
        return more or [amount + gap + unit.rpartition("-")[2]]
    long = forms.get("long") or forms["short"]
    word = long.get(count, long["other"]).format(amount)
    symbol = english._data["unit_patterns"][unit]["short"]["other"].format(amount)
    usual = [symbol] * unit.startswith("digital") + [word]
    return [*usual, symbol, symbol.replace(" ", "") if amount.isdigit() else symbol, *more]


@lru_cache(16)
def _names(lang: str | None) -> dict[str, set[str]]:
    """What each name may mean. A symbol keeps its case, and a word is in lower case."""
    names: dict[str, set[str]] = defaultdict(set)

    def add(name: str, meaning: str) -> None:
        name = " ".join(name.replace("{0}", "").split())
        is_word = len(name) > 4 or (len(name) > 3 and name[1:].islower())
        # "in" is more often a preposition, "5 t" and "Plan 2 A" are anything, and so is 5°.
        if name not in ("", "in", "t", "c", "M", "A", "C", "°", "′", "″", "#", "'", '"', "度"):
            names[name.lower() if is_word else name].add(meaning)

    own, english = locale_of(str(lang)), locale_of("en")
    for unit in (f"{kind}-{name}" for kind, each in _UNITS.items() for name in each.split()):
        symbols = english._data["unit_patterns"][unit]["short"]
        for forms in (*own._data["unit_patterns"][unit].values(), symbols):
            for pattern in forms.values():
                add(pattern if pattern.startswith("{0}") else "", unit)
    for code in _CURRENCIES:
        plurals = own._data["currency_names_plural"].get(code, {}).values()
        for name in (code, own.currencies[code], english.currency_symbols.get(code, ""), *plurals):
            add(name, code)
    for kind in ("units", "currencies"):
        for meaning, more in words_of(lang)[kind].items():
            for name in more:
                add(name, meaning)
    return dict(names)


@lru_cache(16)
def _pattern(lang: str | None) -> re.Pattern[str]:
    """The longest name wins, so that 毫米 is not 米. A German word may have an ending."""
    spelled = (
        f"(?i:{re.escape(name)}[ns]?)" if len(name) > 3 and name.islower() else re.escape(name)
        for name in sorted(_names(lang), key=len, reverse=True)
    )
    edge = rf"(?:(?<![{_LATIN}])|(?![{_LATIN}]))"
    return re.compile(f"{edge}(?:{'|'.join(spelled)}){edge}(?!(?<=m)[23²³])")
