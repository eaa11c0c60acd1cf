"""T5 (Raffel et al., 2020) and FLAN-T5 are the paper's model with these parts in place of its own:

- a relative bias for the sinusoids, and RMSNorm before each sublayer for the norm after it;
- no biases, and no scale in attention;
- in FLAN-T5, a gated feed-forward network, and logits that are not tied to the embedding.

A prefix, such as "summarize: ", tells it what to do with a text.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import keras
import pydantic
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from keras_transformer import layers
from keras_transformer.hub import Repository
from keras_transformer.languages import language_tag
from keras_transformer.layers.common import serializable
from keras_transformer.layers.variants import RelativeBias, UnscaledAttention
from keras_transformer.layers.variants.tanh_gelu import tanh_gelu
from keras_transformer.models import Decoder, Encoder, Transformer
from keras_transformer.models.cache_check import needs_no_trial
from keras_transformer.models.pretrained.generation import (
    check_shared,
    offering,
    read_marks,
    read_search,
    with_prefix,
)
from keras_transformer.models.pretrained.loader import Published, fill, read_config
from keras_transformer.models.pretrained.tokenizer_files import read_unigram
from keras_transformer.models.pretrained.weight_files import Weights
from keras_transformer.models.stacks import Stack
from keras_transformer.translation.settings import Settings
from keras_transformer.translation.tasks import TASKS

_ACTIVATIONS = {"gelu_new": "tanh_gelu", "gelu_pytorch_tanh": "tanh_gelu", "swish": "silu"}
_LANGUAGE = re.compile(r"<2([a-z]{2,3}(?:_[A-Za-z]{2,4})*)>")  # MADLAD-400's prefixes.


# Keras stores the weights of a list of layers under their class's name, so these keep their bases'.
@needs_no_trial
@keras.saving.register_keras_serializable("keras_transformer", "T5EncoderLayer")
class EncoderLayer(layers.EncoderLayer):
    attention_class = UnscaledAttention
    use_bias = False


@needs_no_trial
@keras.saving.register_keras_serializable("keras_transformer", "T5DecoderLayer")
class DecoderLayer(layers.DecoderLayer):
    attention_class = UnscaledAttention
    use_bias = False


@needs_no_trial
@serializable
class T5(Transformer):
    encoder_layer_class = EncoderLayer
    decoder_layer_class = DecoderLayer

    def __init__(
        self,
        *,
        num_buckets: int = 32,
        max_distance: int = 128,
        activation: str = "relu",
        positions: str = "relative",
        norm: str = "rms",
        norm_first: bool = True,
        **kwargs: Any,
    ) -> None:
        self.num_buckets, self.max_distance = num_buckets, max_distance
        self.encoder_class = partial(_with_relative_bias, Encoder, num_buckets, max_distance)
        self.decoder_class = partial(_with_relative_bias, Decoder, num_buckets, max_distance)
        super().__init__(
            activation=tanh_gelu if activation == "tanh_gelu" else activation,
            positions=positions,
            norm=norm,
            norm_first=norm_first,
            **kwargs,
        )

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        if config["activation"] is tanh_gelu:
            config["activation"] = "tanh_gelu"
        return config | {"num_buckets": self.num_buckets, "max_distance": self.max_distance}


def _with_relative_bias(
    stack_class: type[Stack], num_buckets: int, max_distance: int, **arguments: Any
) -> Stack:
    """Each stack has a table of its own, and only the encoder looks ahead."""
    arguments["positions"] = RelativeBias(
        arguments["num_heads"],
        num_buckets,
        max_distance,
        ahead=stack_class is Encoder,
        dtype=arguments["dtype"],
        name="positions",
    )
    return stack_class(**arguments)


def _table(gated: bool) -> dict[str, str]:
    """Their sublayers go by number, so the feed-forward network's differs between the stacks."""
    table = {
        "logits": "lm_head",
        "{stack}/final_norm": "{stack}.final_layer_norm",
        "{stack}/embedding/positions": "{stack}.block.0.layer.0.SelfAttention."
        "relative_attention_bias",
    }
    heads = {"query": "q", "key": "k", "value": "v", "attention_output": "o"}
    ffn = {"widen": "wi_0" if gated else "wi", "gated": "wi_1", "narrow": "wo"}
    sublayers = {
        "self": ("self_attention/heads", "SelfAttention", heads),
        "cross": ("cross_attention/heads", "EncDecAttention", heads),
        "ffn": ("ffn", "DenseReluDense", ffn),
    }
    for stack, kinds in (("encoder", ("self", "ffn")), ("decoder", ("self", "cross", "ffn"))):
        for number, kind in enumerate(kinds):
            ours, theirs = f"{stack}/layer_{{n}}", f"{stack}.block.{{n}}.layer.{number}"
            our_part, their_part, names = sublayers[kind]
            table[f"{ours}/add_{kind}/norm"] = f"{theirs}.layer_norm"
            for our_name, their_name in names.items():
                table[f"{ours}/{our_part}/{our_name}"] = f"{theirs}.{their_part}.{their_name}"
    return table


class T5Config(pydantic.BaseModel):
    vocab_size: PositiveInt
    d_model: PositiveInt
    d_kv: PositiveInt
    d_ff: PositiveInt
    num_heads: PositiveInt
    num_layers: PositiveInt
    num_decoder_layers: PositiveInt | None = None
    feed_forward_proj: Literal["relu", "gelu", "gated-relu", "gated-gelu", "gated-silu"] = "relu"
    # These two follow from that, and win over it.
    dense_act_fn: Literal[
        "relu", "gelu", "gelu_new", "gelu_pytorch_tanh", "silu", "swish", None
    ] = None
    is_gated_act: bool | None = None
    relative_attention_num_buckets: int = pydantic.Field(32, ge=4, le=1024)
    relative_attention_max_distance: int = pydantic.Field(128, ge=2, le=2**16)
    layer_norm_epsilon: PositiveFloat = 1e-6
    dropout_rate: float = pydantic.Field(0.1, ge=0, lt=1)
    n_positions: int = pydantic.Field(512, ge=32, le=2**16)  # The length that it was trained on.
    tie_word_embeddings: bool = True
    scale_decoder_outputs: bool | None = None  # Newer files say so, and call all embeddings tied.
    pad_token_id: NonNegativeInt = 0
    eos_token_id: NonNegativeInt = 1
    task_specific_params: dict[str, dict[str, Any]] | None = None

    @property
    def activation(self) -> str:
        implied = self.feed_forward_proj.replace("gated-gelu", "gelu_new").removeprefix("gated-")
        name = self.dense_act_fn or implied
        return _ACTIVATIONS.get(name, name)

    @property
    def is_gated(self) -> bool:
        implied = self.feed_forward_proj.startswith("gated-")
        return implied if self.is_gated_act is None else self.is_gated_act

    @property
    def is_scaled(self) -> bool:
        own = self.scale_decoder_outputs
        return self.tie_word_embeddings if own is None else own


def read_t5(repository: Repository, prefix: str | None) -> Published:
    config = read_config(repository, "t5", T5Config)
    marks = read_marks(repository, config.pad_token_id, config.eos_token_id)
    tokenizer = read_unigram(repository, config.vocab_size, *marks)
    tokens = () if config.task_specific_params else tokenizer.vocabulary.tokens
    tasks = _languages(repository, tokens) or _tasks(repository, config)
    tasks = tasks if prefix is None else with_prefix(repository, tasks, prefix)
    settings = replace(offering(tasks), max_tokens=config.n_positions)
    return Published(
        settings, (tokenizer, tokenizer), lambda: _read_model(config, Weights(repository))
    )


def _languages(repository: Repository, tokens: Sequence[str]) -> list[Settings]:
    """MADLAD-400 knows none of T5's tasks. A token such as <2de> names the language to write."""
    search = read_search(repository, "translate")
    return [
        replace(search, prefix=f"{found[0]} ", target_lang=language_tag(found[1]) or found[1])
        for found in filter(None, map(_LANGUAGE.fullmatch, tokens))
    ]


def _tasks(repository: Repository, config: T5Config) -> list[Settings]:
    """Those in the config or, as the larger FLAN-T5s list none, those that T5 was trained on."""
    listed = config.task_specific_params or {
        "summarization": {"prefix": "summarize: "},
        **{
            f"translation_en_to_{code}": {"prefix": f"translate English to {name}: "}
            for code, name in (("de", "German"), ("fr", "French"), ("ro", "Romanian"))
        },
    }
    check_shared(repository, listed)
    usual = {} if config.task_specific_params else {"num_beams": 4}
    tasks = []
    for name, own in listed.items():
        if found := re.fullmatch(r"translation_(\w+)_to_(\w+)", name):
            source, target = map(language_tag, found.groups())
            search = read_search(repository, "translate", own, **usual)
            tasks.append(replace(search, source_lang=source, target_lang=target))
    if "summarization" in listed:
        usual = usual and usual | {"no_repeat_ngram_size": 3}
        tasks.append(read_search(repository, "summarize", listed["summarization"], **usual))
    # No config names this one. T5 learned it from SQuAD, and FLAN-T5 understands the same words.
    answer = Settings(task="answer", prefix="question: ", **TASKS["answer"].search).as_task()
    return [*tasks, replace(read_search(repository, "answer"), **answer)]


def _read_model(config: T5Config, weights: Weights) -> T5:
    d_model, gated = config.d_model, config.is_gated
    decoder_layers = config.num_decoder_layers or config.num_layers
    for stack, depth in (("encoder", config.num_layers), ("decoder", decoder_layers)):
        weights.get((d_model,), f"{stack}.block.{depth - 1}.layer.0.layer_norm.weight")
        weights.refuse(
            f"{stack}.block.{depth}.layer.0.layer_norm.weight", "more layers than config.json says"
        )
    shape = (config.vocab_size, d_model)
    table = weights.get(
        shape, "shared.weight", *(f"{x}coder.embed_tokens.weight" for x in ("en", "de"))
    )
    tied = config.tie_word_embeddings and config.is_scaled
    model = T5(
        num_layers=config.num_layers,
        num_decoder_layers=decoder_layers,
        d_model=d_model,
        num_heads=config.num_heads,
        head_dim=config.d_kv,
        dff=config.d_ff,
        feed_forward="gated" if gated else None,
        activation=config.activation,
        epsilon=config.layer_norm_epsilon,
        num_buckets=config.relative_attention_num_buckets,
        max_distance=config.relative_attention_max_distance,
        input_vocab_size=config.vocab_size,
        target_vocab_size=config.vocab_size,
        tie_embeddings=tied,
        dropout_rate=config.dropout_rate,
        pad_id=config.pad_token_id,
    )
    # T5 divides its tied logits by sqrt(d_model), and the paper multiplies its embeddings by that.
    # With a table that is so much smaller, the two are the same.
    smaller = table / d_model**0.5
    arrays = {f"{stack}/embedding/tokens/embeddings": smaller for stack in ("encoder", "decoder")}
    if not tied:
        output = weights.get(shape, "lm_head.weight") if weights.has("lm_head.weight") else table
        arrays["logits/kernel"] = output.T / d_model**0.5 if config.is_scaled else output.T
    fill(model, weights, _table(gated), arrays)
    return model
