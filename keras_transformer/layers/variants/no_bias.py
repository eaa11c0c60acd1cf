"""Projections without biases, as in T5 (Raffel et al., 2020) and most models since.

The paper's:    x W + b
Here:           x W

Make a model inside `swapped(NO_BIAS)`, and none of its projections has one.
"""

from collections.abc import Callable
from functools import partial

import keras

NO_BIAS: dict[Callable, Callable] = {
    keras.layers.Dense: partial(keras.layers.Dense, use_bias=False),
    keras.layers.MultiHeadAttention: partial(keras.layers.MultiHeadAttention, use_bias=False),
    keras.layers.EinsumDense: lambda *args, bias_axes=None, **kwargs: keras.layers.EinsumDense(
        *args, **kwargs
    ),
}
