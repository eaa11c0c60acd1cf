"""The served languages under LibreTranslate's codes, and its source "auto"."""

from typing import Any

import langcodes

from keras_transformer.languages import closeness, language_tag
from keras_transformer.serving.detecting import Guess, detect
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.models import Choice, Models, with_script

_ALIASES = {"zh": "zh-Hans", "zt": "zh-Hant", "pb": "pt-BR"}


def targets_by_source(models: Models) -> dict[str, list[str]]:
    """Every language is a key, since Weblate looks for both sides of a pair there."""
    found: dict[str, list[str]] = {}
    for _, languages in models.directions():
        if all(languages):
            source, target = (with_script(language_tag(x) or str(x)) for x in languages)
            found[source] = list(dict.fromkeys([*found.get(source, []), target]))
            found.setdefault(target, [])
    return found


def language(code: str) -> dict[str, Any]:
    name = langcodes.get(code).display_name() if language_tag(code) == code else code
    return {"code": code, "name": name}


def guesses(models: Models, text: str) -> list[Guess]:
    if not (known := list(targets_by_source(models))):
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
