"""OPUS-MT's checkpoints. Marian is the paper's post-norm model, so they fit ours as it is."""

import numpy as np

from keras_transformer.corpus.languages import language_tag
from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.models import Transformer
from keras_transformer.pretrained.loader import fill
from keras_transformer.pretrained.marian_config import MarianConfig, read_marian_config
from keras_transformer.pretrained.repository import Repository
from keras_transformer.pretrained.weight_files import Weights
from keras_transformer.text.marian_tokenizer import MarianTokenizer, MarianVocabulary, choose_prefix

FILES = ("config.json", "source.spm", "target.spm", "vocab.json")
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


def read_marian(repository: Repository, prefix: str | None) -> Translator:
    config = read_marian_config(repository)
    source, target = read_tokenizers(repository, config, prefix)
    about = {}
    if repository.find("tokenizer_config.json"):
        about = repository.read_json("tokenizer_config.json")
    languages = about.get("source_lang"), source.vocabulary.prefix[2:-2] or about.get("target_lang")
    source_lang, target_lang = ((isinstance(x, str) and language_tag(x)) or None for x in languages)
    translator = Translator(
        _read_model(config, Weights(repository)),
        source,
        target,
        source_lang=source_lang,
        target_lang=target_lang,
        length_penalty=1.0,  # Marian divides a score by its length.
    )
    translator.provenance["published"] = repository.name
    return translator


def read_tokenizers(
    repository: Repository, config: MarianConfig, prefix: str | None
) -> tuple[MarianTokenizer, MarianTokenizer]:
    """Ids come from vocab.json. The SentencePiece files only split text."""

    def read(pieces: str, file: str, size: int, is_source: bool) -> MarianTokenizer:
        ids = repository.read_json(file)
        numbers = {n for n in ids.values() if isinstance(n, int)}
        if len(ids) != size or any(n not in numbers for n in range(size)):
            raise InputError(
                f"{repository.name}: {file} does not number the {size:,} tokens that "
                "config.json calls for. Give files that belong together."
            )
        if "<unk>" not in ids:
            raise repository.damaged(file, "it has no <unk>")
        tokens = sorted(ids, key=ids.__getitem__)
        vocabulary = MarianVocabulary(
            tokens,
            pad_id=config.pad_token_id,
            start_id=config.decoder_start_token_id,
            end_id=config.eos_token_id,
            prefix=choose_prefix(tokens, prefix, repository.name) if is_source else "",
        )
        try:
            return MarianTokenizer(repository.need(pieces).read_bytes(), vocabulary)
        except RuntimeError as error:
            raise repository.damaged(pieces, error) from None

    own_vocabulary = not config.share_encoder_decoder_embeddings
    own_vocabulary = own_vocabulary and bool(repository.find("target_vocab.json"))
    target_file = "target_vocab.json" if own_vocabulary else "vocab.json"
    return (
        read("source.spm", "vocab.json", config.vocab_size, is_source=True),
        read("target.spm", target_file, config.target_vocab_size, is_source=False),
    )


def _read_model(config: MarianConfig, weights: Weights) -> Transformer:
    d_model, size = config.d_model, config.target_vocab_size
    source, target, output = _embeddings(config, weights)
    # Before building: a config.json that belongs elsewhere may call for a huge model.
    for stack, layers in (("encoder", config.encoder_layers), ("decoder", config.decoder_layers)):
        weights.get((config.encoder_ffn_dim, d_model), f"{stack}.layers.{layers - 1}.fc1.weight")
        weights.refuse(f"{stack}.layers.{layers}.fc1.weight", "more layers than config.json says")
    uneven = config.decoder_layers != config.encoder_layers
    model = Transformer(
        num_layers=config.encoder_layers,
        num_decoder_layers=config.decoder_layers if uneven else None,
        d_model=d_model,
        num_heads=config.encoder_attention_heads,
        dff=config.encoder_ffn_dim,
        input_vocab_size=config.vocab_size,
        target_vocab_size=size,
        dropout_rate=config.dropout,
        tie_embeddings=source is target is output,
        logits_bias=True,
        activation=config.activation_function,
        pad_id=config.pad_token_id,
    )
    bias = weights.get((1, size), "final_logits_bias")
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
    encoder, decoder = "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"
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
