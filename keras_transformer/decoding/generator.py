"""A language model with its tokenizer: a prompt in, and the text that follows it out."""

import secrets
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from types import SimpleNamespace
from typing import Any, NoReturn

import keras
import tensorflow as tf

from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer, checked_texts
from keras_transformer.decoding import rules
from keras_transformer.decoding.reader import GraphReader
from keras_transformer.decoding.sampling import continue_greedily, draw
from keras_transformer.decoding.sampling_checks import SEEDS, check_sampling
from keras_transformer.decoding.translator import graph
from keras_transformer.errors import InputError
from keras_transformer.layers.common import Tensor
from keras_transformer.translation.notices import only_generates

MAX_TOKENS = 256  # Unless the caller says.
Messages = Sequence[Mapping[str, str]]  # Each has a "role", such as "user", and a "content".


def _refusing(task: str) -> Callable[..., NoReturn]:
    def method(self: "TextGenerator", *args: Any, **kwargs: Any) -> NoReturn:
        raise only_generates(self.called, task)

    return method


class TextGenerator:
    """`generate` and `stream`, for a model of your own and for a published one alike."""

    model: Any
    window: int  # How many tokens the model reads at once.
    end_ids: set[int]
    max_tokens = MAX_TOKENS
    called = "This model"  # In messages.
    in_force: Sequence[rules.Rule] = ()

    def encode(self, prompt: str | Messages, chat: bool = False) -> list[int]:
        """The ids that the model reads."""
        raise NotImplementedError

    def decode(self, ids: list[int]) -> str:
        raise NotImplementedError

    def _limit(self, prompt_length: int, max_tokens: int | None) -> int:
        """How many tokens may follow the prompt."""
        return max_tokens or self.max_tokens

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
            max_tokens: By default 256, or what there is room for, with a warning if it cuts.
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
        limit = self._limit(len(ids), max_tokens)
        seed = secrets.randbelow(SEEDS) if seed is None else seed
        drawn = self._draw(ids, temperature, top_p, seed)
        is_full = limit < self.max_tokens and len(ids) + limit == self.window
        written = self._until_end(drawn, limit, not max_tokens, is_full)
        is_reply = chat or not isinstance(prompt, str)
        return whole_characters(self, [] if is_reply else ids[-self.window :], written)

    def _draw(self, ids: list[int], temperature: float, top_p: float, seed: int) -> Iterator[int]:
        return draw(self._reader, ids, temperature, top_p, seed, self.in_force, self.window)

    def _until_end(
        self, drawn: Iterator[int], limit: int, warns: bool, is_full: bool
    ) -> Iterator[int]:
        for token in islice(drawn, limit):
            if token in self.end_ids:
                return
            yield token
        if warns:
            fix = "Ask for more with max_tokens, or --max-tokens."
            fix = "The model's window is full." if is_full else fix
            warnings.warn(f"The text was cut after {limit:,} tokens. {fix}", stacklevel=4)

    translate = translate_file = for_task = for_corpus = _refusing("translate")
    alternatives = log_probs = attention = explain = translate
    settings = property(translate)  # `evaluate` asks for these first.
    summarize, answer = _refusing("summarize"), _refusing("answer")


class Generator(tf.Module, TextGenerator):
    """A `LanguageModel` and its tokenizer. Call it on a batch of prompts, or use `generate`.

    The model reads the last `max_positions` tokens of the text, so make that the length that it
    was trained on. It writes until the end mark, or for `max_tokens`. The model is not copied, so
    further training shows at once.
    """

    def __init__(
        self, model: keras.Model, tokenizer: Tokenizer, max_tokens: int = MAX_TOKENS
    ) -> None:
        super().__init__(name="generator")
        _check_parts(model, tokenizer)
        check_sampling(0, 1, max_tokens=max_tokens)
        if not model.built:
            model.build(None)
        self.tokenizer, self.max_tokens = tokenizer, int(max_tokens)
        self.window = model.stack.pos_embedding.max_positions
        marks = {tokenizer.pad_id, tokenizer.unknown_id, tokenizer.start_id} - self.end_ids
        # As in `Translator`, only the weights are tracked, for TensorFlow Serving's sake.
        rule = rules.never(list(marks), tokenizer.vocab_size)
        self._untracked = SimpleNamespace(model=model, in_force=[rule])
        self.weights = [weight.value for weight in model.weights]

    model = property(lambda self: self._untracked.model)
    in_force = property(lambda self: self._untracked.in_force)
    end_ids = property(lambda self: {self.tokenizer.end_id})

    @graph(tf.TensorSpec(None, tf.string))
    def __call__(self, text: Tensor) -> Tensor:
        """A prompt, or a batch of them -> their greedy continuations, in the same shape."""
        return tf.reshape(self.serve(tf.reshape(text, [-1]))["continuation"], tf.shape(text))

    @graph(tf.TensorSpec([None], tf.string))
    def serve(self, text: Tensor) -> dict[str, Tensor]:
        count, end_id = tf.size(text), self.tokenizer.end_id
        text = tf.concat([text, tf.fill([1 - tf.minimum(count, 1)], "")], axis=0)  # At least one.
        prompts = self.tokenizer.encode(text)[:, -self.window :]
        ids = continue_greedily(
            self.model, prompts, self.max_tokens, end_id, self.in_force, self.window
        )
        # Whether a token opens with a space can depend on what is before it, so decode both.
        whole, given = self.tokenizer.decode(ids), self.tokenizer.decode(prompts.to_tensor(end_id))
        start, stop = tf.strings.length(given), tf.strings.length(whole)
        start = tf.minimum(start, stop)
        return {"continuation": tf.strings.substr(whole, start, stop - start)[:count]}

    def encode(self, prompt: str | Messages, chat: bool = False) -> list[int]:
        if chat:
            raise InputError("This model has no chat template. Leave out --chat, or chat=True.")
        if not isinstance(prompt, str) or not prompt:
            raise InputError(
                f"The prompt must be some text, not {prompt!r:.60}. For a batch of prompts, call "
                "the generator itself."
            )
        return self.tokenizer.encode(checked_texts(prompt)).to_list()[0]

    def decode(self, ids: list[int]) -> str:
        return self.tokenizer.decode(tf.constant([ids], tf.int32)).numpy()[0].decode()


def _check_parts(model: keras.Model, tokenizer: Tokenizer) -> None:
    if not hasattr(model, "stack") or not isinstance(tokenizer, Tokenizer):
        raise InputError(
            "Generator takes a LanguageModel and a tokenizer from Tokenizer.learn, not a "
            f"{type(model).__name__} and a {type(tokenizer).__name__}. For a Transformer, use "
            "Translator."
        )
    if (size := model.stack.pos_embedding.vocab_size) != tokenizer.vocab_size:
        raise InputError(
            f"The model has a vocabulary of {size}, and the tokenizer one of "
            f"{tokenizer.vocab_size}. Make the model with vocab_size=tokenizer.vocab_size."
        )
    if model.pad_id not in (None, tokenizer.pad_id):
        raise InputError(
            f"The model pads with id {model.pad_id}, and the tokenizer with {tokenizer.pad_id}. "
            "Make the model with no pad_id."
        )


def whole_characters(tokenizer: Any, before: list[int], tokens: Iterable[int]) -> Iterator[str]:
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
