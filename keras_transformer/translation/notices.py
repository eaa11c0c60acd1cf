"""What a user is told when a model cannot do justice to a text, or cannot do the task at all."""

import unicodedata
from functools import cache

from keras_transformer import shipped
from keras_transformer.errors import InputError
from keras_transformer.languages import unknown_script, usual_scripts
from keras_transformer.translation.settings import MODELS_FOR, Settings


def about_script(text: str, settings: Settings) -> str | None:
    known = settings.source_scripts
    if known and (script := unknown_script(text, known)):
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
    return None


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
