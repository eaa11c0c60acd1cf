"""BERT (Devlin et al., 2019) is the Transformer's encoder, with a norm after the embedding."""

from typing import Any, Literal

import keras
import pydantic
from keras import ops
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.keras_private import also_stored_at
from keras_transformer.layers import PositionalEmbedding, padding_mask
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.models.pretrained.loader import fill, read_config
from keras_transformer.models.pretrained.tokenizer_config import read_pad_id
from keras_transformer.models.pretrained.weight_files import Weights
from keras_transformer.models.stacks import Encoder

TABLE = {
    "norm": "embeddings.LayerNorm",
    "encoder/layer_{n}/self_attention/heads/attention_output": "layer.{n}.attention.output.dense",
    "encoder/layer_{n}/self_attention/heads/{part}": "layer.{n}.attention.self.{part}",
    "encoder/layer_{n}/add_self/norm": "layer.{n}.attention.output.LayerNorm",
    "encoder/layer_{n}/ffn/widen": "layer.{n}.intermediate.dense",
    "encoder/layer_{n}/ffn/narrow": "layer.{n}.output.dense",
    "encoder/layer_{n}/add_ffn/norm": "layer.{n}.output.LayerNorm",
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
    hidden_dropout_prob: float = pydantic.Field(0.1, ge=0, lt=1)
    pad_token_id: NonNegativeInt = 0
    hidden_act: Literal["gelu"] = "gelu"
    position_embedding_type: Literal["absolute"] = "absolute"
    is_decoder: Literal[False] = False


class SegmentEmbedding(keras.layers.Embedding):
    """A vector for each text of a pair, such as a question and its answer."""

    def load_own_variables(self, store: Any) -> None:
        """Files from before there were segments hold the first one's vector in their positions."""
        if len(store.keys()):
            super().load_own_variables(store)
        else:
            self.embeddings.assign(ops.zeros_like(self.embeddings))


class NoPositions(keras.layers.Layer):
    """For an `Encoder` whose input knows its positions already."""

    def call(self, positions: Tensor) -> Tensor:
        return ops.zeros((1, 1, 1), self.compute_dtype)


@also_stored_at("layers/layer_norm", lambda model: model.norm)  # In files from before version 0.4.
@also_stored_at("head/layer_norm", lambda model: model.head[1] if model.head else None)
@serializable
class Bert(keras.Model):
    """Ids (batch, length) -> hidden states (batch, length, d_model).

    For pairs of texts, give `(ids, segment_ids)`: 0 for each token of the first, and 1 for the
    second's. With `masked_words`, it gives logits over the vocabulary.
    """

    def __init__(
        self, config: BertConfig | dict[str, Any], masked_words: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.config = config = BertConfig.model_validate(config)
        self.pad_id = config.pad_token_id
        d_model, epsilon, dtype = config.hidden_size, config.layer_norm_eps, self.dtype_policy.name
        self.embedding = PositionalEmbedding(
            config.vocab_size,
            d_model,
            positions="learned",
            max_positions=config.max_position_embeddings,
            pad_id=config.pad_token_id,
            dtype=dtype,
            name="embedding",
        )
        self.segments = SegmentEmbedding(
            config.type_vocab_size, d_model, dtype=dtype, name="segments"
        )
        self.norm = keras.layers.LayerNormalization(epsilon=epsilon, dtype=dtype, name="norm")
        self.encoder = Encoder(
            vocab_size=None,
            positions=NoPositions(dtype=dtype, name="positions"),
            num_layers=config.num_hidden_layers,
            d_model=d_model,
            num_heads=config.num_attention_heads,
            dff=config.intermediate_size,
            dropout_rate=config.hidden_dropout_prob,
            activation="gelu",
            epsilon=epsilon,
            dtype=dtype,
            name="encoder",
        )
        head = [
            keras.layers.Dense(d_model, "gelu", dtype=dtype, name="transform"),
            keras.layers.LayerNormalization(epsilon=epsilon, dtype=dtype, name="transform_norm"),
            keras.layers.Dense(config.vocab_size, dtype=dtype, name="logits"),
        ]
        self.head = head if masked_words else []

    @property
    def blocks(self) -> list[keras.layers.Layer]:
        """The encoder's layers. Stored files hold their weights under this name."""
        return self.encoder.blocks

    def build(self, input_shape: Any = None) -> None:
        vectors = (None, None, self.config.hidden_size)
        for layer in (self.embedding, self.segments):
            if not layer.built:
                layer.build((None, None))
        for layer in (self.norm, self.encoder, *self.head):
            if not layer.built:
                layer.build(vectors)

    def call(self, ids: Tensor, training: bool = False, return_attention: bool = False) -> Tensor:
        """With `return_attention`, also all weights: (batch, layers, heads, length, length)."""
        ids, segment_ids = _with_segments(ids)
        x = self.norm(self.embedding(ids) + self.segments(segment_ids))
        mask = padding_mask(ids, self.pad_id)
        x, attention = self.encoder(x, mask, training=training, return_attention=True)
        for layer in self.head:
            x = layer(x)
        return (x, ops.stack(attention, axis=1)) if return_attention else x

    def compute_mask(self, ids: Tensor, previous_mask: Any = None) -> Tensor:
        """So that a Keras layer after this one, such as a pooling, skips the padding."""
        return ops.not_equal(_with_segments(ids)[0], self.pad_id)

    def get_config(self) -> dict[str, Any]:
        own = {"config": self.config.model_dump(), "masked_words": bool(self.head)}
        return {**super().get_config(), **own}


def _with_segments(inputs: Tensor) -> tuple[Tensor, Tensor]:
    if not keras.tree.is_nested(inputs):
        return inputs, ops.zeros_like(inputs)
    if not isinstance(inputs, tuple | list) or len(inputs) != 2:
        raise InputError(
            f"BERT takes ids, or (ids, segment_ids), not a {type(inputs).__name__} of "
            f"{len(inputs)}. Give no mask: it finds the padding in the ids."
        )
    return inputs[0], inputs[1]


def read_bert(repository: Repository, masked_words: bool) -> Bert:
    config = read_config(repository, "bert", BertConfig)
    if (pad_id := read_pad_id(repository)) is not None:  # The config's is sometimes another token.
        config.pad_token_id = pad_id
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
        "embedding/positions/embeddings": positions,
        "segments/embeddings": segments,
        "logits/kernel": tokens.T,
    }
    if masked_words and repository.read_json("config.json").get("tie_word_embeddings") is False:
        arrays["logits/kernel"] = weights.get(tokens.shape, "predictions.decoder.weight").T
        biases = "predictions.decoder.bias", "predictions.bias"
        arrays["logits/bias"] = weights.get((config.vocab_size,), *biases)
    model = Bert(config, masked_words)
    fill(model, weights, TABLE, arrays)
    return model
