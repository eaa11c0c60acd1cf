"""Variants of real pairs with other units, times, amounts, names and nouns, or in capitals.

A corpus has "5 kg" a hundred times for each "5 mg", so a model learns to guess the unit. Where
any unit may stand in the same sentence, it has to read it.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import HAN, Languages
from keras_transformer.training.runs.amounts import spelled_amount_swap, time_swap
from keras_transformer.training.runs.lexicon import words_of
from keras_transformer.translation import words
from keras_transformer.translation.checks.quantities import quantities_in, similar_units, spellings

Variant = Callable[[random.Random], Pair]  # Makes another variant of one pair at each call.

LONGEST = 200  # Bytes of a side. In a short sentence, what was swapped is more of the loss.
MOST_USES = 6  # Of one pair, on average.
RARE = 40  # Sentences that have a noun.
_NAME = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+){0,2}")
_NOUN = re.compile(r"\b(the|an?) ([a-z]{3,})(?=[.,?]| (?:of|in|on|at|for|with|is|was|has)\b)", re.I)


def swapped_pairs(pairs: Sequence[Pair], languages: Languages, count: int, seed: int) -> list[Pair]:
    """Up to `count` variants. There are fewer if the corpus has little of some kind."""
    dice = random.Random(seed)
    short = [x for x in pairs if all(0 < len(side.encode()) <= LONGEST for side in x)]
    names, (nouns, rare_nouns) = _names(short), _nouns(short)
    kinds: list[tuple[float, Callable[[Pair], Variant | None]]] = [
        (0.16, partial(_unit_swap, languages=languages)),
        (0.07, time_swap),
        (0.11, spelled_amount_swap),
        (0.16, partial(_name_swap, names=names, others=list(names.values()))),
        (0.32, partial(_noun_swap, nouns=nouns, others=rare_nouns)),
        (0.18, _retyping),
    ]
    found: list[Pair] = []
    for share, find in kinds:
        of_pair = {pair: find(pair) for pair in dict.fromkeys(short)}
        variants = [variant for pair in short if (variant := of_pair[pair])]
        wanted = min(round(share * count), MOST_USES * len(variants))
        found += [variant(dice) for variant in dice.choices(variants, k=wanted)]
    return found


def _unit_swap(pair: Pair, languages: Languages) -> Variant | None:
    """Another unit of the same kind, or another currency."""
    if not (all(map(words.words_of, languages)) and all(re.search(r"\d", x) for x in pair)):
        return None
    found = [list(quantities_in(*each)) for each in zip(pair, languages, strict=True)]
    if [len(each) for each in found] != [1, 1]:
        return None
    [one], [other] = found
    amounts = [side[x.number.start : x.number.end] for side, [x] in zip(pair, found, strict=True)]
    is_attribute = any("-" in side[x.start : x.end] for side, [x] in zip(pair, found, strict=True))
    is_same = one.number.readings[0] == other.number.readings[0] != (1,)
    if len(units := one.units & other.units) != 1 or is_attribute or not is_same:
        return None

    def variant(dice: random.Random) -> Pair:
        unit, numbers = dice.choice(similar_units(min(units))), amounts
        if all(map(str.isdigit, amounts)):
            numbers = [str(dice.randint(2, dice.choice([12, 99, 999])))] * 2
        read = dice.choice(spellings(numbers[0], unit, languages[0]))
        written = spellings(numbers[1], unit, languages[1])[0]
        return (
            pair[0][: one.start] + read + pair[0][one.end :],
            pair[1][: other.start] + written + pair[1][other.end :],
        )

    return variant


def _names(pairs: Sequence[Pair]) -> dict[str, Pair]:
    """The pairs that are just a name, as in a dictionary, by their side in Latin letters.

    Some sentence translates it so, and its words are never in lower case, as a button's are.
    """
    entries = defaultdict(list)
    for pair in pairs:
        for side in filter(_NAME.fullmatch, pair if pair[0] != pair[1] else ()):
            entries[side].append(pair)
    lower, uses = set[str](), Counter[tuple[str, Pair]]()
    for pair in pairs:
        for side in (x for x in pair if x.count(" ") > 2):
            lower.update(filter(str.islower, words_of(side)))
            met = ((name, x) for name in _NAME.findall(side[1:]) for x in entries.get(name, ()))
            uses.update((name, x) for name, x in met if x[0] in pair[0] and x[1] in pair[1])
    commonest_last = sorted(uses, key=lambda use: (uses[use], len("".join(use[1]))))
    return {name: x for name, x in commonest_last if not lower & set(name.lower().split())}


def _nouns(pairs: Sequence[Pair]) -> tuple[dict[str, Pair], list[Pair]]:
    """As `_names`, for English nouns and Chinese, which has no genders. Also the rare ones."""
    entries, sentences = defaultdict(list), []
    for pair in dict.fromkeys(pairs):
        english, chinese = sorted(pair, key=lambda side: bool(HAN.search(side)))
        if " " in english and HAN.search(chinese):
            sentences.append((english, pair))
        elif re.fullmatch(f"{HAN.pattern}{{2,}}", chinese):
            entries[english].append(pair)
    counts, as_noun, uses = Counter[str](), set[str](), Counter[tuple[str, Pair]]()
    for english, pair in sentences:
        known = [word for word in dict.fromkeys(words_of(english)) if word in entries]
        counts.update(known)
        as_noun.update(word for _, word in _NOUN.findall(english) if word.islower())
        met = ((word, entry) for word in known for entry in entries[word])
        uses.update((word, x) for word, x in met if x[0] in pair[0] and x[1] in pair[1])
    commonest_last = sorted(uses, key=lambda use: (uses[use], len("".join(use[1]))))
    nouns = {word: entry for word, entry in commonest_last if word in as_noun}
    return nouns, [entry for word, entry in nouns.items() if counts[word] <= RARE]


def _name_swap(pair: Pair, names: dict[str, Pair], others: list[Pair]) -> Variant | None:
    known = (names[x] for side in pair for x in _NAME.findall(side) if x in names and x != side)
    return _entry_swap(pair, known, others)


def _noun_swap(pair: Pair, nouns: dict[str, Pair], others: list[Pair]) -> Variant | None:
    """Only after "the": "a" depends on the noun, and so does the measure word that it becomes."""
    found = (x for side in pair for article, x in _NOUN.findall(side) if article.lower() == "the")
    return _entry_swap(pair, (nouns[x] for x in found if x in nouns), others)


def _entry_swap(pair: Pair, known: Iterable[Pair], others: list[Pair]) -> Variant | None:
    old = next((x for x in known if list(map(str.count, pair, x)) == [1, 1]), None)
    if not old or not others:
        return None

    def variant(dice: random.Random) -> Pair:
        source, target = map(str.replace, pair, old, dice.choice(others))
        return source, target

    return variant


def _retyping(pair: Pair) -> Variant | None:
    """A source in capitals or Title Case. Chinese gets spaces for commas, and corner brackets."""
    source, target = pair
    if HAN.search(source):
        spaced = re.sub(f"(?<={HAN.pattern})[，。](?={HAN.pattern})", " ", source)
        cornered = source.translate(str.maketrans("“”", "「」"))
        forms = [spaced.rstrip("。")] * (spaced != source) + [cornered] * (cornered != source)
    else:
        copied = set(words_of(source)) & set(words_of(target))
        is_plain = (
            " " in source and len(source) <= LONGEST // 3 and all(x == x.upper() for x in copied)
        )
        title = re.sub(r"(?<![\w'’])[^\W\d]", lambda x: x[0].upper(), source).rstrip(".")
        is_plain = is_plain and source != source.upper() and not re.search(r"[%{`<$]", source)
        forms = [source.upper(), source.upper(), title] if is_plain else []
    return (lambda dice: (dice.choice(forms), target)) if forms else None
