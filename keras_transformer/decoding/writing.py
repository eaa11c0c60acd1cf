"""From a source's ids to those of its best outputs: the model, the rules and a search together."""

from functools import partial
from typing import Any

import keras
import tensorflow as tf

from keras_transformer.backend.common import Tensor
from keras_transformer.decoding.cache import Cache, transposed_once
from keras_transformer.decoding.published_search import published_search
from keras_transformer.decoding.rules import at_least, never, no_repeats, obey, opening_with
from keras_transformer.decoding.search import beam_search
from keras_transformer.text import Tokenizer
from keras_transformer.translation.settings import Settings

Rules = dict[str, Tensor]  # One task's values of SEARCH_RULES. They replace those of the Settings.


def longest_output(source_length: Tensor, settings: Settings, rules: Rules) -> Tensor:
    """The most tokens that an output may have."""
    most = tf.cast(rules["length_ratio"] * tf.cast(source_length, tf.float32), tf.int32) + 10
    own = rules["max_output_tokens"]
    return tf.minimum(tf.where(own > 0, tf.minimum(most, own), most), settings.max_tokens)


def write_ids(
    model: keras.Model,
    marks: Tokenizer,
    settings: Settings,
    rules: Rules,
    source_ids: Tensor,
    limits: Tensor,
    beam: Tensor,
    n_best: Tensor,
    room: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Run the encoder once, then the decoder one token at a time. Gives ids and scores."""
    grow, size = room is None, marks.vocab_size
    always = [
        never(marks.banned_ids, size),
        at_least(rules["min_output_tokens"], marks.end_id, size),
    ]
    largest = max(each["no_repeat_ngram"] for each in (settings.as_task(), *settings.tasks))
    unrepeated = [no_repeats(rules["no_repeat_ngram"], size, largest)]

    def step(ids: Tensor, parents: Tensor, index: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        logits, cache = model.step(ids, parents, index, cache, grow)
        under = partial(obey, logits=tf.nn.log_softmax(logits), ids=cache.target_ids, index=index)
        if largest:
            log_probs = tf.cond(
                tf.convert_to_tensor(rules["no_repeat_ngram"] > 0),
                lambda: under(always + unrepeated),
                lambda: under(always),
            )
            log_probs = tf.ensure_shape(log_probs, logits.shape)
        else:
            log_probs = under(always)
        if settings.first_id is not None:
            log_probs = opening_with(settings.first_id, log_probs, index)
        return log_probs, cache

    search: Any = partial(beam_search, n_best=n_best)
    if settings.published_search:
        search = partial(published_search, early_stopping=rules["early_stopping"])
    cache = model.encode(source_ids, beam, 0 if grow else room)
    with transposed_once(model):
        found = search(
            step,
            cache,
            limits,
            beam=beam,
            start_id=marks.start_id,
            end_id=marks.end_id,
            alpha=rules["length_penalty"],
            room=room,
        )
    return found.ids, found.scores
