"""A model's sizes and parts: what its constructor takes, and what is stored with its weights."""

from dataclasses import dataclass
from typing import Any

from keras_transformer.errors import InputError
from keras_transformer.layers.blocks import LayerSettings


@dataclass(frozen=True, kw_only=True)
class StackSettings(LayerSettings):
    num_layers: int
    positions: Any = "sinusoidal"  # See `PositionalEmbedding`.
    max_positions: int = 512
    pad_id: int = 0


@dataclass(frozen=True, kw_only=True)
class Architecture(StackSettings):
    input_vocab_size: int
    target_vocab_size: int
    num_decoder_layers: int | None = None  # In place of num_layers.
    tie_embeddings: bool = False  # One matrix for source, target and logits (section 3.4).
    logits_bias: bool = False  # Give tied logits a bias. Untied ones always have one.

    def __post_init__(self) -> None:
        if self.tie_embeddings and self.input_vocab_size != self.target_vocab_size:
            raise InputError(
                f"Tied embeddings need one vocabulary, but the sizes are {self.input_vocab_size} "
                f"and {self.target_vocab_size}. Share a tokenizer, or set tie_embeddings=False."
            )


PRESETS = {
    # For a CPU. `tiny` has the sizes of Transformer-Tiny (Wu et al., 2021).
    "tiny": StackSettings(num_layers=4, d_model=128, num_heads=4, dff=256, norm_first=True),
    "small": StackSettings(num_layers=4, d_model=256, num_heads=4, dff=1024, norm_first=True),
    # The paper's Table 3.
    "base": StackSettings(num_layers=6, d_model=512, num_heads=8, dff=2048),
    "big": StackSettings(num_layers=6, d_model=1024, num_heads=16, dff=4096, dropout_rate=0.3),
}


def find_preset(name: str) -> StackSettings:
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose one of: {', '.join(PRESETS)}.")
    return PRESETS[name]
