"""Which of the served languages a text is in: by its script, and then by its letter groups."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from keras_transformer.languages import script_sizes, written_language

_SAMPLE = 2000  # Characters.
_SCRIPTS = {  # Ways of writing that Unicode has no one script for.
    "Hans": {"Hani"},
    "Hant": {"Hani"},
    "Jpan": {"Hani", "Hira", "Kana"},
    "Kore": {"Hani", "Hang"},
}


class Guess(NamedTuple):
    confidence: float  # From 0 to 100.
    language: str


def detect(text: str, languages: Sequence[str]) -> list[Guess]:
    """The likeliest first. If none fits, the first language with no confidence."""
    sample = text.strip()[:_SAMPLE]
    sizes = script_sizes(sample)
    by_script: dict[frozenset[str], list[str]] = {}
    for language in languages:
        if used := _scripts(language).intersection(sizes):
            by_script.setdefault(used, []).append(language)
    guesses = []
    for used, rivals in by_script.items():
        share = 100 * sum(sizes[each] for each in used) / sizes.total()
        odds = zip(_odds(sample, rivals), rivals, strict=True)
        guesses += [Guess(round(share * chance, 1), language) for chance, language in odds]
    ranked = sorted((x for x in guesses if x.confidence), key=lambda x: -x.confidence)
    return ranked or [Guess(0.0, languages[0])]


def prepare(languages: Sequence[str]) -> None:
    """Load what telling these apart takes, so that no request waits for it."""
    if len(set(map(_scripts, languages))) < len(set(map(_base, languages))):
        _identifier()


@lru_cache(maxsize=1024)
def _scripts(language: str) -> frozenset[str]:
    code = written_language(language).rpartition("-")[2]
    return frozenset(_SCRIPTS.get(code, {code}))


def _base(language: str) -> str:
    return written_language(language).partition("-")[0]


def _odds(text: str, rivals: list[str]) -> list[float]:
    bases = list(map(_base, rivals))
    chances = dict(_identifier().rank(text)) if len(set(bases)) > 1 else {}
    weights = [float(chances.get(base, 0)) + 1e-30 for base in bases]
    return [weight / sum(weights) for weight in weights]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
