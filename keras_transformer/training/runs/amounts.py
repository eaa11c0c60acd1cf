"""Variants of English-Chinese pairs with other amounts and times, which the two write differently.

English counts in thousands and Chinese in ten thousands, so 1.2 million is 120万. A model that has
only learned to copy digits writes 12万. And "p.m." is 中午, 下午 or 晚上, by the hour.
"""

import random
import re
from collections.abc import Callable
from decimal import Decimal

from keras_transformer.corpus.numbers import in_chinese, in_english
from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import HAN
from keras_transformer.translation.checks.numbers import numbers_in
from keras_transformer.translation.words import pattern_of

_GROUPED = r"\d{1,3}(?:,\d{3})+(?![\d.,]\d)"
_ENGLISH = re.compile(rf"(?<![\d.,])(?:\d[\d.,]* [mb]illion\b|{_GROUPED})")
_CHINESE = re.compile(rf"(?<![\d.,])(?:\d[\d.,]*( ?)[百千]?[万亿]|{_GROUPED})")
_NUMERAL = "[\\d零一二两三四五六七八九十]{1,3}"
_CHINESE_TIME = re.compile(
    rf"(?:凌晨|早[上晨]|[上中下]午|傍晚|晚上){_NUMERAL}(?::\d\d|点(?:半|[一三]刻|钟|整|{_NUMERAL}分?)?)"
)
# For each hour from 1 in the morning.
_PARTS_OF_DAY = ["凌晨"] * 4 + ["早上"] * 3 + ["上午"] * 4 + ["中午"] + ["下午"] * 5 + ["晚上"] * 6

Span = tuple[int, int]


def has_one_amount(pair: Pair) -> bool:
    chinese, english = pair if HAN.search(pair[0]) else pair[::-1]
    if not HAN.search(chinese) or HAN.search(english):
        return False
    counts = len(_ENGLISH.findall(english)), len(_CHINESE.findall(chinese))
    return counts == (1, 1) and not re.search("[万亿] ?[\\d亿]", chinese)


def with_other_amount(pair: Pair, dice: random.Random) -> Pair:
    digits = dice.choice([1, 2, 2, 3])
    value = dice.randrange(10 ** (digits - 1), 10**digits) * 10 ** (dice.randint(5, 11) - digits)

    def counted_in(unit: int) -> str:
        return f"{Decimal(value) / unit:,f}"

    def in_characters(old: re.Match[str]) -> str:
        number, unit = (counted_in(10**4), "万") if value < 10**8 else (counted_in(10**8), "亿")
        return f"{number if dice.random() < 0.3 else number.replace(',', '')}{old[1] or ''}{unit}"

    english = counted_in(1)
    if value >= 10**6:
        english = (
            f"{counted_in(10**6)} million" if value < 10**9 else f"{counted_in(10**9)} billion"
        )
    source, target = (
        _CHINESE.sub(in_characters, side) if HAN.search(side) else _ENGLISH.sub(english, side)
        for side in pair
    )
    return source, target


def time_swap(pair: Pair) -> Callable[[random.Random], Pair] | None:
    """For a pair with one time of day, what gives it another."""
    english, chinese = _english_first(pair)
    theirs = [x.span() for x in _CHINESE_TIME.finditer(chinese)]
    ours = [x.span() for x in pattern_of("en", "clock").finditer(english)] if theirs else []
    if len(ours) != 1 or len(theirs) != 1 or re.search(r"\d (?:to|and) $", english[: ours[0][0]]):
        return None

    def variant(dice: random.Random) -> Pair:
        hour = dice.randint(1, 23)
        minute = dice.choice([0, 0, 30, *[5 * dice.randint(1, 11)] * 2, dice.randint(1, 59)])
        clock, half = (hour - 1) % 12 + 1, "ap"[hour >= 12]
        in_digits = f"{clock}:{minute:02}" if minute else str(clock)
        ours_read = [f"{in_digits} {half}.m."] * 2 + [f"{in_digits} {half.upper()}M"]
        ours_read += [f"{in_digits} {half}m", f"{in_digits}{half}m"]
        minutes = {0: "", 30: "半"}.get(minute, f"{minute:02}分")
        in_words = {0: "", 30: "半"}.get(minute, f"{'零' * (minute < 10)}{in_chinese(minute)}分")
        theirs_read = [
            f"{clock}点{minutes}",
            f"{clock}:{minute:02}",
            f"{'两' if clock == 2 else in_chinese(clock)}点{in_words}",
        ]
        theirs_read = [_PARTS_OF_DAY[hour - 1] + each for each in theirs_read]
        source, target = _filled(pair, (ours[0], theirs[0]), (ours_read, theirs_read), dice)
        return re.sub(r"m\.\.$", "m.", source), re.sub(r"m\.\.$", "m.", target)

    return variant


def spelled_amount_swap(pair: Pair) -> Callable[[random.Random], Pair] | None:
    """For a pair with one amount in words and in characters, what gives it another."""
    english, chinese = _english_first(pair)
    if not (HAN.search(chinese) and pattern_of("en", "amount").search(english)):
        return None
    found = numbers_in(english, "en"), numbers_in(chinese, "zh")
    if list(map(len, found)) != [1, 1]:
        return None
    [ours], [theirs] = found
    if not ours.is_spelled or ours.readings[0] != theirs.readings[0]:
        return None
    is_large, spans = ours.readings[0][0] > 99, ((ours.start, ours.end), (theirs.start, theirs.end))
    if re.search(r"(?i)\ba $", english[: ours.start]):
        return None

    def variant(dice: random.Random) -> Pair:
        value = dice.randint(11, 99)
        if is_large or dice.random() < 0.3:
            value = dice.choice([value, value, dice.randint(2, 9), dice.randint(101, 999)])
            value *= 10 ** dice.choice([0, 1, 2, 2, 3, 3, 4, 5, 6]) if value > 9 else 10**3
            value //= 10 if value >= 10**8 else 1  # The numerals stop short of 亿.
        words = in_english(value)
        words = words.capitalize() if english[ours.start].isupper() else words
        characters = re.sub("^二(?=[百千万])|二(?=千)", "两", in_chinese(value))
        return _filled(pair, spans, ([words], [characters]), dice)

    return variant


def _english_first(pair: Pair) -> Pair:
    return (pair[1], pair[0]) if HAN.search(pair[0]) else pair


def _filled(
    pair: Pair, spans: tuple[Span, Span], forms: tuple[list[str], list[str]], dice: random.Random
) -> Pair:
    """The source gets any of its language's forms, the target the first. English comes first."""
    order = -1 if HAN.search(pair[0]) else 1
    (one, other), (read, written) = spans[::order], forms[::order]
    return (
        pair[0][: one[0]] + dice.choice(read) + pair[0][one[1] :],
        pair[1][: other[0]] + written[0] + pair[1][other[1] :],
    )
