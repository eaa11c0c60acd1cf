"""Projections without biases, as in T5 (Raffel et al., 2020) and most models since.

The paper's:    x W + b
Here:           x W

Make a model inside `swapped(NO_BIAS)`, and none of its projections has one.
"""

from collections.abc import Callable
from functools import partial

import keras

NO_BIAS: dict[Callable, Callable] = {
    kind: partial(kind, use_bias=False)
    for kind in (keras.layers.Dense, keras.layers.MultiHeadAttention)
}
