"""Drawing the next token by chance, and continuing a prompt with a language model."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

import keras
import numpy as np
import tensorflow as tf

from keras_transformer.decoding import rules
from keras_transformer.decoding.cache import Cache
from keras_transformer.decoding.reader import Reader
from keras_transformer.decoding.sampling_checks import check_sampling
from keras_transformer.decoding.search import IMPOSSIBLE, may_change
from keras_transformer.errors import InputError
from keras_transformer.layers.common import Tensor
from keras_transformer.layers.positions import LearnedPositions


def sample(
    logits: Tensor,
    temperature: float,
    top_p: float,
    seed: Tensor,
    top_k: int = 0,
    min_p: float = 0.0,
) -> Tensor:
    """A token for each row of (rows, vocab_size). The same `seed`, two numbers, draws the same.

    A temperature below 1 favours the likely tokens, and 0 takes the likeliest. Only the fewest
    tokens whose probabilities add up to `top_p` are drawn from (Holtzman et al., 2020). They are
    among the `top_k` likeliest, and at least `min_p` times as likely as the first.
    """
    if temperature == 0:
        return tf.argmax(logits, axis=-1, output_type=tf.int32)
    logits = (logits - tf.reduce_max(logits, axis=-1, keepdims=True)) / max(temperature, 1e-30)
    if 0 < top_k < logits.shape[-1]:
        logits = tf.where(logits < tf.math.top_k(logits, top_k).values[:, -1:], IMPOSSIBLE, logits)
    if top_p < 1:
        ranked = tf.sort(logits, direction="DESCENDING")
        needed = tf.cumsum(tf.nn.softmax(ranked), axis=-1, exclusive=True) < top_p
        least = tf.reduce_min(tf.where(needed, ranked, math.inf), axis=-1, keepdims=True)
        logits = tf.where(logits < least, IMPOSSIBLE, logits)
    if min_p > 0:
        logits = tf.where(logits < math.log(min_p), IMPOSSIBLE, logits)
    return tf.random.stateless_categorical(logits, 1, seed, tf.int32)[:, 0]


def generate(
    model: keras.Model,
    prompt_ids: Sequence[int],
    max_tokens: int,
    *,
    end_id: int | None = None,
    temperature: float = 0.0,
    top_p: float = 1.0,
    no_repeats: int = 0,
    seed: int = 0,
) -> list[int]:
    """The ids with which a `LanguageModel` continues a prompt, up to `end_id` or `max_tokens`.

    Args:
        temperature: 0 takes the likeliest token each time, and 1 draws by the probabilities.
        top_p: Draw only from the likeliest tokens whose probabilities add up to this.
        no_repeats: No run of so many tokens may come twice.
    """
    ids = _checked_prompt(model, prompt_ids, max_tokens)
    check_sampling(temperature, top_p)
    vocab_size = model.stack.pos_embedding.vocab_size
    in_force = [rules.no_repeats(no_repeats, vocab_size)] if no_repeats > 0 else []
    if model.pad_id not in (None, end_id):
        in_force.append(rules.never([model.pad_id], vocab_size))
    drawn = draw(Reader(model), ids, temperature, top_p, seed, in_force)
    return list(takewhile(lambda token: token != end_id, islice(drawn, max(max_tokens, 0))))


def draw(
    reader: Reader,
    ids: list[int],
    temperature: float,
    top_p: float,
    seed: int,
    in_force: Sequence[rules.Rule] = (),
    window: int | None = None,
    *,
    repetition_penalty: float = 1.0,
    top_k: int = 0,
    min_p: float = 0.0,
) -> Iterator[int]:
    """The tokens that follow `ids`, each when it is asked for, for as long as the rules allow.

    With a `window`, the model reads only so many of the latest tokens. Each then moves to a new
    position at every step, so the cache no longer helps.
    """
    text, cache = list(ids), reader.empty
    while True:  # The first pass takes the whole prompt.
        if window and len(text) > window:
            ids, cache = text[-window:], reader.empty
        logits, cache = reader.read(ids, cache)
        so_far = cache.target_ids, cache.target_ids.shape[2] - 1
        logits = rules.obey(in_force, rules.penalized(repetition_penalty, logits, *so_far), *so_far)
        if in_force and tf.reduce_max(logits) == IMPOSSIBLE:
            return
        ids = [int(sample(logits[0], temperature, top_p, (seed, len(text)), top_k, min_p)[0])]
        text += ids
        yield ids[0]


def continue_greedily(
    model: keras.Model,
    prompts: tf.RaggedTensor,
    max_tokens: int,
    end_id: int,
    in_force: Sequence[rules.Rule],
    window: int,
) -> Tensor:
    """`draw` at a temperature of 0, for a batch and inside a graph. -> (batch, length)

    Each row is a prompt, its continuation, and then end marks. All rows move on together from the
    end of the shortest prompt, and a longer one takes its own next token in place of the model's.
    So no padding comes before a token. An empty prompt is not continued.
    """
    lengths = tf.cast(prompts.row_lengths(), tf.int32)
    given = tf.pad(prompts.to_tensor(end_id), [(0, 0), (0, max_tokens)], constant_values=end_id)
    empty, parents = model.start(tf.size(lengths)), tf.zeros_like(lengths)[:, None]

    def advance(ids: Tensor, is_open: Tensor, cache: Cache) -> tuple[Tensor, Tensor, Cache]:
        length = tf.shape(ids)[1]
        cache = tf.cond(length > window, lambda: empty, lambda: cache)
        cached = tf.shape(cache.target_ids)[2]
        unread = ids[:, None, tf.maximum(length - window, cached) :]
        logits, cache = model.step(unread, parents, cached, cache)
        logits = rules.obey(in_force, logits, cache.target_ids, tf.shape(cache.target_ids)[2] - 1)
        best = tf.argmax(logits[:, 0], axis=-1, output_type=tf.int32)
        newest = tf.where(is_open & (length >= lengths), best, given[:, length])
        is_open &= (newest != end_id) & (length + 1 < lengths + max_tokens)
        return tf.concat([ids, newest[:, None]], axis=1), is_open, cache

    shortest = tf.reduce_min(tf.where(lengths > 0, lengths, tf.reduce_max(lengths)))
    start = (given[:, :shortest], lengths > 0, empty)
    return tf.while_loop(
        lambda ids, is_open, cache: tf.reduce_any(is_open),
        advance,
        start,
        shape_invariants=tf.nest.map_structure(may_change, start),
    )[0]


def _checked_prompt(model: keras.Model, prompt_ids: Sequence[int], max_tokens: int) -> list[int]:
    if not hasattr(model, "stack"):
        raise InputError(
            f"generate needs a LanguageModel, not {type(model).__name__}. For a Transformer, use "
            "Translator."
        )
    embedding, ids = model.stack.pos_embedding, np.asarray(prompt_ids)
    is_row = ids.ndim == 1 and ids.size and ids.dtype.kind in "iu"
    if not is_row or ids.min() < 0 or ids.max() >= embedding.vocab_size:
        raise InputError(
            f"The prompt must be a list of one or more token ids below {embedding.vocab_size:,}. "
            "Encode its text with the model's tokenizer."
        )
    limit = embedding.max_positions
    if isinstance(embedding.encoding, LearnedPositions) and ids.size + max_tokens - 1 > limit:
        raise InputError(
            f"The prompt's {ids.size:,} tokens and {max_tokens:,} more do not fit the model's "
            f"{limit:,} positions. Shorten the prompt, or lower max_tokens."
        )
    return ids.tolist()
