"""BART (Lewis et al., 2020) is the paper's model with learned positions, and a norm after them."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import keras
import pydantic

from keras_transformer.hub import Repository
from keras_transformer.layers import PositionalEmbedding
from keras_transformer.layers.common import Shape, Tensor, serializable
from keras_transformer.layers.positions import count_positions
from keras_transformer.models import Transformer
from keras_transformer.models.cache_check import needs_no_trial
from keras_transformer.models.pretrained import marian
from keras_transformer.models.pretrained.generation import (
    offering,
    read_marks,
    read_search,
    with_prefix,
)
from keras_transformer.models.pretrained.loader import Published, fill, read_config
from keras_transformer.models.pretrained.marian import MarianConfig
from keras_transformer.models.pretrained.tokenizer_files import read_byte_level
from keras_transformer.models.pretrained.weight_files import Weights
from keras_transformer.models.stacks import Decoder, Encoder, Stack

# Marian's code in transformers is a copy of BART's, so they share most names and settings.
TABLE = {**marian.TABLE, "{stack}/embedding/norm": "{stack}.layernorm_embedding"}
_UNUSED_POSITIONS = 2  # The first rows of their table.


@needs_no_trial
@serializable
class NormedEmbedding(PositionalEmbedding):
    """LayerNorm(token * scale + position), for the paper's token * sqrt(d_model) + position."""

    def __init__(self, vocab_size: int, d_model: int, *, scale: float = 1.0, **kwargs: Any) -> None:
        super().__init__(vocab_size, d_model, **kwargs)
        self.scale = scale
        self.norm = keras.layers.LayerNormalization(
            epsilon=1e-5, dtype=self.dtype_policy.name, name="norm"
        )

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        self.norm.build((None, None, self.d_model))

    def call(self, ids: Tensor, positions: Tensor | None = None) -> Tensor:
        if positions is None:
            positions = count_positions(ids, self.encoding)
        return self.norm(self.embedding(ids) * self.scale + self.encoding(positions))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "scale": self.scale}


class BartStack(Stack):
    def __init__(self, *, embedding_scale: float = 1.0, **kwargs: Any) -> None:
        self.embedding_class = partial(NormedEmbedding, scale=embedding_scale)
        super().__init__(**kwargs)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"embedding_scale": self.pos_embedding.scale}


@needs_no_trial
@serializable
class BartEncoder(BartStack, Encoder):
    pass


@needs_no_trial
@serializable
class BartDecoder(BartStack, Decoder):
    pass


@needs_no_trial
@serializable
class Bart(Transformer):
    def __init__(
        self, *, embedding_scale: float = 1.0, positions: str = "learned", **kwargs: Any
    ) -> None:
        self.embedding_scale = embedding_scale
        self.encoder_class = partial(BartEncoder, embedding_scale=embedding_scale)
        self.decoder_class = partial(BartDecoder, embedding_scale=embedding_scale)
        super().__init__(positions=positions, **kwargs)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"embedding_scale": self.embedding_scale}


class BartConfig(MarianConfig):
    normalize_embedding: Literal[True] = True  # type: ignore[assignment]
    tie_word_embeddings: Literal[True] = True
    max_position_embeddings: int = pydantic.Field(1024, ge=32)
    pad_token_id: pydantic.NonNegativeInt = 1
    eos_token_id: pydantic.NonNegativeInt = 2
    decoder_start_token_id: pydantic.NonNegativeInt = 2
    task_specific_params: dict[str, dict[str, Any]] | None = None


def read_bart(repository: Repository, prefix: str | None) -> Published:
    config = read_config(repository, "bart", BartConfig)
    marks = read_marks(repository, config.pad_token_id, config.eos_token_id)
    tokenizer = read_byte_level(repository, config.vocab_size, *marks)
    own = (config.task_specific_params or {}).get("summarization")
    tasks = [read_search(repository, "summarize", own)]
    if own is None or prefix is not None:  # Then it may have been fine-tuned for anything.
        others = with_prefix(repository, tasks, prefix or "")
        tasks = sorted(others, key=lambda each: each.task != "summarize")
    settings = replace(offering(tasks), max_tokens=config.max_position_embeddings)
    return Published(
        settings, (tokenizer, tokenizer), lambda: _read_model(config, Weights(repository))
    )


def _read_model(config: BartConfig, weights: Weights) -> Bart:
    d_model, size = config.d_model, config.vocab_size
    table = weights.get((size, d_model), "shared.weight", *marian.EMBEDDINGS)
    has_bias = weights.has("final_logits_bias")
    model = Bart(
        **marian.sizes(config, weights),
        max_positions=config.max_position_embeddings,
        embedding_scale=d_model**0.5 if config.scale_embedding else 1.0,
        tie_embeddings=True,
        logits_bias=has_bias,
    )
    arrays = {"encoder/embedding/tokens/embeddings": table}
    if has_bias:
        arrays["logits_bias"] = weights.get((1, size), "final_logits_bias")
    for stack in ("encoder", "decoder"):
        shape = (_UNUSED_POSITIONS + config.max_position_embeddings, d_model)
        positions = weights.get(shape, f"{stack}.embed_positions.weight")
        arrays[f"{stack}/embedding/positions/embeddings"] = positions[_UNUSED_POSITIONS:]
    fill(model, weights, TABLE, arrays)
    return model
