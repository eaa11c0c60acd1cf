"""What a user is told when a model cannot do justice to a text, or cannot do the task at all."""

import re
import unicodedata
from functools import cache

from keras_transformer import shipped
from keras_transformer.errors import InputError
from keras_transformer.languages import (
    language_chances,
    language_name,
    unknown_script,
    usual_scripts,
    written_language,
)
from keras_transformer.translation.settings import MODELS_FOR, Settings
from keras_transformer.translation.words import words_of

LEAST_CONFIDENCE = 0.45  # Chosen on validation data. See docs/results.md.
UNSURE = "The model is unsure"
_FEWEST_WORDS = 3  # In lower case. Fewer are a name or a label, and in no language that shows.


def about_confidence(confidence: float) -> str:
    return f"{UNSURE} (confidence {confidence:.2f}). Check the translation."


def least_sure_first(warning: str) -> str:
    """A key for sorting. Faults that a check has found come first, in the order that they had."""
    return warning.partition(UNSURE)[2]


def about_script(text: str, settings: Settings) -> str | None:
    """A warning if the text is in a script, or a language, that the model does not read."""
    known, words = settings.source_scripts, _ordinary_words(text)
    if known and (script := unknown_script(text, known)):
        if script == "Latin" and len(words) < _FEWEST_WORDS and not re.search(r"[.?!]$", text):
            return None
        readers = _shipped_readers(script) if settings.task in ("translate", None) else []
        example = f", such as {readers[0]}" if readers else ""
        return (
            f"The text is mostly in the {script} script, but the model was trained on "
            f"{' and '.join(known)}. Use another model{example}."
        )
    letters = set(unicodedata.normalize("NFKC", text)) if settings.letters else ()
    if lost := usual_scripts(
        letter for letter in sorted(letters) if letter not in settings.letters
    ):
        return (
            f"The text has letters of the {lost[0]} script that the model's vocabulary lacks. It "
            "cannot read them, so check the result."
        )
    if len(words) >= _FEWEST_WORDS and (other := _other_language(words, settings.source_lang)):
        return (
            f"The text seems to be in {language_name(other)}, but the model reads "
            f"{language_name(str(settings.source_lang))}. Give --source-lang {other}, or use "
            "another model."
        )
    return None


def _ordinary_words(text: str) -> list[str]:
    return [x for x in re.findall(r"(?<!\S)[^\W\d_]+(?![^\s,.;:!?])", text[:2000]) if x.islower()]


def _other_language(words: list[str], lang: str | None) -> str | None:
    """Identifying a language is slow, so a text with enough of its commonest words is spared it."""
    if not lang or not written_language(lang).endswith("-Latn"):
        return None
    common = words_of(lang).get("common", "").split()
    if 5 * sum(word in common for word in words) >= len(words):
        return None
    chances, own = language_chances(" ".join(words)), written_language(lang).partition("-")[0]
    best = max(chances, key=chances.__getitem__)
    is_sure = chances[best] > 0.9 and chances.get(own, 1) < 1e-4 and len(words) > _FEWEST_WORDS
    return best if is_sure and best != "la" else None  # Latin is filler, as in "Lorem ipsum".


@cache
def _shipped_readers(script: str) -> list[str]:
    names = shipped.installed()
    return [name for name in names if script in shipped.settings_of(name)["source_scripts"]]


def about_truncation(settings: Settings) -> str:
    if settings.task in ("translate", None):
        return (
            f"Truncated: a sentence is over the limit of {settings.max_tokens} tokens, or its "
            "translation did not end. Use shorter sentences."
        )
    return (
        f"Truncated: the model stopped at a limit. It reads {settings.max_tokens:,} tokens at "
        f"once, and writes at most {settings.max_output_tokens or settings.max_tokens:,}."
    )


LANGUAGE_MODELS = ("llama", "gpt2")  # As config.json names them.
EXAMPLE = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


def cannot_generate(name: str) -> InputError:
    return InputError(
        f"{name} cannot generate. Give a Generator's export, or a language model of the Llama or "
        f"GPT-2 family, such as {EXAMPLE}."
    )


def only_generates(name: str, task: str | None = None) -> InputError:
    task = task if task in MODELS_FOR else "translate"
    return InputError(
        f"{name} is a language model, which works only with `generate`. Use that, or a model that "
        f"can {task}: {MODELS_FOR[task]}."
    )
