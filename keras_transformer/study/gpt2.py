"""GPT-2 (Radford et al., 2019) is the Transformer's decoder without its attention to a source.

What is then left is an encoder under a causal mask, so that is how it is built here.
"""

from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_transformer.layers import EncoderLayer, causal_mask
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.models import Encoder
from keras_transformer.saving.published.weights import Weights
from keras_transformer.study.pretrained import open_checkpoint


@serializable
class Gpt2(keras.Model):
    """Ids (batch, length) -> the logits of each next token (batch, length, vocab_size)."""

    def __init__(self, config: dict[str, Any], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stack = Encoder(
            num_layers=config["n_layer"],
            d_model=config["n_embd"],
            num_heads=config["n_head"],
            dff=config.get("n_inner") or 4 * config["n_embd"],
            vocab_size=config["vocab_size"],
            norm_first=True,
            activation=partial(keras.activations.gelu, approximate=True),  # type: ignore[arg-type]
            epsilon=config["layer_norm_epsilon"],
            positions="learned",
            max_positions=config["n_positions"],
            pad_id=-1,  # It has no padding, and its id 0 is "!".
        )

    def build(self, input_shape: Any = None) -> None:
        self.stack.build((None, None))

    def call(self, ids: Tensor, training: bool = False, return_attention: bool = False) -> Tensor:
        """With `return_attention`, also all weights: (batch, layers, heads, length, length)."""
        past = causal_mask(ops.shape(ids)[1])
        x, attention = self.stack(ids, past, training=training, return_attention=True)
        # Our embedding multiplies its table by sqrt(d_model), so the table is that much too small.
        table = self.stack.pos_embedding.embedding.embeddings
        logits = ops.einsum("bld,vd->blv", x * self.stack.d_model**0.5, table)
        return (logits, ops.stack(attention, axis=1)) if return_attention else logits


def load_gpt2(name: str) -> Gpt2:
    """A GPT-2 from a folder or from the hub, such as "distilbert/distilgpt2"."""
    usual = {
        "activation_function": "gelu_new",
        "scale_attn_weights": True,
        "scale_attn_by_inverse_layer_idx": False,
        "tie_word_embeddings": True,
    }
    config, weights = open_checkpoint(name, "gpt2", usual)
    model = Gpt2(config)
    model.build()
    embedding = model.stack.pos_embedding
    tokens = weights.get((embedding.vocab_size, embedding.d_model), "wte.weight")
    weights.fill(embedding.embedding.embeddings, tokens / embedding.d_model**0.5)
    weights.fill_layers({"wpe": embedding.encoding, "ln_f": model.stack.final_norm})
    for number, block in enumerate(model.stack.blocks):
        _fill_block(weights, block, f"h.{number}")
    weights.check_filled(model)
    return model


def _fill_block(weights: Weights, block: EncoderLayer, name: str) -> None:
    """GPT-2 keeps kernels in Keras's layout, with those of Q, K and V side by side."""
    heads, d_model, dff = block.self_attention.heads, block.ffn.d_model, block.ffn.dff
    weights.fill_layers({f"{name}.ln_1": block.add_self.norm, f"{name}.ln_2": block.add_ffn.norm})
    for part, shape, layers in (
        (
            "attn.c_attn",
            (d_model, 3 * d_model),
            [heads.query_dense, heads.key_dense, heads.value_dense],
        ),
        ("attn.c_proj", (d_model, d_model), [heads.output_dense]),
        ("mlp.c_fc", (d_model, dff), [block.ffn.widen]),
        ("mlp.c_proj", (dff, d_model), [block.ffn.narrow]),
    ):
        kernels = np.split(weights.get(shape, f"{name}.{part}.weight"), len(layers), axis=1)
        biases = np.split(weights.get(shape[1:], f"{name}.{part}.bias"), len(layers))
        for layer, kernel, bias in zip(layers, kernels, biases, strict=True):
            weights.fill(layer.kernel, kernel)
            weights.fill(layer.bias, bias)
