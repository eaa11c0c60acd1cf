"""A language model that reads one text bit by bit, and keeps its keys and values in the cache."""

from collections.abc import Callable
from functools import cached_property

import keras
import tensorflow as tf

from keras_transformer.decoding.cache import Cache
from keras_transformer.layers.common import Tensor

_AT_ONCE = 256  # Tokens of a prompt. Attention's memory grows with this times the text's length.


class Reader:
    """Runs the model eagerly, which suits a few tokens, and weights that may yet change."""

    def __init__(self, model: keras.Model) -> None:
        self.model, self.empty = model, model.start()

    def read(self, ids: list[int], cache: Cache) -> tuple[Tensor, Cache]:
        """The logits of the token after `ids`, (1, 1, vocab_size), and the cache with them in."""
        for first in range(0, len(ids), _AT_ONCE):
            logits, cache = self.step(tf.constant([[ids[first : first + _AT_ONCE]]]), cache)
        return logits, cache

    def step(self, ids: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        length = tf.shape(cache.target_ids)[2]
        return self.model.step(ids, [[0]], length, cache)


class GraphReader(Reader):
    """Runs two graphs, each for a text of any length: one reads a token, and one a prompt."""

    has_read_a_prompt = False

    def step(self, ids: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        if ids.shape[-1] == 1:
            return self._for_a_token(ids, cache)
        if self.has_read_a_prompt:
            return self._for_a_prompt(ids, cache)
        self.has_read_a_prompt = True  # A command has only one, and tracing takes seconds.
        return super().step(ids, cache)

    @cached_property
    def _for_a_token(self) -> Callable:
        return self._traced(count=1)

    @cached_property
    def _for_a_prompt(self) -> Callable:
        return self._traced(count=None)

    def _traced(self, count: int | None) -> Callable:
        ids = tf.TensorSpec((1, 1, count), tf.int32)
        signature = ids, tf.nest.map_structure(_of_any_length, self.empty)
        graph = tf.function(super().step, input_signature=signature, autograph=False)
        return graph.get_concrete_function()


def _of_any_length(x: Tensor) -> tf.TensorSpec:
    return tf.TensorSpec((*x.shape[:2], None, *x.shape[3:]), x.dtype)
