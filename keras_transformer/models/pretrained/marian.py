"""OPUS-MT's checkpoints. Marian is the paper's post-norm model, so they fit ours as it is."""

import re
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pydantic
from pydantic import NonNegativeInt, PositiveInt

from keras_transformer.corpus.tokenizers.listed import ListedTokenizer, Vocabulary
from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.languages import LANGUAGE_TOKEN, closeness, language_tag
from keras_transformer.models import Transformer
from keras_transformer.models.pretrained.generation import offering, read_marks, read_search
from keras_transformer.models.pretrained.loader import Published, fill, read_config
from keras_transformer.models.pretrained.tokenizer_config import added_tokens, read_about
from keras_transformer.models.pretrained.tokenizer_files import make_vocabulary, refuse_added_words
from keras_transformer.models.pretrained.weight_files import Weights
from keras_transformer.translation.settings import Settings

EMBEDDINGS = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
_ATTENTIONS = {"self": "self_attn", "cross": "encoder_attn"}
_PROJECTIONS = {"query": "q", "key": "k", "value": "v", "attention_output": "out"}
_LAYER = {
    **{
        f"{kind}_attention/heads/{ours}": f"{attention}.{theirs}_proj"
        for kind, attention in _ATTENTIONS.items()
        for ours, theirs in _PROJECTIONS.items()
    },
    "add_self/norm": "self_attn_layer_norm",
    "add_cross/norm": "encoder_attn_layer_norm",
    "ffn/widen": "fc1",
    "ffn/narrow": "fc2",
    "add_ffn/norm": "final_layer_norm",
}
TABLE = {"{stack}/layer_{n}/" + ours: "{stack}.layers.{n}." + _LAYER[ours] for ours in _LAYER}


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


def read_marian(repository: Repository, prefix: str | None) -> Published:
    config, about = read_marian_config(repository), read_about(repository)
    source = _vocabulary(repository, config, "vocab.json", config.vocab_size)
    unshared = not config.share_encoder_decoder_embeddings and repository.find("target_vocab.json")
    target_file = "target_vocab.json" if about.get("separate_vocabs", unshared) else "vocab.json"
    target = _vocabulary(repository, config, target_file, config.target_vocab_size)

    tokens = sorted(filter(LANGUAGE_TOKEN.fullmatch, source.tokens))
    source_lang, target_lang = (_language(about.get(f"{x}_lang")) for x in ("source", "target"))
    settings = replace(
        read_search(repository, "translate", num_beams=4),
        source_lang=source_lang,
        target_lang=target_lang,
        max_tokens=min(config.max_position_embeddings, 512),
    )
    tasks = [replace(settings, prefix=t, target_lang=_language(t[2:-2]) or t[2:-2]) for t in tokens]
    if prefix is not None:
        chosen = _choose(tasks, prefix, repository.name)
        source = replace(source, prefix=chosen.prefix)
        settings = replace(
            offering(tasks), task="translate", prefix="", target_lang=chosen.target_lang
        )
    elif len(tasks) > 1:
        settings = offering(tasks)
    # Its Chinese was trained with ASCII marks. The names of some models say only "mul" or "sit".
    writes_chinese = any(closeness("zh", each.target_lang) for each in (settings, *tasks))
    tokenizers = (
        _tokenizer(repository, "source.spm", source),
        _tokenizer(repository, "target.spm", replace(target, widen=writes_chinese)),
    )
    return Published(settings, tokenizers, lambda: _read_model(config, Weights(repository)))


def _language(name: object) -> str | None:
    """None for a group of languages, such as "ROMANCE" or "fr+es"."""
    is_code = isinstance(name, str) and re.fullmatch(r"[a-z]{2,3}(_[A-Za-z]{2,4})?", name)
    return language_tag(str(name)) if is_code else None


def _choose(tasks: list[Settings], prefix: str, model: str) -> Settings:
    """The language that was asked for, with or without its brackets."""
    if not tasks:
        raise InputError(f"{model} writes one language, and takes no prefix. Leave it out.")
    named = {each.prefix[2:-2]: each for each in tasks}
    if found := named.get(prefix.strip("<> ")):
        return found
    raise InputError(
        f"{model} has no prefix {prefix!r}. Choose one with --prefix: {', '.join(named)}."
    )


def _vocabulary(repository: Repository, config: MarianConfig, file: str, size: int) -> Vocabulary:
    """Ids come from this file. The SentencePiece files only split text."""
    ids = repository.read_json(file)
    numbers = {n for n in ids.values() if isinstance(n, int)}
    if len(ids) != size or any(n not in numbers for n in range(size)):
        raise InputError(
            f"{repository.name}: {file} does not number the {size:,} tokens that "
            "config.json calls for. Give files that belong together."
        )
    if "<unk>" not in ids:
        raise repository.damaged(file, "it has no <unk>")
    about, tokens = read_about(repository), sorted(ids, key=ids.__getitem__)
    added = added_tokens(repository, about, [])
    refuse_added_words(repository, [x for x in added if not LANGUAGE_TOKEN.match(x["content"])])
    marks = read_marks(repository, config.pad_token_id, config.eos_token_id)
    close_up = about.get("clean_up_tokenization_spaces") is True
    return make_vocabulary(repository, about, tokens, added, marks, close_up)


def _tokenizer(repository: Repository, file: str, vocabulary: Vocabulary) -> ListedTokenizer:
    try:
        return ListedTokenizer(repository.need(file).read_bytes(), vocabulary)
    except RuntimeError as error:
        raise repository.damaged(file, error) from None


def sizes(config: MarianConfig, weights: Weights) -> dict[str, Any]:
    """Checked before building: a config.json that belongs elsewhere may call for a huge model."""
    shape = config.encoder_ffn_dim, config.d_model
    for stack, layers in (("encoder", config.encoder_layers), ("decoder", config.decoder_layers)):
        weights.get(shape, f"{stack}.layers.{layers - 1}.fc1.weight")
        weights.refuse(f"{stack}.layers.{layers}.fc1.weight", "more layers than config.json says")
    uneven = config.decoder_layers != config.encoder_layers
    return {
        "num_layers": config.encoder_layers,
        "num_decoder_layers": config.decoder_layers if uneven else None,
        "d_model": config.d_model,
        "num_heads": config.encoder_attention_heads,
        "dff": config.encoder_ffn_dim,
        "input_vocab_size": config.vocab_size,
        "target_vocab_size": config.target_vocab_size,
        "dropout_rate": config.dropout,
        "activation": config.activation_function,
        "pad_id": config.pad_token_id,
    }


def _read_model(config: MarianConfig, weights: Weights) -> Transformer:
    source, target, output = _embeddings(config, weights)
    tied = source is target is output
    model = Transformer(**sizes(config, weights), tie_embeddings=tied, logits_bias=True)
    bias = weights.get((1, config.target_vocab_size), "final_logits_bias")
    arrays = {
        "encoder/embedding/tokens/embeddings": source,
        "decoder/embedding/tokens/embeddings": target,
        "logits/kernel": output.T,
        "logits/bias": bias,
        "logits_bias": bias,
    }
    fill(model, weights, TABLE, arrays)
    _interleave(model)
    return model


def _embeddings(config: MarianConfig, weights: Weights) -> tuple[np.ndarray, ...]:
    """The source's, the target's and the output's. Usually all three are one array."""
    shape, target_shape = (
        (n, config.d_model) for n in (config.vocab_size, config.target_vocab_size)
    )
    encoder, decoder = EMBEDDINGS
    if config.share_encoder_decoder_embeddings and config.tie_word_embeddings:
        # Not lm_head, which is wrong in some converted files.
        source = target = output = weights.get(shape, "shared.weight", encoder, decoder)
    else:
        source = weights.get(shape, encoder, "shared.weight")
        target = output = weights.get(target_shape, decoder, "shared.weight")
        if not config.tie_word_embeddings:
            output = weights.get(target_shape, "lm_head.weight")
    if not config.scale_embedding:  # Ours always multiplies by sqrt(d_model).
        source, target = source * config.d_model**-0.5, target * config.d_model**-0.5
    return source, target, output


def _interleave(model: Transformer) -> None:
    """Marian puts all sines before all cosines, and the paper alternates them.

    Nothing else tells the columns of a token's vector apart. So reordering them alike in every
    weight that reads or writes such a vector gives the same model, with the paper's positions.
    """
    order = np.arange(model.d_model).reshape(2, -1).T.ravel()
    for weight in model.weights:
        layer, kind = weight.path.split("/")[-2:]
        if layer in ("query", "key", "value", "widen", "logits"):  # These only read one.
            if kind == "kernel":
                weight.assign(weight.numpy()[order])
        elif kind != "logits_bias":
            weight.assign(weight.numpy()[..., order])
