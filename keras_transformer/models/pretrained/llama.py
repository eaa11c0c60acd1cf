"""Llama (Touvron et al., 2023) and its kin, such as SmolLM2, are the decoder alone, with:

- rotary positions for the sinusoids, and RMSNorm before each sublayer for the norm after it;
- a gated feed-forward network, and no biases;
- heads that share their keys and values.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, Self

import keras
import numpy as np
import pydantic
from keras import ops
from pydantic import PositiveFloat, PositiveInt

from keras_transformer import layers
from keras_transformer.hub import Repository
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.kernels.products import Dense
from keras_transformer.layers.variants import RotaryPositions, SharedKeysAttention
from keras_transformer.models import LanguageModel
from keras_transformer.models.cache_check import needs_no_trial
from keras_transformer.models.pretrained.loader import fill, read_config
from keras_transformer.models.pretrained.weight_files import Weights

TABLE = {
    "stack/layer_{n}/add_self/norm": "layers.{n}.input_layernorm",
    "stack/layer_{n}/self_attention/heads/value": "layers.{n}.self_attn.v_proj",
    "stack/layer_{n}/self_attention/heads/attention_output": "layers.{n}.self_attn.o_proj",
    "stack/layer_{n}/add_ffn/norm": "layers.{n}.post_attention_layernorm",
    "stack/layer_{n}/ffn/widen": "layers.{n}.mlp.gate_proj",
    "stack/layer_{n}/ffn/gated": "layers.{n}.mlp.up_proj",
    "stack/layer_{n}/ffn/narrow": "layers.{n}.mlp.down_proj",
    "stack/final_norm": "norm",
    "logits": "lm_head",
}
PARTS: dict[str, Any] = {
    "positions": "rotary",
    "norm": "rms",
    "norm_first": True,
    "feed_forward": "gated",
    "activation": "silu",
    "dropout_rate": 0.0,
}


# Keras stores the weights of a list of layers under their class's name, so this keeps its base's.
@needs_no_trial
@keras.saving.register_keras_serializable("keras_transformer", "LlamaLayer")
class EncoderLayer(layers.EncoderLayer):
    use_bias = False

    def __init__(self, *, num_groups: int, **kwargs: Any) -> None:
        self.attention_class = partial(SharedKeysAttention, num_groups=num_groups)
        super().__init__(**kwargs)


@needs_no_trial
@serializable
class Llama(LanguageModel):
    def __init__(
        self,
        *,
        vocab_size: int,
        num_groups: int,
        frequencies: Sequence[float] | None = None,
        tie_embeddings: bool = True,
        **kwargs: Any,
    ) -> None:
        kwargs |= {"layer_class": EncoderLayer, "layer_arguments": {"num_groups": num_groups}}
        super().__init__(vocab_size=vocab_size, **PARTS | kwargs)
        self.final_layer = None
        if not tie_embeddings:
            dtype = self.dtype_policy.name
            self.final_layer = Dense(vocab_size, use_bias=False, dtype=dtype, name="logits")
        self.num_groups = num_groups
        self.rotary.frequencies = None if frequencies is None else tuple(frequencies)

    @property
    def rotary(self) -> RotaryPositions:
        return self.stack.pos_embedding.encoding

    def build(self, input_shape: Any = None) -> None:
        super().build(input_shape)
        if self.final_layer is not None:
            self.final_layer.build((None, None, self.stack.d_model))

    def logits(self, x: Tensor) -> Tensor:
        if self.final_layer is None:
            return super().logits(x * self.stack.d_model**0.5)  # Our table is that much smaller.
        logits = self.final_layer(ops.reshape(x, (-1, self.stack.d_model)))
        return ops.cast(ops.reshape(logits, (*ops.shape(x)[:-1], logits.shape[-1])), "float32")

    def get_config(self) -> dict[str, Any]:
        own = {"num_groups": self.num_groups, "frequencies": self.rotary.frequencies}
        return {**super().get_config(), **own, "tie_embeddings": self.final_layer is None}


class Rope(pydantic.BaseModel):
    """The frequencies of the rotary positions. Llama 3.1 slows the slow ones, for longer texts."""

    rope_type: Literal["default", "linear", "llama3"] = pydantic.Field(
        default="default", validation_alias=pydantic.AliasChoices("rope_type", "type")
    )
    rope_theta: PositiveFloat | None = None
    factor: PositiveFloat = 8
    low_freq_factor: PositiveFloat = 1
    high_freq_factor: PositiveFloat = 4
    original_max_position_embeddings: PositiveInt | None = None
    partial_rotary_factor: float = pydantic.Field(default=1, ge=1, le=1)

    def frequencies(self, base: float, depth: int, first_window: int) -> list[float]:
        plain = (self.rope_theta or base) ** (-np.arange(0, depth, 2) / depth)
        if self.rope_type == "default":
            return plain.tolist()
        if self.rope_type == "linear":
            return (plain / self.factor).tolist()
        turns = plain * first_window / (2 * np.pi)
        bounds = self.low_freq_factor, self.high_freq_factor
        return (plain * np.interp(turns, bounds, (1 / self.factor, 1))).tolist()


class LlamaConfig(pydantic.BaseModel):
    vocab_size: PositiveInt
    hidden_size: PositiveInt
    intermediate_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    num_key_value_heads: PositiveInt | None = None
    head_dim: int | None = pydantic.Field(None, ge=2, multiple_of=2)
    max_position_embeddings: PositiveInt = 2048
    original_max_position_embeddings: PositiveInt | None = None
    rms_norm_eps: PositiveFloat = 1e-6
    rope_theta: PositiveFloat = 10000
    rope_scaling: Rope | None = None
    rope_parameters: Rope | None = None  # Newer files have this for those two.
    tie_word_embeddings: bool = False
    hidden_act: Literal["silu"] = "silu"
    attention_bias: Literal[False] = False
    mlp_bias: Literal[False] = False

    @property
    def window(self) -> int:
        return self.max_position_embeddings

    @property
    def depth(self) -> int:
        return self.head_dim or self.hidden_size // self.num_attention_heads

    @property
    def num_groups(self) -> int:
        return self.num_key_value_heads or self.num_attention_heads

    @pydantic.model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.num_attention_heads % self.num_groups or self.depth % 2:
            raise ValueError("the heads are not of an even width, in equal groups")
        return self


def read_llama(repository: Repository) -> Llama:
    config, weights = read_config(repository, "llama", LlamaConfig), Weights(repository)
    d_model, depth, num_layers = config.hidden_size, config.depth, config.num_hidden_layers
    weights.get((d_model,), f"layers.{num_layers - 1}.input_layernorm.weight")
    weights.refuse(
        f"layers.{num_layers}.input_layernorm.weight", "more layers than config.json says"
    )
    tokens = weights.get((config.vocab_size, d_model), "embed_tokens.weight")
    arrays = {"stack/embedding/tokens/embeddings": tokens / d_model**0.5}  # Ours scales it back.
    del tokens
    # Their rotation pairs a head's column i with i + depth / 2, and ours pairs neighbours.
    for n in range(num_layers):
        for part, heads in (("query", config.num_attention_heads), ("key", config.num_groups)):
            name = f"layers.{n}.self_attn.{part[0]}_proj.weight"
            halves = weights.get((heads * depth, d_model), name).T.reshape(d_model, heads, 2, -1)
            arrays[f"stack/layer_{n}/self_attention/heads/{part}/kernel"] = halves.swapaxes(2, 3)
    rope = config.rope_scaling or config.rope_parameters or Rope()
    first_window = config.original_max_position_embeddings or rope.original_max_position_embeddings
    model = Llama(
        vocab_size=config.vocab_size,
        num_layers=num_layers,
        d_model=d_model,
        num_heads=config.num_attention_heads,
        num_groups=config.num_groups,
        head_dim=depth,
        dff=config.intermediate_size,
        epsilon=config.rms_norm_eps,
        max_positions=config.max_position_embeddings,
        frequencies=rope.frequencies(config.rope_theta, depth, first_window or config.window),
        tie_embeddings=config.tie_word_embeddings,
    )
    fill(model, weights, TABLE, arrays)
    return model
