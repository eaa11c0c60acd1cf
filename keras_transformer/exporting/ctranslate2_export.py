"""Exporting to CTranslate2, an engine in C++ that runs the same model without TensorFlow."""

from pathlib import Path
from typing import Any

import numpy as np

from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.exporting.saved_model import LoadedTranslator, write_description
from keras_transformer.layers.positions import acts_in_attention
from keras_transformer.layers.variants.tanh_gelu import tanh_gelu
from keras_transformer.layers.weights import matrix_shape
from keras_transformer.models import Transformer
from keras_transformer.models.pretrained.bart import Bart
from keras_transformer.models.pretrained.t5 import T5
from keras_transformer.translation.settings import Settings

ACTIVATIONS: dict[Any, str] = {"relu": "RELU", "gelu": "GELU", "swish": "SWISH", "silu": "SWISH"}
ACTIVATIONS[tanh_gelu] = "GELUTanh"
RUNNABLE: dict[str, tuple] = {
    "activation": tuple(ACTIVATIONS),
    "norm": (None, "layer", "rms"),
    "feed_forward": (None, "gated"),
}
QUANTIZATIONS = ("float32", "int8")


def write_ctranslate2(
    translator: Translator | LoadedTranslator, folder: Path, quantization: str
) -> None:
    """Fill the empty `folder` with the model, its SentencePiece tokenizer and its description."""
    write_weights(translator, folder, quantization)
    write_description(translator, folder)


def write_weights(
    translator: Translator | LoadedTranslator, folder: Path, quantization: str = "float32"
) -> None:
    """CTranslate2's own files."""
    model = translator.model
    _check_search(translator.settings, translator.target_tokenizer)
    _check(model, quantization)
    from ctranslate2 import specs

    sizes = model.architecture
    spec = specs.TransformerSpec.from_config(
        (len(model.encoder.blocks), len(model.decoder.blocks)),
        sizes.num_heads,
        pre_norm=sizes.norm_first,
        activation=getattr(specs.Activation, ACTIVATIONS[sizes.activation]),
        ffn_glu=sizes.feed_forward == "gated",
        rms_norm=sizes.norm == "rms",
        relative_attention_bias=isinstance(model, T5),
        layernorm_embedding=isinstance(model, Bart),
    )
    for theirs, ours in ((spec.encoder, model.encoder), (spec.decoder, model.decoder)):
        table = theirs.embeddings[0] if theirs is spec.encoder else theirs.embeddings
        table.weight = ours.pos_embedding.embedding.get_weights()[0]
        _set_positions(theirs, ours.pos_embedding, model, translator.settings.max_tokens)
        if sizes.norm_first:
            _set_norm(theirs.layer_norm, ours.final_norm)
        for layer, block in zip(theirs.layer, ours.blocks, strict=True):
            _set_block(layer, block)
    if model.final_layer is None:
        spec.decoder.projection.weight = spec.decoder.embeddings.weight
        if model.logits_bias is not None:
            spec.decoder.projection.bias = model.logits_bias.numpy()
    else:
        _set_linear(spec.decoder.projection, model.final_layer)
    marks = translator.target_tokenizer
    if marks.start_id == marks.pad_id and spec.decoder.projection.has_bias():
        # Marian's padding was never among the choices in training, so its logit means nothing.
        spec.decoder.projection.bias[marks.pad_id] = -1e4

    source, target = (
        [piece.decode() for piece in tokenizer.pieces(np.arange(tokenizer.vocab_size)).numpy()]
        for tokenizer in (translator.tokenizer, translator.target_tokenizer)
    )
    spec.register_source_vocabulary(source)
    spec.register_target_vocabulary(target)
    spec.config.layer_norm_epsilon = sizes.epsilon
    spec.config.decoder_start_token = target[marks.start_id]
    spec.config.add_source_eos = True
    spec.validate()
    spec.optimize(quantization)
    spec.save(str(folder))


def _check_search(settings: Settings, marks: Any) -> None:
    """Its penalty acts on other numbers than transformers', and no rule sees the start mark."""
    if settings.repetition_penalty != 1:
        problem = f"repetition_penalty={settings.repetition_penalty}"
    elif any(word[0] == marks.start_id for word in settings.bad_words if len(word) > 1):
        problem = "bad_words_ids that open with the start mark"
    elif marks.start_id not in marks.banned_ids and any(
        each["no_repeat_ngram"] == 1 for each in (settings.as_task(), *settings.tasks)
    ):
        problem = "no_repeat_ngram_size=1"
    else:
        return
    raise InputError(
        f"CTranslate2 cannot honour this model's {problem}. Export it as a SavedModel."
    )


def _check(model: Any, quantization: str) -> None:
    if quantization not in QUANTIZATIONS:
        raise InputError(f"The quantization must be float32 or int8, not {quantization!r}.")
    if type(model) not in (Transformer, T5, Bart):
        raise InputError(
            f"CTranslate2 cannot run {type(model).__name__}, only a plain Transformer, T5 or BART. "
            "Export it as a SavedModel."
        )
    for setting, known in RUNNABLE.items():
        if (value := getattr(model.architecture, setting)) not in known:
            raise InputError(
                f"CTranslate2 cannot run {setting}={value!r}. Export it as a SavedModel."
            )
    if acts_in_attention(model.encoder.pos_embedding.encoding) and not isinstance(model, T5):
        raise InputError(
            f"CTranslate2 cannot run positions={model.architecture.positions!r}, only those that "
            "are added to the tokens. Export it as a SavedModel."
        )
    if model.architecture.head_dim and not isinstance(model, T5):
        raise InputError(
            f"CTranslate2 cannot run head_dim={model.architecture.head_dim}. Export it as a "
            "SavedModel."
        )


def _set_positions(theirs: Any, embedding: Any, model: Any, max_tokens: int) -> None:
    if isinstance(model, T5):
        for layer in theirs.layer:
            layer.self_attention.relative_attention_bias = embedding.encoding.table.numpy()
            layer.self_attention.relative_attention_max_distance = np.int32(
                embedding.encoding.max_distance
            )
            for name in {"self_attention", "attention"} & vars(layer).keys():
                getattr(layer, name).queries_scale = 1.0
        return
    positions = np.arange(max(model.architecture.max_positions, max_tokens))
    theirs.position_encodings.encodings = embedding.encoding(positions).numpy()
    if isinstance(model, Bart):
        theirs.scale_embeddings = float(embedding.scale)
        _set_norm(theirs.layernorm_embedding, embedding.norm)


def _set_block(theirs: Any, ours: Any) -> None:
    heads = ours.self_attention.heads
    joined, output = theirs.self_attention.linear
    _set_linear(joined, heads.query_dense, heads.key_dense, heads.value_dense)
    _set_linear(output, heads.output_dense)
    _set_norm(theirs.self_attention.layer_norm, ours.add_self.norm)
    if hasattr(ours, "cross_attention"):
        heads = ours.cross_attention.heads
        query, joined, output = theirs.attention.linear
        _set_linear(query, heads.query_dense)
        _set_linear(joined, heads.key_dense, heads.value_dense)
        _set_linear(output, heads.output_dense)
        _set_norm(theirs.attention.layer_norm, ours.add_cross.norm)
    _set_linear(theirs.ffn.linear_0, ours.ffn.widen)
    if hasattr(theirs.ffn, "linear_0_noact"):
        _set_linear(theirs.ffn.linear_0_noact, ours.ffn.gated)
    _set_linear(theirs.ffn.linear_1, ours.ffn.narrow)
    _set_norm(theirs.ffn.layer_norm, ours.add_ffn.norm)


def _set_linear(theirs: Any, *layers: Any) -> None:
    """CTranslate2 keeps kernels as (outputs, inputs), and stacks those that share an input."""
    kernels = (each.kernel for each in layers)
    theirs.weight = np.concatenate([x.numpy().reshape(matrix_shape(x)).T for x in kernels])
    if layers[0].bias is not None:
        theirs.bias = np.concatenate([each.bias.numpy().ravel() for each in layers])


def _set_norm(theirs: Any, ours: Any) -> None:
    theirs.gamma, *beta = ours.get_weights()
    if beta:
        theirs.beta = beta[0]
