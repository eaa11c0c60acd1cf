"""What a Marian checkpoint's config.json says, and whether our model can follow it."""

from typing import Literal

import pydantic
from pydantic import NonNegativeInt, PositiveInt

from keras_transformer.pretrained.loader import read_config
from keras_transformer.pretrained.repository import Repository


class MarianConfig(pydantic.BaseModel):
    """The names, and the defaults for older files, are those of transformers."""

    vocab_size: PositiveInt
    decoder_vocab_size: PositiveInt | None = None
    d_model: int = pydantic.Field(gt=0, multiple_of=2)
    encoder_layers: PositiveInt
    decoder_layers: PositiveInt
    encoder_attention_heads: PositiveInt
    decoder_attention_heads: PositiveInt
    encoder_ffn_dim: PositiveInt
    decoder_ffn_dim: PositiveInt
    activation_function: Literal["relu", "gelu", "swish", "silu"] = "gelu"
    dropout: float = pydantic.Field(0.1, ge=0, lt=1)
    max_position_embeddings: int = pydantic.Field(512, ge=32)
    scale_embedding: bool = False
    share_encoder_decoder_embeddings: bool = True
    tie_word_embeddings: bool = True
    normalize_before: Literal[False] = False
    normalize_embedding: Literal[False] = False
    pad_token_id: NonNegativeInt
    decoder_start_token_id: NonNegativeInt
    eos_token_id: NonNegativeInt = 0

    @property
    def target_vocab_size(self) -> int:
        own = None if self.share_encoder_decoder_embeddings else self.decoder_vocab_size
        return own or self.vocab_size

    @pydantic.model_validator(mode="after")
    def _fits_our_model(self) -> "MarianConfig":
        for size in ("attention_heads", "ffn_dim"):
            if getattr(self, f"encoder_{size}") != getattr(self, f"decoder_{size}"):
                raise ValueError(
                    f"encoder_{size} and decoder_{size} differ, and our two stacks have one width"
                )
        for mark in ("pad_token_id", "decoder_start_token_id", "eos_token_id"):
            if getattr(self, mark) >= min(self.vocab_size, self.target_vocab_size):
                raise ValueError(f"{mark} is outside the vocabulary")
        return self


def read_marian_config(repository: Repository) -> MarianConfig:
    return read_config(repository, "marian", MarianConfig)
