"""Text in and out of a published language model."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import tokenizers

from keras_transformer.decoding.generator import Messages, TextGenerator
from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.models import LanguageModel
from keras_transformer.models.pretrained.chat_template import render_chat
from keras_transformer.models.pretrained.loader import read_config


class PublishedGenerator(TextGenerator):
    """A checkpoint of the Llama or GPT-2 family. Its weights are read when they are first used."""

    def __init__(
        self, schema: Any, read_model: Callable[[Repository], LanguageModel], repository: Repository
    ) -> None:
        self.repository, self._read_model = repository, read_model
        self.called = repository.name
        config = read_config(repository, repository.family, schema)
        self.window = config.window
        self.tokenizer = _read_tokenizer(repository, config.vocab_size)
        self.end_ids = _read_end_ids(repository)

    @cached_property
    def model(self) -> LanguageModel:
        return self._read_model(self.repository)

    def _limit(self, prompt_length: int, max_tokens: int | None) -> int:
        """The whole text must fit the window: a chat that lost its beginning would go wrong."""
        room = self.window - prompt_length
        if room < (max_tokens or 1):
            fix = f", or ask for at most {room:,} new tokens" if room > 0 else ""
            raise InputError(
                f"The prompt's {prompt_length:,} tokens and {max_tokens or 1:,} more do not fit "
                f"the model's window of {self.window:,}. Shorten the prompt{fix}."
            )
        return max_tokens or min(self.max_tokens, room)

    def encode(self, prompt: str | Messages, chat: bool = False) -> list[int]:
        """The ids that the model reads. With `chat`, its template puts marks around the prompt."""
        messages = _checked_messages(prompt)
        is_plain = isinstance(prompt, str) and not chat
        text = prompt if is_plain else render_chat(self.repository, messages)
        try:
            ids = self.tokenizer.encode(text, add_special_tokens=is_plain).ids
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
    path = repository.need("tokenizer.json")
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing more exact.
        raise repository.damaged(path.name, error) from None
    if (size := tokenizer.get_vocab_size()) > vocab_size:
        raise InputError(
            f"{repository.name} has a tokenizer of {size:,} tokens for a model of {vocab_size:,}. "
            "Give files that belong together."
        )
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def _read_end_ids(repository: Repository) -> set[int]:
    """A chat model may list the end of a turn only among its settings for generating."""
    for name in filter(repository.find, ("generation_config.json", "config.json")):
        if (found := repository.read_json(name).get("eos_token_id")) is not None:
            ids = found if isinstance(found, list) else [found]
            if not all(isinstance(each, int) for each in ids):
                raise repository.damaged(name, f"eos_token_id is {found!r:.60}")
            return set(ids)
    return set()
