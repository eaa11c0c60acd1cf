"""Patches as tokens (Dosovitskiy et al., 2021).

The paper looks a token's vector up in a table:    E[id]
Here a square of pixels is projected to one:       flatten(patch) W + b
"""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers.common import Shape, Tensor, serializable


@serializable
class Patches(keras.layers.Layer):
    """(batch, height, width, colours) -> (batch, patches, d_model), in reading order."""

    def __init__(self, size: int, d_model: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size, self.d_model = size, d_model
        self.project = keras.layers.Dense(d_model, dtype=self.dtype_policy.name, name="project")

    def build(self, input_shape: Shape) -> None:
        self.project.build((None, self.size**2 * (input_shape[-1] or 0)))

    def cut(self, pictures: Tensor) -> Tensor:
        """-> (batch, patches, size * size * colours)"""
        _, height, width, colours = pictures.shape
        rows, columns = height // self.size, width // self.size
        grid = ops.reshape(pictures, (-1, rows, self.size, columns, self.size * colours))
        return ops.reshape(ops.swapaxes(grid, 2, 3), (-1, rows * columns, self.size**2 * colours))

    def call(self, pictures: Tensor) -> Tensor:
        return self.project(self.cut(pictures))
