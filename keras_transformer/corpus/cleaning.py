"""Dropping the pairs that would waste training time or teach the wrong thing."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from keras_transformer.corpus.pairs import Corpus, Pair

MAX_CHARACTERS = 2500  # About 400 English words, which is well past any limit in tokens.
MAX_RATIO = 3
SLACK = 25  # Characters. A short sentence may fairly be many times as long as its translation.


@dataclass(frozen=True)
class Cleaned:
    """The pairs to train on, and how many were dropped for each reason."""

    pairs: list[Pair]
    dropped: dict[str, int]


def clean(pairs: Sequence[Pair]) -> Cleaned:
    """Drop repeats, very long pairs, and pairs whose lengths are too far apart to be aligned."""
    distinct = list(dict.fromkeys(pairs))
    if isinstance(pairs, Corpus) and pairs.task != "translate":  # Long and lopsided by nature.
        return Cleaned(distinct, {"duplicate": len(pairs) - len(distinct)})
    short = [pair for pair in distinct if max(len(pair[0]), len(pair[1])) <= MAX_CHARACTERS]
    # Chinese takes a third of the characters of English, so the corpus sets its own standard.
    ratios = [len(target) / len(source) for source, target in short if source and target]
    usual = median(ratios) if ratios else 1.0
    # Measure both sides in characters of the wordier language.
    source_scale, target_scale = max(usual, 1), max(1 / usual, 1)
    kept = [
        pair for pair in short if _alike(len(pair[0]) * source_scale, len(pair[1]) * target_scale)
    ]
    dropped = {
        "duplicate": len(pairs) - len(distinct),
        "too long": len(distinct) - len(short),
        "lengths far apart": len(short) - len(kept),
    }
    return Cleaned(kept, dropped)


def _alike(one: float, other: float) -> bool:
    return one <= MAX_RATIO * other + SLACK and other <= MAX_RATIO * one + SLACK
