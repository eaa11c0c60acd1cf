"""An Engine takes strings and gives hypotheses. It is all that the rest needs of a model."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from keras_transformer.formats.pairs import Pair

if TYPE_CHECKING:
    from keras_transformer.plots import Attention


class Translation(NamedTuple):
    text: str
    score: float  # The log-probability, divided by the length penalty.
    truncated: bool  # The source, or the translation, was cut at its limit.


class Hypothesis(NamedTuple):
    """A translation as a search gives it."""

    text: str
    score: float
    truncated: bool
    confidence: float = 1.0  # The geometric mean of its tokens' probabilities.
    has_unknown: bool = False  # The model wrote its unknown token, which gives no text.


T = TypeVar("T", Translation, Hypothesis)


def different(translations: Iterable[T]) -> list[T]:
    """Different pieces can spell the same text. The best of them stands for it."""
    best: dict[str, T] = {}
    for translation in translations:
        best.setdefault(translation.text, translation)
    return list(best.values())


class PairScore(NamedTuple):
    log_prob: float  # Of the whole target, given the source.
    tokens: int  # In the target, with its end mark.
    truncated: bool


class Engine(Protocol):
    """Each method runs one batch as it is, and may be called from several threads at once."""

    @property
    def one_core_each(self) -> bool:
        """Whether a batch keeps to one core, so that every core should be given its own."""

    def search(self, sentences: Sequence[str], beam: int, n_best: int) -> list[list[Hypothesis]]:
        """Up to `n_best` hypotheses for each sentence, best first. Two may spell the same text."""

    def score(self, pairs: Sequence[Pair]) -> list[PairScore]:
        """How likely each target is, given its source."""

    def count_tokens(self, sources: Sequence[str]) -> list[int]:
        """In each source, without its end mark."""

    def attend(self, pair: Pair) -> tuple["Attention", bool]:
        """Where every head looks as the model gives the target, and whether a side was cut."""
