"""Text in and out of a published language model."""

import secrets
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, NoReturn

import tokenizers

from keras_transformer.decoding.reader import GraphReader
from keras_transformer.decoding.sampling import draw
from keras_transformer.decoding.sampling_checks import SEEDS, check_sampling
from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.models import LanguageModel
from keras_transformer.models.pretrained.chat_template import Messages, render_chat
from keras_transformer.models.pretrained.loader import read_config
from keras_transformer.translation.notices import only_generates

MAX_TOKENS = 256  # Unless the caller says.


def _refusing(task: str) -> Callable[..., NoReturn]:
    def method(self: "TextGenerator", *args: Any, **kwargs: Any) -> NoReturn:
        raise only_generates(self.repository.name, task)

    return method


class TextGenerator:
    """A checkpoint of the Llama or GPT-2 family. Its weights are read when they are first used."""

    def __init__(
        self, schema: Any, read_model: Callable[[Repository], LanguageModel], repository: Repository
    ) -> None:
        self.repository, self._read_model = repository, read_model
        config = read_config(repository, repository.family, schema)
        self.window = config.window
        self.tokenizer = _read_tokenizer(repository, config.vocab_size)
        self.end_ids = _read_end_ids(repository)

    @cached_property
    def model(self) -> LanguageModel:
        return self._read_model(self.repository)

    @cached_property
    def _reader(self) -> GraphReader:
        return GraphReader(self.model)

    def generate(
        self,
        prompt: str | Messages,
        chat: bool = False,
        temperature: float = 0.0,
        top_p: float = 1.0,
        seed: int | None = None,
        max_tokens: int | None = None,
    ) -> str:
        """The text with which the model goes on or, with `chat`, its reply.

        Args:
            prompt: A text, or a whole chat: [{"role": "user", "content": "Hello"}, ...].
            temperature: 0 takes the likeliest token each time, and 1 draws by the probabilities.
            top_p: Draw only from the likeliest tokens whose probabilities add up to this.
            seed: The same one draws the same text. By default each call draws anew.
            max_tokens: By default 256, or what the window has left, with a warning if it cuts.
        """
        return "".join(self.stream(prompt, chat, temperature, top_p, seed, max_tokens))

    def stream(
        self,
        prompt: str | Messages,
        chat: bool = False,
        temperature: float = 0.0,
        top_p: float = 1.0,
        seed: int | None = None,
        max_tokens: int | None = None,
    ) -> Iterator[str]:
        """As `generate`, but each piece of the text as soon as it is written."""
        check_sampling(temperature, top_p, seed, max_tokens)
        ids = self.encode(prompt, chat)
        room = self.window - len(ids)
        if room < (max_tokens or 1):
            fix = f", or ask for at most {room:,} new tokens" if room > 0 else ""
            raise InputError(
                f"The prompt's {len(ids):,} tokens and {max_tokens or 1:,} more do not fit the "
                f"model's window of {self.window:,}. Shorten the prompt{fix}."
            )
        seed = secrets.randbelow(SEEDS) if seed is None else seed
        drawn = draw(self._reader, ids, temperature, top_p, seed)
        written = self._until_end(drawn, max_tokens or min(MAX_TOKENS, room), not max_tokens)
        is_reply = chat or not isinstance(prompt, str)
        return whole_characters(self.tokenizer, [] if is_reply else ids, written)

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

    def _until_end(self, drawn: Iterator[int], limit: int, warns: bool) -> Iterator[int]:
        for token in islice(drawn, limit):
            if token in self.end_ids:
                return
            yield token
        if warns:
            fix = "Ask for more with max_tokens, or --max-tokens."
            fix = fix if limit == MAX_TOKENS else "The model's window is full."
            warnings.warn(f"The text was cut after {limit:,} tokens. {fix}", stacklevel=4)

    translate = translate_file = for_task = for_corpus = _refusing("translate")
    alternatives = log_probs = attention = explain = translate
    settings = property(translate)  # `evaluate` asks for these first.
    summarize, answer = _refusing("summarize"), _refusing("answer")


def whole_characters(
    tokenizer: tokenizers.Tokenizer, before: list[int], tokens: Iterable[int]
) -> Iterator[str]:
    """The text that each token adds. A token may hold part of a character, which then waits.

    Whether a token opens with a space can depend on what is `before` it.
    """
    ids = list(before)
    given = len(text := tokenizer.decode(ids))
    for token in tokens:
        ids.append(token)
        text = tokenizer.decode(ids)
        if piece := text[given:].rstrip("\N{REPLACEMENT CHARACTER}"):
            given += len(piece)
            yield piece
    if rest := text[given:]:
        yield rest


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
