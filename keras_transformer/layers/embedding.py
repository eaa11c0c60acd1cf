"""From token ids to vectors that know their place (paper, sections 3.4 and 3.5)."""

from typing import Any

import keras
import numpy as np
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.layers.common import Shape, Tensor, serializable


@serializable
class SinusoidalPositions(keras.layers.Layer):
    """PE(pos, 2i) = sin(pos / 10000^(2i / d_model)), and PE(pos, 2i + 1) is the cosine."""

    def __init__(self, d_model: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.d_model = d_model

    def call(self, positions: Tensor) -> Tensor:
        column = np.arange(self.d_model)
        frequencies = (10000 ** (-2 * (column // 2) / self.d_model)).astype("float32")
        angles = ops.cast(positions, "float32")[..., None] * frequencies  # (..., d_model)
        waves = ops.where(column % 2 == 0, ops.sin(angles), ops.cos(angles))
        return ops.cast(waves, self.compute_dtype)


@serializable
class PositionalEmbedding(keras.layers.Layer):
    """A token's vector, scaled by sqrt(d_model), plus its position's vector.

    Args:
        positions: "sinusoidal", "learned", or a layer from positions to vectors.
        max_positions: How many positions are learned. Sinusoids have no limit.
        embedding: Another layer's `.embedding`, to share its token vectors.
    """

    def __init__(
        self,
        vocab_size: int,
        d_model: int,
        *,
        positions: str | keras.layers.Layer = "sinusoidal",
        max_positions: int = 512,
        pad_id: int = 0,
        embedding: keras.layers.Embedding | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if isinstance(positions, dict):  # A layer, as a saved model holds it.
            positions = keras.layers.deserialize(positions)
        self.vocab_size = vocab_size
        self.d_model = d_model
        self.positions = positions
        self.max_positions = max_positions
        self.pad_id = pad_id
        self.embedding = embedding or self._table(vocab_size, "tokens")
        if positions == "sinusoidal":
            self.encoding = SinusoidalPositions(
                d_model, dtype=self.dtype_policy.name, name="positions"
            )
        elif positions == "learned":
            self.encoding = self._table(max_positions, "positions")
        elif isinstance(positions, keras.layers.Layer):
            self.encoding = positions
        else:
            raise InputError(f'Positions must be "sinusoidal" or "learned", not {positions!r}.')

    def _table(self, rows: int, name: str) -> keras.layers.Embedding:
        # Scaled by sqrt(d_model), a token's vector starts about as large as a position's.
        start = keras.initializers.RandomNormal(stddev=0.5 * self.d_model**-0.5)
        return keras.layers.Embedding(
            rows, self.d_model, start, dtype=self.dtype_policy.name, name=name
        )

    def build(self, input_shape: Shape) -> None:
        for layer in (self.embedding, self.encoding):
            if not layer.built:
                layer.build(input_shape)

    def call(self, ids: Tensor, positions: Tensor | None = None) -> Tensor:
        if self.positions == "learned" and (ids.shape[1] or 0) > self.max_positions:
            raise InputError(
                f"The input is {ids.shape[1]} tokens long, but only {self.max_positions} "
                "positions are learned. Raise max_positions."
            )
        if positions is None:
            positions = ops.arange(ops.shape(ids)[1])[None, :]
        tokens = self.embedding(ids) * self.d_model**0.5  # (batch, length, d_model)
        return tokens + self.encoding(positions)

    def compute_mask(self, ids: Tensor, previous_mask: Tensor | None = None) -> Tensor:
        return ops.not_equal(ids, self.pad_id)

    def get_config(self) -> dict[str, Any]:
        names = ("vocab_size", "d_model", "positions", "max_positions", "pad_id")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
