"""From token ids to vectors that know their place (paper, sections 3.4 and 3.5)."""

from typing import Any

import keras
import numpy as np
from keras import ops

from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.parts import Composite, part
from keras_transformer.layers.positions import count_positions, position_encoding, token_table


@part("positions", "sinusoidal")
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
class PositionalEmbedding(Composite):
    """A token's vector, times sqrt(d_model), plus its position's vector.

    Args:
        vocab_size: None if the input is vectors already, such as frames of sound.
        positions: "sinusoidal", "learned" for up to `max_positions`, "rotary", or a layer.
        embedding: Another layer's `.embedding`, to share its token vectors.
    """

    def __init__(
        self,
        vocab_size: int | None,
        d_model: int,
        *,
        positions: str | keras.layers.Layer = "sinusoidal",
        max_positions: int = 512,
        pad_id: int = 0,
        embedding: keras.layers.Embedding | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocab_size = vocab_size
        self.d_model = d_model
        self.positions = positions
        self.max_positions = max_positions
        self.pad_id = pad_id
        self.embedding = embedding or self.make("tokens", token_table, vocab_size, d_model)
        self.encoding = self.make("positions", position_encoding, positions, d_model, max_positions)

    def build(self, input_shape: Shape) -> None:
        for layer in (self.embedding, self.encoding):
            if not layer.built:
                layer.build(input_shape)

    def call(self, ids: Tensor, positions: Tensor | None = None) -> Tensor:
        if positions is None:
            positions = count_positions(ids, self.encoding)  # 0, 1, 2...
        tokens = self.embedding(ids)
        if self.vocab_size:
            tokens *= self.d_model**0.5
        return tokens + self.encoding(positions)  # (batch, length, d_model)

    def compute_mask(self, ids: Tensor, previous_mask: Tensor | None = None) -> Tensor:
        return ops.not_equal(ids, self.pad_id) if self.vocab_size else previous_mask

    def get_config(self) -> dict[str, Any]:
        names = ("vocab_size", "d_model", "positions", "max_positions", "pad_id")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
