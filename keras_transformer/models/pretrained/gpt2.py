"""GPT-2 (Radford et al., 2019) is the Transformer's decoder without its attention to a source."""

from typing import Literal

import numpy as np
import pydantic
from pydantic import PositiveFloat, PositiveInt

from keras_transformer.hub import Repository
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.variants.tanh_gelu import tanh_gelu
from keras_transformer.models import LanguageModel
from keras_transformer.models.cache_check import needs_no_trial
from keras_transformer.models.pretrained.loader import fill, read_config
from keras_transformer.models.pretrained.weight_files import Weights

TABLE = {
    "stack/embedding/positions": "wpe",
    "stack/layer_{n}/add_self/norm": "h.{n}.ln_1",
    "stack/layer_{n}/add_ffn/norm": "h.{n}.ln_2",
    "stack/final_norm": "ln_f",
}
# These kernels are (inputs, outputs) already, and those of Q, K and V lie side by side.
SIDE_BY_SIDE = {
    "attn.c_attn": [f"self_attention/heads/{part}" for part in ("query", "key", "value")],
    "attn.c_proj": ["self_attention/heads/attention_output"],
    "mlp.c_fc": ["ffn/widen"],
    "mlp.c_proj": ["ffn/narrow"],
}


class Gpt2Config(pydantic.BaseModel):
    vocab_size: PositiveInt
    n_layer: PositiveInt
    n_embd: PositiveInt
    n_head: PositiveInt
    n_inner: PositiveInt | None = None
    n_positions: PositiveInt
    layer_norm_epsilon: PositiveFloat = 1e-5
    activation_function: Literal["gelu_new"] = "gelu_new"
    scale_attn_weights: Literal[True] = True
    scale_attn_by_inverse_layer_idx: Literal[False] = False
    tie_word_embeddings: Literal[True] = True

    @property
    def window(self) -> int:
        return self.n_positions

    @property
    def dff(self) -> int:
        return self.n_inner or 4 * self.n_embd


@needs_no_trial
@serializable
class Gpt2(LanguageModel):
    @classmethod
    def from_checkpoint_config(cls, config: Gpt2Config) -> "Gpt2":
        return cls(
            vocab_size=config.vocab_size,
            num_layers=config.n_layer,
            d_model=config.n_embd,
            num_heads=config.n_head,
            dff=config.dff,
            norm_first=True,
            activation=tanh_gelu,
            epsilon=config.layer_norm_epsilon,
            positions="learned",
            max_positions=config.n_positions,
        )

    def logits(self, x: Tensor) -> Tensor:
        """Our embedding multiplies its table by sqrt(d_model), so ours is that much too small."""
        return super().logits(x * self.stack.d_model**0.5)


def read_gpt2(repository: Repository) -> Gpt2:
    config = read_config(repository, "gpt2", Gpt2Config)
    weights, d_model, dff = Weights(repository), config.n_embd, config.dff
    tokens = weights.get((config.vocab_size, d_model), "wte.weight")
    arrays = {"stack/embedding/tokens/embeddings": tokens / d_model**0.5}
    shapes = [(d_model, 3 * d_model), (d_model, d_model), (d_model, dff), (dff, d_model)]
    for n in range(config.n_layer):
        for (theirs, ours), shape in zip(SIDE_BY_SIDE.items(), shapes, strict=True):
            kernels = np.split(weights.get(shape, f"h.{n}.{theirs}.weight"), len(ours), axis=1)
            biases = np.split(weights.get(shape[1:], f"h.{n}.{theirs}.bias"), len(ours))
            for layer, kernel, bias in zip(ours, kernels, biases, strict=True):
                arrays[f"stack/layer_{n}/{layer}/kernel"] = kernel
                arrays[f"stack/layer_{n}/{layer}/bias"] = bias
    model = Gpt2.from_checkpoint_config(config)
    fill(model, weights, TABLE, arrays)
    return model
