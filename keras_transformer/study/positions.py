"""Simpler ways to tell a token its place. Each maps positions (...) to vectors (..., 1), which are
added to every column of the token's embedding."""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers.common import Tensor, serializable


@serializable
class IndexPositions(keras.layers.Layer):
    """The position times `scale`: 1 for the raw index, 1 / longest for 0 to 1, and 0 for none."""

    def __init__(self, scale: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale = scale

    def call(self, positions: Tensor) -> Tensor:
        return self.scale * ops.cast(positions, self.compute_dtype)[..., None]
