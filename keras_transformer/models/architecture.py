"""A Transformer's sizes and parts, and the sizes that have names."""

from dataclasses import dataclass
from typing import Any

from keras_transformer.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """The arguments that a `Transformer` was made with. They are stored with its weights."""

    num_layers: int
    num_decoder_layers: int | None
    d_model: int
    num_heads: int
    head_dim: int | None
    dff: int
    input_vocab_size: int
    target_vocab_size: int
    tie_embeddings: bool
    logits_bias: bool
    dropout_rate: float
    norm_first: bool
    norm: str | None
    epsilon: float
    feed_forward: str | None
    activation: Any
    positions: Any
    max_positions: int
    pad_id: int

    def __post_init__(self) -> None:
        if self.tie_embeddings and self.input_vocab_size != self.target_vocab_size:
            raise InputError(
                f"Tied embeddings need one vocabulary, but the sizes are {self.input_vocab_size} "
                f"and {self.target_vocab_size}. Share a tokenizer, or set tie_embeddings=False."
            )


@dataclass(frozen=True, kw_only=True)
class Preset:
    num_layers: int
    d_model: int
    num_heads: int
    dff: int
    dropout_rate: float = 0.1
    norm_first: bool = False


PRESETS = {
    # For a CPU. `tiny` has the sizes of Transformer-Tiny (Wu et al., 2021).
    "tiny": Preset(num_layers=4, d_model=128, num_heads=4, dff=256, norm_first=True),
    "small": Preset(num_layers=4, d_model=256, num_heads=4, dff=1024, norm_first=True),
    # The paper's Table 3.
    "base": Preset(num_layers=6, d_model=512, num_heads=8, dff=2048),
    "big": Preset(num_layers=6, d_model=1024, num_heads=16, dff=4096, dropout_rate=0.3),
}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose one of: {', '.join(PRESETS)}.")
    return PRESETS[name]
