"""Variants of real pairs, from which a model learns to copy, and to read careless typing."""

import random
import re
from collections import Counter
from collections.abc import Sequence

from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import HAN
from keras_transformer.training.runs.amounts import has_one_amount, with_other_amount
from keras_transformer.training.runs.lexicon import Lexicon, Link, is_letter, words_of

Edit = tuple[int, int, str]  # Start, end, and what goes there.

SAMPLE = 60_000  # Pairs in which words are counted.
SHORTEST = 12  # Bytes of a source worth varying.
TRIES = 20  # Pairs to try for each variant that is wanted.
_SLOT = "\0"  # Around a placeholder's key, until they are numbered.
_LIKE_STAND_IN = re.compile(r"X\d|\[\d|\0")
# Many writers of Chinese put spaces around a number or a Latin word.
_BESIDE_HAN = re.compile(
    rf"(?<={HAN.pattern})(?=[!-~])(?![,.?!:;])|(?<=[\w%\]])(?={HAN.pattern})", re.A
)
_CURLY = str.maketrans("‘’“”", "''\"\"")


def copying_pairs(pairs: Sequence[Pair], count: int, seed: int) -> list[Pair]:
    """Pairs with other numbers, with rare names, or with the placeholders of protected spans."""
    dice, distinct = random.Random(seed), list(dict.fromkeys(pairs))
    sample = dice.sample(distinct, min(len(distinct), SAMPLE))
    lexicon, names = Lexicon(sample), _rare_names(sample)
    with_digits = [pair for pair in pairs if re.search(r"\d", pair[0])] or pairs
    with_amounts = [pair for pair in dict.fromkeys(with_digits) if has_one_amount(pair)]
    some = dice.choices(with_amounts, k=min(count // 6, 5 * len(with_amounts)))
    found = [with_other_amount(pair, dice) for pair in some]
    for _ in range(TRIES * count):
        if len(found) == count:
            break
        hides = dice.random() < 0.55
        pair = dice.choice(with_digits if not hides and dice.random() < 0.6 else pairs)
        if len(pair[0].encode()) >= SHORTEST and not _LIKE_STAND_IN.search("".join(pair)):
            links = lexicon.links(pair)
            varied = _hidden(pair, links, dice) if hides else _swapped(pair, links, names, dice)
            found += [varied] * (varied != pair)
    return found


def carelessly_typed(pairs: Sequence[Pair], share: float, seed: int) -> list[Pair]:
    """This share of the sources change their case, quotes or spacing, or lose their full stop."""
    dice = random.Random(seed)
    return [(_typed(*pair, dice), pair[1]) if dice.random() < share else pair for pair in pairs]


def _typed(source: str, target: str, dice: random.Random) -> str:
    if dice.random() < 0.6:
        source = re.sub(r"(?<=\w)[.。?？]$", "", source)
    if (luck := dice.random()) < 0.6:
        change = str.upper if luck < 0.04 else str.title if luck < 0.1 else str.lower
        copied = set(words_of(target))  # These, and placeholders, must stay as they are.
        source = re.sub(r"[\w'’]+", lambda x: x[0] if x[0] in copied else change(x[0]), source)
    if dice.random() < 0.5:
        straight = source.translate(_CURLY).replace("，", ",").replace("？", "?").replace("！", "!")
        curly = re.sub('"([^"]*)"', r"“\1”", source).replace("'", "’")
        source = straight if straight != source else curly
    return _BESIDE_HAN.sub(" ", source) if dice.random() < 0.8 else source


def _rare_names(pairs: Sequence[Pair]) -> list[str]:
    """Words with a capital, inside a sentence, that the corpus has only once or twice."""
    sides = [words_of(side) for pair in pairs for side in pair]
    counts = Counter(word.lower() for words in sides for word in words)
    names = (word for words in sides for word in words[1:] if counts[word.lower()] <= 2)
    return [
        name for name in names if name.isalpha() and not name.islower() and name.lower() != name
    ]


def _swapped(pair: Pair, links: list[Link], names: list[str], dice: random.Random) -> Pair:
    edits: tuple[list[Edit], list[Edit]] = [], []
    for link in links:
        old = [side[slice(*span)] for side, span in zip(pair, link.spans, strict=True)]
        is_name = any(
            text[0].isupper() and span[0] for text, span in zip(old, link.spans, strict=True)
        )
        if link.kind == "number" and old[0] != "1":  # Grammar depends on one.
            new = _other_number(old[0], dice)
        elif names and (link.kind == "copy" or (link.kind == "word" and is_name)):
            if link.kind == "word" and (dice.random() < 0.5 or re.search(r"\d", "".join(old))):
                continue  # Most names should still be translated, and March is not 3月's name.
            new = _other_name(names, dice)
        else:
            continue
        for side, span in zip(edits, link.spans, strict=True):
            side.append((*span, new))
    return _edited(pair[0], edits[0]), _edited(pair[1], edits[1])


def _other_number(number: str, dice: random.Random) -> str:
    """A year stays a year, and 20th gets no wrong ending."""
    if re.fullmatch(r"(1\d|20)\d\d", number):
        return str(dice.randint(1400, 2060))
    if not re.fullmatch(r"[\d.,-]+", number):
        return number
    if number.isdigit() and dice.random() < 0.5:
        number = "0" * dice.randint(1, 6)
    rest = re.sub(r"\d", lambda _: str(dice.randint(0, 9)), number[1:])
    return f"{dice.randint(1 if rest else 2, 9)}{rest}"


def _other_name(names: list[str], dice: random.Random) -> str:
    one, other = dice.choice(names), dice.choice(names)
    made_up = one[: dice.randint(2, 5)] + other[dice.randint(1, 4) :]
    odd = [one[:4].upper(), f"{one[:3].upper()}-{dice.randint(1, 99)}", one[:5].lower() + other]
    return dice.choice([one, one, made_up, made_up, f"{one} {other}", dice.choice(odd)])


def _hidden(pair: Pair, links: list[Link], dice: random.Random) -> Pair:
    """A placeholder takes the place of a word. Or two enclose it, as tags do."""
    others = [link for link in links if link.kind != "code"]
    chosen = dice.sample(others, min(len(others), dice.choice([1, 1, 1, 2, 2, 3, 5])))
    edits: tuple[list[Edit], list[Edit]] = [], []
    for key, link in enumerate([link for link in links if link.kind == "code"] + chosen):
        encloses = link.kind != "code" and dice.random() < 0.3
        for side, (start, end) in zip(edits, link.spans, strict=True):
            if encloses:
                side += [
                    (start, start, f"{_SLOT}{key}a{_SLOT}"),
                    (end, end, f"{_SLOT}{key}b{_SLOT}"),
                ]
            else:
                side.append((start, end, f"{_SLOT}{key}{_SLOT}"))
    source, target = _edited(pair[0], edits[0]), _edited(pair[1], edits[1])
    if (luck := dice.random()) < 0.12:  # A list's marker or an emoji.
        gaps = [" " * is_letter(text[0]) for text in (source, target)]
        form = f"{_SLOT}-{_SLOT}{{0}}{{1}}" if luck < 0.06 else f"{{1}}{{0}}{_SLOT}-{_SLOT}"
        source, target = map(form.format, gaps, (source, target))
    slots = re.compile(f"{_SLOT}[^{_SLOT}]+{_SLOT}")
    # They count in the source's order, and mostly from 1, as `protection.placeholders` writes them.
    first, form = dice.choice([1] * 9 + [dice.randint(2, 25)]), dice.choice(["X{}"] * 3 + ["[{}]"])
    written = {slot: form.format(n) for n, slot in enumerate(slots.findall(source), start=first)}
    return slots.sub(lambda x: written[x[0]], source), slots.sub(lambda x: written[x[0]], target)


def _edited(text: str, edits: list[Edit]) -> str:
    """What is put in is kept apart from letters beside it."""
    for start, end, new in sorted(edits, reverse=True):
        before, after = text[:start], text[end:]
        gaps = [" " * (is_letter(edge) or edge == _SLOT) for edge in (before[-1:], after[:1])]
        text = f"{before}{gaps[0]}{new}{gaps[1]}{after}"
    return text
