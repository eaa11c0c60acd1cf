"""Text in and out of a published language model."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import tokenizers

from keras_transformer.decoding import rules
from keras_transformer.decoding.generator import Messages, TextGenerator
from keras_transformer.decoding.sampling import draw
from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.models import LanguageModel
from keras_transformer.models.pretrained.chat_template import ChatEncoder
from keras_transformer.models.pretrained.generation import generation_keys, read_generation
from keras_transformer.models.pretrained.known_keys import (
    CONTINUING,
    SAMPLING,
    check_keys,
    unsupported,
)
from keras_transformer.models.pretrained.loader import read_config
from keras_transformer.models.pretrained.tokenizer_config import ABOUT, read_about, read_tokenizer


class PublishedGenerator(TextGenerator):
    """A checkpoint of the Llama or GPT-2 family. Its weights are read when they are first used."""

    def __init__(
        self, schema: Any, read_model: Callable[[Repository], LanguageModel], repository: Repository
    ) -> None:
        self.repository, self._read_model = repository, read_model
        self.called = repository.name
        config = read_config(repository, repository.family, schema)
        self.window, self._vocab_size = config.window, config.vocab_size
        self.tokenizer = _read_tokenizer(repository, config.vocab_size)
        self._generation = read_generation(repository, CONTINUING)
        self.end_ids = set(self._generation.eos_token_id)

    @cached_property
    def model(self) -> LanguageModel:
        return self._read_model(self.repository)

    @cached_property
    def _chat(self) -> ChatEncoder:
        return ChatEncoder(self.repository, self.tokenizer)

    def _draw(self, ids: list[int], temperature: float, top_p: float, seed: int) -> Iterator[int]:
        """The caller says whether to sample. The checkpoint's other settings hold."""
        if temperature > 0:
            check_keys(self.repository, *generation_keys(self.repository), SAMPLING)
        own, size = self._generation, self._vocab_size
        in_force = rules.never_saying(own.bad_words, size)
        if own.no_repeat_ngram_size:
            in_force.append(rules.no_repeats(own.no_repeat_ngram_size, size))
        if (fewest := own.fewest(len(ids))) > 0:
            in_force += [rules.at_least(len(ids) - 1 + fewest, end, size) for end in self.end_ids]
        more: dict[str, Any] = {
            "repetition_penalty": own.repetition_penalty,
            "top_k": own.top_k,
            "min_p": own.min_p,
        }
        return draw(self._reader, ids, temperature, top_p, seed, in_force, self.window, **more)

    def _limit(self, prompt_length: int, max_tokens: int | None) -> int:
        """The whole text must fit the window: a chat that lost its beginning would go wrong."""
        room = self.window - prompt_length
        if room < (max_tokens or 1):
            fix = f", or ask for at most {room:,} new tokens" if room > 0 else ""
            raise InputError(
                f"The prompt's {prompt_length:,} tokens and {max_tokens or 1:,} more do not fit "
                f"the model's window of {self.window:,}. Shorten the prompt{fix}."
            )
        return max_tokens or min(
            self.max_tokens, room, self._generation.most(prompt_length) or room
        )

    def encode(self, prompt: str | Messages, chat: bool = False) -> list[int]:
        """The ids that the model reads. With `chat`, its template puts marks around the prompt."""
        messages = _checked_messages(prompt)
        is_plain = isinstance(prompt, str) and not chat
        try:
            ids = self.tokenizer.encode(prompt).ids if is_plain else self._chat.encode(messages)
        except (TypeError, UnicodeError):
            raise InputError("The prompt is not valid Unicode. Give it as UTF-8.") from None
        if not ids:
            raise InputError("The prompt gives the model no tokens. Give it some text.")
        return ids

    def decode(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids)


def _checked_messages(prompt: str | Messages) -> Messages:
    def is_message(each: object) -> bool:
        fields = ("role", "content")
        return isinstance(each, Mapping) and all(isinstance(each.get(f), str) for f in fields)

    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    if not (prompt and isinstance(messages, list | tuple) and all(map(is_message, messages))):
        raise InputError(
            'The prompt must be some text, or a list of messages like {"role": "user", "content": '
            f'"Hello"}}, not {prompt!r:.60}.'
        )
    return messages


def _read_tokenizer(repository: Repository, vocab_size: int) -> tokenizers.Tokenizer:
    tokenizer, key = read_tokenizer(repository), "clean_up_tokenization_spaces"
    if read_about(repository).get(key) and not isinstance(tokenizer.model, tokenizers.models.BPE):
        raise unsupported(repository, ABOUT, key, True)  # It would take back what was streamed.
    if (size := tokenizer.get_vocab_size()) > vocab_size:
        raise InputError(
            f"{repository.name} has a tokenizer of {size:,} tokens for a model of {vocab_size:,}. "
            "Give files that belong together."
        )
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
