"""Which pairs a run trains on, and which it is judged on."""

from collections.abc import Sequence
from dataclasses import dataclass

from keras_transformer.corpus import Corpus, Pair, clean, hold_out, summary
from keras_transformer.errors import InputError
from keras_transformer.training.progress import say

VALIDATION_PAIRS = 1000
MOST_VALIDATION_PAIRS = 3000  # Of those that a user gives. More would only slow training down.


@dataclass(frozen=True)
class Data:
    corpus: Corpus
    train: Sequence[Pair]
    valid: Sequence[Pair]


def prepare(corpus: Corpus, valid: Corpus | None, simplify: bool) -> Data:
    """Clean the corpus, hold out pairs unless `valid` gives some, and say what was done."""
    if simplify and not corpus.simplified:
        corpus = corpus.in_simplified()
    cleaned = clean(corpus)
    say(summary(corpus, cleaned) + "\n")
    if not cleaned.pairs:
        raise InputError(f"No pair of {corpus.name} is fit to train on. See the reasons above.")
    if valid is not None:
        valid = valid.in_simplified() if corpus.simplified else valid
        chosen = valid[:: -(-len(valid) // MOST_VALIDATION_PAIRS)]
        say(f"Validating on {len(chosen):,} pairs of {valid.name}.")
        return Data(corpus, cleaned.pairs, chosen)
    train, held_out = hold_out(cleaned.pairs, VALIDATION_PAIRS)
    if held_out:
        twins = len(cleaned.pairs) - len(train) - len(held_out)
        say(
            f"Held out {len(held_out):,} pairs for validation, and dropped {twins:,} more that "
            "share a sentence with them."
        )
    else:
        say("The corpus is too small to hold out validation pairs, so training goes on without.")
    return Data(corpus, train, held_out)
