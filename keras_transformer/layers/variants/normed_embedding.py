"""A norm after the embedding, as in BERT and BART (Lewis et al., 2020).

The paper's:    token * sqrt(d_model) + position
Here:           LayerNorm(token + position)
"""

from typing import Any

from keras_transformer.layers import PositionalEmbedding
from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.kernels.norm import LayerNorm
from keras_transformer.layers.positions import count_positions


@serializable
class NormedEmbedding(PositionalEmbedding):
    """`scale` multiplies the token's vector first."""

    def __init__(self, *args: Any, scale: float = 1.0, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.scale = scale
        self.norm = self.make("norm", LayerNorm, epsilon=1e-5)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        self.norm.build((None, None, self.d_model))

    def call(self, ids: Tensor, positions: Tensor | None = None) -> Tensor:
        if positions is None:
            positions = count_positions(ids, self.encoding)
        return self.norm(self.embedding(ids) * self.scale + self.encoding(positions))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "scale": self.scale}
