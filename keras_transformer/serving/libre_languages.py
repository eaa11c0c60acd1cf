"""The served languages under LibreTranslate's codes, and which of them a text is in."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import langcodes

from keras_transformer.languages import (
    closeness,
    language_chances,
    language_tag,
    script_sizes,
    written_language,
)
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.models import Choice, Models, with_script
from keras_transformer.serving.watcher import TRADITIONAL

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
        language_chances("")


@lru_cache(maxsize=1024)
def _scripts(language: str) -> frozenset[str]:
    code = written_language(language).rpartition("-")[2]
    return frozenset(_SCRIPTS.get(code, {code}))


def _base(language: str) -> str:
    return written_language(language).partition("-")[0]


def _odds(text: str, rivals: list[str]) -> list[float]:
    bases = list(map(_base, rivals))
    chances = language_chances(text) if len(set(bases)) > 1 else {}
    weights = [chances.get(base, 0) + 1e-30 for base in bases]
    return [weight / sum(weights) for weight in weights]


_ALIASES = {"zh": "zh-Hans", "zt": "zh-Hant", "pb": "pt-BR"}


def targets_by_source(models: Models) -> dict[str, list[str]]:
    """Every language is a key, since Weblate looks for both sides of a pair there."""
    found: dict[str, list[str]] = {}
    for _, languages, _ in models.directions():
        if all(languages):
            source, target = (with_script(language_tag(x) or str(x)) for x in languages)
            found[source] = list(dict.fromkeys([*found.get(source, []), target]))
            found.setdefault(target, [])
    if found.get(TRADITIONAL) == [] and any(x.languages[0] == "zh" for x in models.directions()):
        found[TRADITIONAL] = found.get("zh-Hans", [])  # A model's bare "zh" reads both.
    return found


def language(code: str) -> dict[str, Any]:
    name = langcodes.get(code).display_name() if language_tag(code) == code else code
    return {"code": code, "name": name}


def guesses(models: Models, text: str) -> list[Guess]:
    pairs = targets_by_source(models)
    # Both scripts of Chinese are one language to a model that reads it.
    known = [x for x in pairs if x != TRADITIONAL or pairs[x] != pairs.get("zh-Hans")]
    if not known:
        raise Refusal(
            400,
            "No model here knows its languages. Train one with --source-lang and --target-lang.",
        )
    return detect(text, known)


def from_libre(code: str) -> str:
    return _ALIASES.get(code.lower(), code)


def choose(
    models: Models, source: str, target: str, text: str, name: str | None = None
) -> tuple[Choice | None, Guess]:
    """No choice means that the text is in the target language already."""
    source, target = from_libre(source), from_libre(target)
    known = targets_by_source(models)
    is_known = any(closeness(target, code) for code in known)
    guess = Guess(100.0, source)
    if source.lower() == "auto":
        sources = [x for x in known if any(closeness(target, each) for each in known[x])]
        found = guesses(models, text)
        guess = found[0]
        if not guess.confidence and sources:
            guess = Guess(0.0, sources[0])
        elif sources and not closeness(target, guess.language):
            # A few words can look like several languages. One that has a model is likelier meant.
            guess = next((each for each in found if each.language in sources), guess)
    try:
        return models.for_languages(name, guess.language, target), guess
    except Refusal as refusal:
        if refusal.status == 400 and is_known and closeness(guess.language, target):
            return None, guess
        raise
