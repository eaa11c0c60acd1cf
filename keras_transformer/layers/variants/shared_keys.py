"""Shared keys and values, or grouped-query attention (Shazeer, 2019; Ainslie et al., 2023).

The paper's head i has its own of all three:    Attention(x W^Q_i, x W^K_i, x W^V_i)
Here the heads of a group g share two:          Attention(x W^Q_i, x W^K_g, x W^V_g)

Keys and values are all that the cache holds, so it shrinks by the size of a group.
"""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.layers.attention import MultiHeadAttention
from keras_transformer.layers.common import Shape, Tensor, serializable


@serializable
class SharedKeysAttention(MultiHeadAttention):
    """Neighbouring heads make a group. With one group, this is multi-query attention.

    No key or value is copied: a group's are broadcast over its heads.
    """

    def __init__(
        self,
        d_model: int,
        num_heads: int,
        *,
        num_groups: int = 1,
        use_bias: bool = True,
        **kwargs: Any,
    ) -> None:
        if num_groups < 1 or num_heads % num_groups:
            raise InputError(
                f"{num_heads} heads do not make {num_groups} equal groups. Give a number of groups "
                "that divides the number of heads."
            )
        super().__init__(d_model, num_heads, **kwargs)
        self.num_groups = num_groups
        del self.heads  # Keras's holds a W^K and a W^V for every head.
        dtype = self.dtype_policy.name
        self.heads = GroupedProjections(
            d_model, num_heads, num_groups, self.depth, use_bias, dtype=dtype, name="heads"
        )

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        """`keys` are (batch, groups, key_len, depth)."""
        return _all_heads(super().score(self._by_group(queries), keys[:, :, None]))

    def weighted_sum(self, weights: Tensor, values: Tensor) -> Tensor:
        return _all_heads(super().weighted_sum(self._by_group(weights), values[:, :, None]))

    def _by_group(self, x: Tensor) -> Tensor:
        """(batch, heads, length, n) -> (batch, groups, heads / groups, length, n)"""
        batch, _, *rest = ops.shape(x)
        return tf.reshape(x, (batch, self.num_groups, self.num_heads // self.num_groups, *rest))


def _all_heads(x: Tensor) -> Tensor:
    batch, groups, in_group, *rest = ops.shape(x)
    return tf.reshape(x, (batch, groups * in_group, *rest))


class GroupedProjections(keras.layers.Layer):
    """Holds W^Q and W^O for each head, and W^K and W^V for each group."""

    def __init__(
        self, d_model: int, heads: int, groups: int, depth: int, use_bias: bool, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)

        def dense(name: str, equation: str, *shape: int) -> keras.layers.EinsumDense:
            bias_axes = equation.partition("->bl")[2] if use_bias else None
            dtype = self.dtype_policy.name
            return keras.layers.EinsumDense(
                equation, (None, *shape), bias_axes=bias_axes, dtype=dtype, name=name
            )

        self.query_dense = dense("query", "blm,mhd->blhd", heads, depth)
        self.key_dense = dense("key", "blm,mhd->blhd", groups, depth)
        self.value_dense = dense("value", "blm,mhd->blhd", groups, depth)
        self.output_dense = dense("attention_output", "blhd,hdm->blm", d_model)

    def build(self, x_shape: Shape, context_shape: Shape) -> None:
        self.query_dense.build(x_shape)
        self.key_dense.build(context_shape)
        self.value_dense.build(context_shape)
        self.output_dense.build((None, *self.query_dense.partial_output_shape))
