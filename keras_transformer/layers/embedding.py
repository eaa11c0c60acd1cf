"""From token ids to vectors that know their place, and back (paper, sections 3.4 and 3.5)."""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers.common import Shape, Tensor, check_not_quantized, serializable
from keras_transformer.layers.kernels.products import matmul
from keras_transformer.layers.parts import part_class
from keras_transformer.layers.positions import LearnedPositions, count_positions


@serializable
class PositionalEmbedding(keras.layers.Layer):
    """A token's vector, times sqrt(d_model), plus its position's vector.

    Args:
        vocab_size: None if the input is vectors already, such as frames of sound.
        positions: "sinusoidal", "learned" for up to `max_positions`, "rotary", or a layer.
        pad_id: The id that Keras's mask marks as padding, or None if there is none.
        embedding: Another layer's `.embedding`, to share its token vectors.
    """

    def __init__(
        self,
        vocab_size: int | None,
        d_model: int,
        *,
        positions: str | dict | keras.layers.Layer = "sinusoidal",
        max_positions: int = 512,
        pad_id: int | None = 0,
        embedding: keras.layers.Embedding | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocab_size = vocab_size
        self.d_model = d_model
        self.positions = positions
        self.max_positions = max_positions
        self.pad_id = pad_id
        dtype = self.dtype_policy.name

        if embedding is not None:
            self.embedding = embedding
        elif vocab_size is not None:
            self.embedding = keras.layers.Embedding(
                vocab_size, d_model, _starting_values(d_model), dtype=dtype, name="tokens"
            )
        else:
            self.embedding = keras.layers.Identity(dtype=dtype, name="tokens")
            self.embedding.input_spec = keras.InputSpec(shape=(None, None, d_model))

        if isinstance(positions, keras.layers.Layer):
            self.encoding = positions
        elif isinstance(positions, dict):  # A layer, as a saved model holds it.
            self.encoding = keras.layers.deserialize(positions)
        elif positions == "learned":
            self.encoding = LearnedPositions(
                max_positions, d_model, _starting_values(d_model), dtype=dtype, name="positions"
            )
        else:
            encoding_class = part_class("positions", positions)
            self.encoding = encoding_class(d_model, dtype=dtype, name="positions")

    def build(self, input_shape: Shape) -> None:
        for layer in (self.embedding, self.encoding):
            if not layer.built:
                layer.build(input_shape)

    def call(self, ids: Tensor, positions: Tensor | None = None) -> Tensor:
        if positions is None:
            positions = count_positions(ids, self.encoding)  # 0, 1, 2...
        tokens = self.embedding(ids)
        if self.vocab_size is not None:
            tokens *= self.d_model**0.5
        return tokens + self.encoding(positions)  # (batch, length, d_model)

    def compute_mask(self, ids: Tensor, previous_mask: Tensor | None = None) -> Tensor:
        if self.vocab_size is None or self.pad_id is None:
            return previous_mask
        return ops.not_equal(ids, self.pad_id)

    def get_config(self) -> dict[str, Any]:
        names = ("vocab_size", "d_model", "positions", "max_positions", "pad_id")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


def tied_logits(rows: Tensor, embedding: keras.layers.Embedding) -> Tensor:
    """x E^T: how like each token's vector is x? (rows, d_model) -> (rows, vocab_size)."""
    check_not_quantized(embedding)
    return matmul(rows, ops.cast(embedding.embeddings, rows.dtype), transpose_b=True)


def _starting_values(d_model: int) -> keras.initializers.Initializer:
    """Scaled by sqrt(d_model), a token's vector starts about as large as a sinusoid's."""
    return keras.initializers.RandomNormal(stddev=0.5 * d_model**-0.5)
