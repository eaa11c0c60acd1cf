"""BERT (Devlin et al., 2019) is the Transformer's encoder, with a norm after the embedding."""

from typing import Any

import keras
from keras import ops

from keras_transformer.layers import EncoderLayer, PositionalEmbedding, padding_mask
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.norm import LayerNorm
from keras_transformer.saving.published.weights import Weights
from keras_transformer.study.pretrained import open_checkpoint


@serializable
class Bert(keras.Model):
    """Ids (batch, length) -> hidden states (batch, length, d_model). All is one text segment."""

    def __init__(self, config: dict[str, Any], masked_words: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        d_model, epsilon = config["hidden_size"], config["layer_norm_eps"]
        self.embedding = PositionalEmbedding(
            config["vocab_size"],
            d_model,
            positions="learned",
            max_positions=config["max_position_embeddings"],
            pad_id=config["pad_token_id"],
        )
        self.norm = LayerNorm(epsilon=epsilon)
        self.blocks = [
            EncoderLayer(
                d_model=d_model,
                num_heads=config["num_attention_heads"],
                dff=config["intermediate_size"],
                activation="gelu",
                epsilon=epsilon,
            )
            for _ in range(config["num_hidden_layers"])
        ]
        head = [keras.layers.Dense(d_model, "gelu"), LayerNorm(epsilon=epsilon)]
        self.head = [*head, keras.layers.Dense(config["vocab_size"])] if masked_words else []

    def build(self, input_shape: Any = None) -> None:
        self.embedding.build((None, None))
        for layer in (self.norm, *self.blocks, *self.head):
            layer.build((None, None, self.embedding.d_model))

    def call(self, ids: Tensor, training: bool = False, return_attention: bool = False) -> Tensor:
        """With `return_attention`, also all weights: (batch, layers, heads, length, length)."""
        x, mask = self.norm(self.embedding(ids)), padding_mask(ids, self.embedding.pad_id)
        attention = []
        for block in self.blocks:
            x, weights = block(x, mask, training=training, return_attention=True)
            attention.append(weights)
        for layer in self.head:
            x = layer(x)
        return (x, ops.stack(attention, axis=1)) if return_attention else x


def load_bert(name: str, masked_words: bool = False) -> Bert:
    """A BERT from a folder or from the hub, such as "google-bert/bert-base-uncased".

    With `masked_words`, the model gives logits over the vocabulary in place of hidden states.
    """
    usual = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
    config, weights = open_checkpoint(name, "bert", usual)
    model = Bert({"layer_norm_eps": 1e-12, "pad_token_id": 0} | config, masked_words)
    model.build()
    d_model, embedding = model.embedding.d_model, model.embedding

    def table(kind: str, rows: int) -> Any:
        return weights.get((rows, d_model), f"embeddings.{kind}_embeddings.weight")

    tokens = table("word", embedding.vocab_size)
    first_segment = table("token_type", config.get("type_vocab_size", 2))[0]
    positions = table("position", embedding.max_positions) + first_segment
    weights.fill(embedding.embedding.embeddings, tokens / d_model**0.5)  # Ours scales it back.
    weights.fill(embedding.encoding.embeddings, positions)
    weights.fill_layers({"embeddings.LayerNorm": model.norm})
    for number, block in enumerate(model.blocks):
        _fill_block(weights, block, f"encoder.layer.{number}")
    if masked_words:
        dense, norm, words = model.head
        weights.fill_layers({"transform.dense": dense, "transform.LayerNorm": norm})
        weights.fill(words.kernel, tokens.T)
        weights.fill(words.bias, weights.get((len(tokens),), "predictions.bias"))
    weights.check_filled(model)
    return model


def _fill_block(weights: Weights, block: EncoderLayer, name: str) -> None:
    heads = block.self_attention.heads
    weights.fill_layers(
        {
            f"{name}.attention.self.query": heads.query_dense,
            f"{name}.attention.self.key": heads.key_dense,
            f"{name}.attention.self.value": heads.value_dense,
            f"{name}.attention.output.dense": heads.output_dense,
            f"{name}.attention.output.LayerNorm": block.add_self.norm,
            f"{name}.intermediate.dense": block.ffn.widen,
            f"{name}.output.dense": block.ffn.narrow,
            f"{name}.output.LayerNorm": block.add_ffn.norm,
        }
    )
