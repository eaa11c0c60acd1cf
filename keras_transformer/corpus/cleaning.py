"""Dropping the pairs that would waste training time or teach the wrong thing."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from keras_transformer.corpus.sentences import is_long, sentence_pairs
from keras_transformer.formats.pairs import Corpus, Pair

MAX_CHARACTERS = 2500  # About 400 English words, which is well past any limit in tokens.
MAX_RATIO = 3
SLACK = 25  # Characters. A short sentence may fairly be many times as long as its translation.
REASONS = ("duplicate", "too long", "lengths far apart")


@dataclass(frozen=True)
class Cleaned:
    """The pairs to train on, each once, and how many were dropped for each reason."""

    pairs: list[Pair]
    dropped: dict[str, int]
    # For each file: the same counts, the pairs "kept", and "paragraphs" split into "sentences".
    counts: Sequence[Counter[str]] = ()
    weights: Mapping[Pair, float] = field(default_factory=dict)  # Those that are not 1.


def clean(pairs: Sequence[Pair], split_paragraphs: bool = True) -> Cleaned:
    """Split paragraphs. Drop repeats, very long pairs, and those too unequal to be aligned.

    A pair that is in several files has the highest of their weights.
    """
    corpus = pairs if isinstance(pairs, Corpus) else Corpus("", "", pairs=list(pairs))
    translating = corpus.task == "translate"  # Other examples are long and lopsided by nature.
    fault = _judge(corpus) if translating else lambda _: None
    languages = corpus.source_lang, corpus.target_lang
    parts = [(part.pairs, part.weight) for part in corpus.parts] or [(range(len(corpus)), 1)]
    seen: dict[Pair, float] = {}
    kept, counts = [], []
    for span, weight in parts:
        count: Counter[str] = Counter()
        for whole in corpus[span.start : span.stop]:
            pieces = None
            if split_paragraphs and translating and is_long(whole):
                pieces = sentence_pairs(whole, languages)
            if pieces:
                count.update(paragraphs=1, sentences=len(pieces))
            for pair in pieces or (whole,):
                reason = "duplicate" if pair in seen else fault(pair)
                seen[pair] = max(weight, seen.get(pair, 0))
                count[reason or "kept"] += 1
                if not reason:
                    kept.append(pair)
        counts.append(count)
    reasons = REASONS if translating else REASONS[:1]
    dropped = {reason: sum(count[reason] for count in counts) for reason in reasons}
    return Cleaned(kept, dropped, counts, {pair: w for pair, w in seen.items() if w != 1})


def _judge(pairs: Sequence[Pair]) -> Callable[[Pair], str | None]:
    """Chinese takes a third of the characters of English, so the corpus sets its own standard."""
    distinct = [pair for pair in dict.fromkeys(pairs) if pair[0] and pair[1]]
    short = [pair for pair in distinct if max(len(pair[0]), len(pair[1])) <= MAX_CHARACTERS]
    usual = median([len(target) / len(source) for source, target in short or distinct] or [1.0])
    # Measure both sides in characters of the wordier language.
    source_scale, target_scale = max(usual, 1), max(1 / usual, 1)

    def fault(pair: Pair) -> str | None:
        if len(pair[0]) > MAX_CHARACTERS or len(pair[1]) > MAX_CHARACTERS:
            return "too long"
        one, other = len(pair[0]) * source_scale, len(pair[1]) * target_scale
        alike = one <= MAX_RATIO * other + SLACK and other <= MAX_RATIO * one + SLACK
        return None if alike else "lengths far apart"

    return fault
