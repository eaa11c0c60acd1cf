"""Shared keys and values, or grouped-query attention (Shazeer, 2019; Ainslie et al., 2023).

The paper's head i has its own of all three:    Attention(x W^Q_i, x W^K_i, x W^V_i)
Here the heads of a group g share two:          Attention(x W^Q_i, x W^K_g, x W^V_g)

Keys and values are all that the cache holds, so it shrinks by the size of a group.
"""

from functools import partial
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.keras_private import keras_mask
from keras_transformer.layers.attention import MultiHeadAttention, attend, swap_axes
from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.kernels.positions import encoding_for, with_positions
from keras_transformer.layers.kernels.products import linear, times_keys
from keras_transformer.layers.kernels.shortcuts import cached
from keras_transformer.layers.parts import Composite, swapped
from keras_transformer.layers.variants.rotary import RotaryPositions, turn


@serializable
class SharedKeysAttention(MultiHeadAttention):
    """Neighbouring heads make a group. With one group, this is multi-query attention."""

    def __init__(self, d_model: int, num_heads: int, *, num_groups: int = 1, **kwargs: Any) -> None:
        if num_groups < 1 or num_heads % num_groups:
            raise InputError(
                f"{num_heads} heads do not make {num_groups} equal groups. Give a number of groups "
                "that divides the number of heads."
            )
        with swapped({keras.layers.MultiHeadAttention: partial(_Projections, d_model, num_groups)}):
            super().__init__(d_model, num_heads, **kwargs)
        self.num_groups = num_groups

    def call(
        self,
        x: Tensor,
        context: Tensor | None = None,
        attention_mask: Tensor | None = None,
        return_attention: bool = False,
    ) -> Tensor:
        context = x if context is None else context
        mask = keras_mask(context) if attention_mask is None else attention_mask
        score = self.score if self._is_rotary else with_positions(self, x, context)
        queries = self._turned(swap_axes(linear(x, self.heads.query_dense)))
        keys, values = cached(self.project)(context)  # (batch, groups, key_len, depth)

        # No key is copied. A group attends as one head would that had all of the group's queries.
        if mask is not None:
            rows = tf.range(self.num_heads // self.num_groups * ops.shape(x)[1])
            mask = tf.gather(mask, rows % ops.shape(mask)[1], axis=1)
        by_group = partial(regroup, count=self.num_groups)
        mixed, weights = attend(queries, keys, values, mask, lambda q, k: by_group(score(q, k)))
        output = linear(swap_axes(regroup(mixed, self.num_heads)), self.heads.output_dense)
        return (output, regroup(weights, self.num_heads)) if return_attention else output

    def project(self, context: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = super().project(context)
        return self._turned(keys), values

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        queries = regroup(queries * self.depth**-0.5, self.num_groups)
        return regroup(cached(times_keys)(queries, keys), self.num_heads)

    @property
    def _is_rotary(self) -> bool:
        return type(encoding_for(self)[0]) is RotaryPositions

    def _turned(self, x: Tensor) -> Tensor:
        """Rotary positions turn a key before the cache takes it, and not again at every step."""
        if not self._is_rotary:
            return x
        rotary, positions = encoding_for(self)
        positions = ops.arange(ops.shape(x)[2])[None] if positions is None else positions
        return turn(x, positions, rotary.frequencies)


def regroup(x: Tensor, count: int) -> Tensor:
    """(batch, heads, length, n) <-> (batch, groups, length * heads / groups, n)"""
    batch, before, length, width = ops.shape(x)
    return tf.reshape(x, (batch, count, length * before // count, width))


class _Projections(Composite):
    """Holds W^Q and W^O for each head, and W^K and W^V for each group."""

    def __init__(self, d_model: int, groups: int, heads: int, depth: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)

        def dense(name: str, equation: str, *shape: int) -> keras.layers.EinsumDense:
            outputs = equation.partition("->bl")[2]
            kind = keras.layers.EinsumDense
            return self.make(name, kind, equation, (None, *shape), bias_axes=outputs)

        self.query_dense = dense("query", "blm,mhd->blhd", heads, depth)
        self.key_dense = dense("key", "blm,mhd->blhd", groups, depth)
        self.value_dense = dense("value", "blm,mhd->blhd", groups, depth)
        self.output_dense = dense("attention_output", "blhd,hdm->blm", d_model)

    def build(self, x_shape: Shape, context_shape: Shape) -> None:
        self.query_dense.build(x_shape)
        self.key_dense.build(context_shape)
        self.value_dense.build(context_shape)
        self.output_dense.build((None, *self.query_dense.partial_output_shape))
