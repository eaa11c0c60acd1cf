"""An encoder that hears which digit was said."""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers.common import Tensor
from keras_transformer.models import Encoder
from keras_transformer.models.conformer import ConformerLayer
from keras_transformer.study.sounds import BANDS

SIZES = {"num_layers": 2, "d_model": 48, "num_heads": 4, "dff": 96, "dropout_rate": 0.1}
PARTS = {"positions": "rotary", "norm_first": True, "activation": "silu"}
STACKED = 4  # Frames in a token.


class Listener(keras.Model):
    """Log-mel frames (batch, frames, bands) -> ten logits. `changes` are arguments of `Encoder`.

    The Conformer shortens its input by convolutions. We join neighbouring frames, so that with
    `layer_class=EncoderLayer` no convolution is left.
    """

    def __init__(self, layer_class: type = ConformerLayer, **changes: Any) -> None:
        super().__init__()
        settings: dict[str, Any] = SIZES | PARTS | changes
        self.embedding = keras.layers.Dense(settings["d_model"], name="embedding")
        self.encoder = Encoder(vocab_size=None, layer_class=layer_class, **settings)
        self.final_layer = keras.layers.Dense(10, name="logits")
        self.build()

    def build(self, input_shape: Any = None) -> None:
        self.embedding.build((None, None, STACKED * BANDS))
        self.encoder.build((None, None, self.encoder.d_model))
        self.final_layer.build((None, self.encoder.d_model))

    def call(
        self, frames: Tensor, training: bool = False, return_attention: bool = False
    ) -> Tensor:
        """With `return_attention`, also all weights: (batch, layers, heads, tokens, tokens)."""
        tokens = ops.reshape(frames, (-1, frames.shape[1] // STACKED, STACKED * BANDS))
        x, weights = self.encoder(self.embedding(tokens), training=training, return_attention=True)
        logits = self.final_layer(ops.mean(x, axis=1))
        return (logits, ops.stack(weights, axis=1)) if return_attention else logits
