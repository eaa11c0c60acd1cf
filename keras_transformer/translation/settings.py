"""What a translator knows besides its weights and its vocabulary."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from keras_transformer.errors import InputError
from keras_transformer.languages import LANGUAGE_TOKEN, preference

MAX_BEAM = 32
# A search goes on until this many times its beam have ended. With 1, a sentence in a hundred is
# settled while its best hypothesis is still unfinished, and so loses its last clause.
PATIENCE = 2
MODELS_FOR = {
    "translate": "en-zh, hf:google-t5/t5-small and hf:Helsinki-NLP/opus-mt-en-de",
    "summarize": "hf:google-t5/t5-small and hf:facebook/bart-large-cnn",
    "answer": "hf:google-t5/t5-small and hf:google/flan-t5-small",
}
# The settings that differ between the tasks of one model. Its graph takes the last six as inputs.
NAMING = ("task", "prefix", "source_lang", "target_lang", "beam")
SEARCH_RULES = (
    *("length_penalty", "length_ratio", "min_output_tokens", "max_output_tokens"),
    *("no_repeat_ngram", "early_stopping"),
)


@dataclass(frozen=True)
class Settings:
    source_lang: str | None = None
    target_lang: str | None = None
    beam: int = 4
    length_penalty: float = 0.6  # The paper's alpha.
    length_ratio: float = 3.0  # A translation may have this many times the source's tokens, + 10.
    max_tokens: int = 256  # In a sentence, with its end mark.
    simplified: bool = False  # Whether Traditional Chinese is read, and written, as Simplified.
    source_scripts: Sequence[str] = ()  # Those that it was trained on, such as "Latin".
    letters: str = ""  # All that its vocabulary can spell, if that is not every one.

    task: str | None = "translate"  # None while none of `tasks` is chosen.
    prefix: str = ""  # Goes before every source, such as "summarize: ".
    tasks: Sequence[Mapping[str, Any]] = field(default_factory=list)  # If it can do several.
    min_output_tokens: int = 1  # Text never becomes a blank.
    max_output_tokens: int = 0  # With the end mark. 0 leaves it to the two limits above.
    no_repeat_ngram: int = 0  # No run of so many tokens comes twice. 0 lets all repeat.
    published_search: bool = False  # Whether the beam ranks and stops as in transformers.
    early_stopping: bool = False  # If so, whether it stops once `beam` have ended.
    first_id: int | None = None  # The token that every output opens with.
    forced_end: bool = False  # Whether the last of `max_output_tokens` must be the end mark.
    repetition_penalty: float = 1.0  # Above 1, a token that has come is less likely to come again.
    bad_words: Sequence[Sequence[int]] = field(default_factory=list)  # Runs of ids never written.
    renormalize: bool = False  # Whether the tokens that the rules leave share all the probability.

    @property
    def languages(self) -> tuple[str | None, str | None]:
        return self.source_lang, self.target_lang

    def longest_output(self, source_length: int) -> int:
        """The most tokens that an output may have. A graph has its own copy of this."""
        most = int(self.length_ratio * source_length) + 10
        return min(most, self.max_output_tokens or most, self.max_tokens)

    def penalty(self, length: Any, alpha: Any = None) -> Any:
        """Every token lowers a probability, so without this short answers win (Wu et al., 2016)."""
        base = length if self.published_search else (5 + length) / 6
        return base ** (self.length_penalty if alpha is None else alpha)

    def confidence(self, score: float, tokens: int) -> float:
        """From a hypothesis's score, by undoing the length penalty. `tokens` has the end mark."""
        return math.exp(min(score, 0) * self.penalty(tokens) / tokens)

    def as_task(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*NAMING, *SEARCH_RULES)}

    def choices(self, task: str) -> list["Settings"]:
        """The ways in which the model does this task, the chosen one first."""
        others = (replace(self, **each) for each in self.tasks if each["task"] == task)
        return [self] * (self.task == task) + [each for each in others if each != self]

    def for_task(self, task: str, target_lang: str | None = None) -> "Settings":
        """The settings with which the model does this task, or an error that says what it can."""
        if not (choices := self.choices(task)):
            raise self._cannot(task)
        if task != "translate" or (len(choices) == 1 and choices[0].target_lang is None):
            return choices[0]
        if target_lang is None and (choices[0] is self or len(choices) == 1):
            return choices[0]
        if target_lang is None and self.task is None and self.language_tokens:
            return self  # Each text may yet choose for itself.
        best = max(choices, key=lambda each: preference(target_lang, each.target_lang))
        if not preference(target_lang, best.target_lang):
            raise self._no_target(target_lang)
        return best

    def as_source(self, text: str) -> str:
        """What the model reads: the text after the prefix, unless it is blank or has its own."""
        if not text.strip() or self.language_token(text):
            return text
        if self.task is None:
            raise self._no_target(None)
        return self.prefix + text

    @property
    def language_tokens(self) -> list[str]:
        return [each["prefix"] for each in self.tasks if LANGUAGE_TOKEN.fullmatch(each["prefix"])]

    def language_token(self, text: str) -> str:
        """The token, such as ">>fra<<", with which the text chooses its own target language."""
        if not (found := LANGUAGE_TOKEN.match(text)) or not (known := self.language_tokens):
            return ""
        if found[0] not in known:
            raise InputError(f"The model has no {found[0]!r:.40}. It has: {' '.join(known)}")
        return found[0]

    def _no_target(self, asked: str | None) -> InputError:
        known = dict.fromkeys(filter(None, (x.target_lang for x in self.choices("translate"))))
        if len(known) == 1:
            return InputError(
                f"The model writes {next(iter(known))}, not {asked!r:.40}. Use another."
            )
        problem = f"does not write {asked!r:.40}" if asked else "writes several languages"
        return InputError(
            f"The model {problem}. Choose one with --target-lang: {', '.join(known)}."
        )

    def _cannot(self, task: str) -> InputError:
        if task not in MODELS_FOR:
            return InputError(f"There is no task {task!r}. Choose from: {', '.join(MODELS_FOR)}.")
        able = " and ".join(name for name in MODELS_FOR if self.choices(name))
        return InputError(
            f"The model cannot {task}, only {able}. Models that can: {MODELS_FOR[task]}. Or train "
            f"one, with `train --task {task}`."
        )


def check_beam(beam: int, n_best: int = 1) -> None:
    if not 1 <= beam <= MAX_BEAM:
        raise InputError(f"The beam must be between 1 and {MAX_BEAM}, not {beam}.")
    if not 1 <= n_best <= beam:
        raise InputError(
            f"n-best must be between 1 and the beam ({beam}), not {n_best}. "
            "Ask for fewer, or widen the beam."
        )
