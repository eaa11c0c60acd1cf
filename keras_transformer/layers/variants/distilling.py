"""Distilling (Zhou et al., 2021), which halves a sequence between two layers of an encoder.

The paper hands a layer's output on as it is:    x
Here it is filtered along time, and pooled:      MaxPool(ELU(Conv1D(x)))
"""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers.common import Shape, Tensor, serializable


def with_neighbours(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """What is before, at and after each place. Either end is its own neighbour."""
    return ops.concatenate([x[:, :1], x[:, :-1]], 1), x, ops.concatenate([x[:, 1:], x[:, -1:]], 1)


@serializable
class Distilling(keras.layers.Layer):
    """(batch, length, d_model) -> (batch, length / 2, d_model). Both steps are 3 places wide."""

    def __init__(self, d_model: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.d_model = d_model
        self.filter = keras.layers.Dense(
            d_model, "elu", dtype=self.dtype_policy.name, name="filter"
        )

    def build(self, x_shape: Shape) -> None:
        self.filter.build((None, None, 3 * self.d_model))

    def call(self, x: Tensor) -> Tensor:
        x = self.filter(ops.concatenate(with_neighbours(x), axis=-1))  # A convolution.
        before, at, after = with_neighbours(x)
        return ops.maximum(ops.maximum(before, at), after)[:, ::2]
