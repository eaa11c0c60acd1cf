"""ProbSparse attention (Zhou et al., 2021), for long sequences.

The paper's compares all L queries with all L keys:    L^2 scores
Here only the c ln L most peaked queries attend:       about 2 c L ln L scores

A query whose scores are all alike would get the mean of the values, so the others are given that.
How peaked a query is, max(scores) - mean(scores), is judged on a sample of c ln L keys. Informer
draws a sample for each query at each call. We keep one for all, so that results repeat.
"""

import math
from typing import Any

import numpy as np
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.keras_private import keras_mask
from keras_transformer.layers.attention import MultiHeadAttention, linear, masked_softmax, swap_axes
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.masks import for_each_head


@serializable
class ProbSparseAttention(MultiHeadAttention):
    """`factor` is c. Its weights are those of the chosen queries: (batch, heads, chosen, key_len).

    A mask limits what a query reads, but not which queries are chosen. So in a decoder, later
    inputs do have a say, and it suits only one that is not given its own targets.
    """

    def __init__(self, d_model: int, num_heads: int, *, factor: int = 5, **kwargs: Any) -> None:
        super().__init__(d_model, num_heads, **kwargs)
        self.factor = factor

    def few(self, length: int | None) -> int:
        if length is None:
            raise InputError(
                "ProbSparse attention needs inputs of a fixed length. Pad them to one."
            )
        return min(length, self.factor * math.ceil(math.log(max(length, 2))))

    def choose(self, queries: Tensor, keys: Tensor) -> Tensor:
        """The places of the most peaked queries. -> (batch, heads, chosen)"""
        count, length = self.few(keys.shape[2]), keys.shape[2]
        sample = np.random.default_rng(0).choice(length, count, replace=False)
        scores = tf.stop_gradient(self.score(queries, tf.gather(keys, sample, axis=2)))
        peak = ops.max(scores, axis=-1) - ops.mean(scores, axis=-1)
        return tf.math.top_k(peak, self.few(queries.shape[2])).indices

    def call(  # type: ignore[override]
        self,
        x: Tensor,
        context: Tensor | None = None,
        attention_mask: Tensor | None = None,
        return_attention: bool = False,
    ) -> Tensor:
        context = x if context is None else context
        mask = keras_mask(context) if attention_mask is None else attention_mask
        queries = swap_axes(linear(x, self.heads.query_dense))
        keys, values = self.project(context)
        # Multiplying by this picks the chosen rows out, and by its transpose puts them back.
        pick = tf.one_hot(self.choose(queries, keys), x.shape[1], dtype=queries.dtype)

        if mask is None:
            mean = ops.mean(values, axis=2, keepdims=True)
        else:
            mask = for_each_head(mask, (*queries.shape[:3], keys.shape[2]))
            allowed = ops.cast(mask, values.dtype)
            mean = allowed @ values / ops.maximum(ops.sum(allowed, axis=-1, keepdims=True), 1)
            if mask.shape[2] != 1:
                mask = pick @ allowed > 0  # The chosen rows, which differ from head to head.

        weights = masked_softmax(self.score(pick @ queries, keys), mask)
        mixed = self.weighted_sum(weights, values)
        is_lazy = 1 - ops.sum(pick, axis=2)[..., None]
        mixed = tf.matmul(pick, mixed, transpose_a=True) + is_lazy * mean
        output = linear(swap_axes(mixed), self.heads.output_dense)
        return (output, weights) if return_attention else output
