"""The demo's corpus: English number words with their Chinese numerals.

English groups digits in threes (thousand, million) and Chinese in fours (万), so "twelve thousand
three hundred" is 一万二千三百: a translator has to regroup, and not merely swap words.
"""

import random

from keras_transformer.formats.pairs import Pair

_SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_DIGITS = "零一二三四五六七八九"


def in_english(number: int) -> str:
    """3005 -> "three thousand and five"."""
    for unit, name in ((1_000_000, "million"), (1000, "thousand"), (100, "hundred")):
        count, rest = divmod(number, unit)
        if count:
            tail = f"{' and' if rest < 100 else ''} {in_english(rest)}" if rest else ""
            return f"{in_english(count)} {name}{tail}"
    if number < 20:
        return _SMALL[number]
    return _TENS[number // 10 - 2] + (f"-{_SMALL[number % 10]}" if number % 10 else "")


def in_chinese(number: int, leading: bool = True) -> str:
    """3005 -> 三千零五. One 零 stands for skipped places, and only a leading 一十 is plain 十."""
    for unit, name in ((10_000, "万"), (1000, "千"), (100, "百"), (10, "十")):
        count, rest = divmod(number, unit)
        if count:
            head = "" if leading and unit == 10 and count == 1 else in_chinese(count, leading)
            tail = ("零" if rest < unit // 10 else "") + in_chinese(rest, False) if rest else ""
            return head + name + tail
    return _DIGITS[number]


def number_pairs(count: int, unseen: int) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """`count` training pairs, then `unseen` validation pairs and `unseen` test pairs.

    Numbers of one to eight digits are equally common, so the short ones repeat in training. No
    number is in two of the sets.
    """
    chance = random.Random(0)

    def draw() -> int:
        length = chance.randint(1, 8)
        if length == 1:
            return chance.randrange(10)
        # Extra zeros, since round numbers and gaps are where the two languages differ most.
        rest = chance.choices("0000123456789", k=length - 1)
        return int(chance.choice("123456789") + "".join(rest))

    held_out: dict[int, None] = {}
    while len(held_out) < 2 * unseen:
        number = draw()
        # Nobody can guess "eleven", and most of the few short numbers are needed to learn from.
        if number >= 20 and random.Random(number).random() < 0.15:
            held_out[number] = None
    train: list[int] = []
    while len(train) < count:
        if (number := draw()) not in held_out:
            train.append(number)
    pairs = [(in_english(number), in_chinese(number)) for number in (*train, *held_out)]
    return pairs[:count], pairs[count::2], pairs[count + 1 :: 2]
