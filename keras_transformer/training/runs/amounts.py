"""Variants of English-Chinese pairs with other large amounts.

English counts in thousands and Chinese in ten thousands, so 1.2 million is 120万. A model that has
only learned to copy digits writes 12万.
"""

import random
import re
from decimal import Decimal

from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import HAN

_GROUPED = r"\d{1,3}(?:,\d{3})+(?![\d.,]\d)"
_ENGLISH = re.compile(rf"(?<![\d.,])(?:\d[\d.,]* [mb]illion\b|{_GROUPED})")
_CHINESE = re.compile(rf"(?<![\d.,])(?:\d[\d.,]*( ?)[百千]?[万亿]|{_GROUPED})")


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

    def in_chinese(old: re.Match[str]) -> str:
        number, unit = (counted_in(10**4), "万") if value < 10**8 else (counted_in(10**8), "亿")
        return f"{number if dice.random() < 0.3 else number.replace(',', '')}{old[1] or ''}{unit}"

    english = counted_in(1)
    if value >= 10**6:
        english = (
            f"{counted_in(10**6)} million" if value < 10**9 else f"{counted_in(10**9)} billion"
        )
    source, target = (
        _CHINESE.sub(in_chinese, side) if HAN.search(side) else _ENGLISH.sub(english, side)
        for side in pair
    )
    return source, target
