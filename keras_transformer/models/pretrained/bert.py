"""BERT (Devlin et al., 2019) is the Transformer's encoder, with a norm after the embedding."""

from typing import Any, Literal

import keras
import pydantic
from keras import ops
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from keras_transformer.hub import Repository
from keras_transformer.keras_private import also_stored_at
from keras_transformer.layers import EncoderLayer, PositionalEmbedding, padding_mask
from keras_transformer.layers.common import Tensor
from keras_transformer.models.pretrained.loader import fill, read_config
from keras_transformer.models.pretrained.weight_files import Weights

TABLE = {
    "norm": "embeddings.LayerNorm",
    "layer_{n}/self_attention/heads/attention_output": "layer.{n}.attention.output.dense",
    "layer_{n}/self_attention/heads/{part}": "layer.{n}.attention.self.{part}",
    "layer_{n}/add_self/norm": "layer.{n}.attention.output.LayerNorm",
    "layer_{n}/ffn/widen": "layer.{n}.intermediate.dense",
    "layer_{n}/ffn/narrow": "layer.{n}.output.dense",
    "layer_{n}/add_ffn/norm": "layer.{n}.output.LayerNorm",
    "transform": "transform.dense",
    "transform_norm": "transform.LayerNorm",
    "logits": "predictions",
}


class BertConfig(pydantic.BaseModel):
    vocab_size: PositiveInt
    hidden_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    intermediate_size: PositiveInt
    max_position_embeddings: PositiveInt
    type_vocab_size: PositiveInt = 2
    layer_norm_eps: PositiveFloat = 1e-12
    pad_token_id: NonNegativeInt = 0
    hidden_act: Literal["gelu"] = "gelu"
    position_embedding_type: Literal["absolute"] = "absolute"
    is_decoder: Literal[False] = False


@also_stored_at("layers/layer_norm", lambda model: model.norm)  # In files from before version 0.4.
@also_stored_at("head/layer_norm", lambda model: model.head[1] if model.head else None)
class Bert(keras.Model):
    """Ids (batch, length) -> hidden states (batch, length, d_model). All is one text segment."""

    def __init__(self, config: BertConfig, masked_words: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pad_id = config.pad_token_id
        d_model, epsilon = config.hidden_size, config.layer_norm_eps
        self.embedding = PositionalEmbedding(
            config.vocab_size,
            d_model,
            positions="learned",
            max_positions=config.max_position_embeddings,
            pad_id=config.pad_token_id,
            name="embedding",
        )
        self.norm = keras.layers.LayerNormalization(epsilon=epsilon, name="norm")
        self.blocks = [
            EncoderLayer(
                d_model=d_model,
                num_heads=config.num_attention_heads,
                dff=config.intermediate_size,
                activation="gelu",
                epsilon=epsilon,
                name=f"layer_{n}",
            )
            for n in range(config.num_hidden_layers)
        ]
        head = [
            keras.layers.Dense(d_model, "gelu", name="transform"),
            keras.layers.LayerNormalization(epsilon=epsilon, name="transform_norm"),
            keras.layers.Dense(config.vocab_size, name="logits"),
        ]
        self.head = head if masked_words else []

    def build(self, input_shape: Any = None) -> None:
        self.embedding.build((None, None))
        for layer in (self.norm, *self.blocks, *self.head):
            layer.build((None, None, self.embedding.d_model))

    def call(self, ids: Tensor, training: bool = False, return_attention: bool = False) -> Tensor:
        """With `return_attention`, also all weights: (batch, layers, heads, length, length)."""
        x, mask = self.norm(self.embedding(ids)), padding_mask(ids, self.pad_id)
        attention = []
        for block in self.blocks:
            x, weights = block(x, mask, training=training, return_attention=True)
            attention.append(weights)
        for layer in self.head:
            x = layer(x)
        return (x, ops.stack(attention, axis=1)) if return_attention else x


def read_bert(repository: Repository, masked_words: bool) -> Bert:
    config = read_config(repository, "bert", BertConfig)
    weights, d_model = Weights(repository), config.hidden_size
    tokens, positions, segments = (
        weights.get((rows, d_model), f"embeddings.{kind}_embeddings.weight")
        for kind, rows in (
            ("word", config.vocab_size),
            ("position", config.max_position_embeddings),
            ("token_type", config.type_vocab_size),
        )
    )
    arrays = {
        "embedding/tokens/embeddings": tokens / d_model**0.5,  # Our embedding scales it back.
        "embedding/positions/embeddings": positions + segments[0],
        "logits/kernel": tokens.T,
    }
    model = Bert(config, masked_words)
    fill(model, weights, TABLE, arrays)
    return model
