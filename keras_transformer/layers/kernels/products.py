"""Keras's projections as plain matrix products, which a CPU runs faster than an einsum."""

import math

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.layers.common import Tensor
from keras_transformer.layers.kernels.shortcuts import cached

NO_QUANTIZATION = (
    "These layers cannot run weights that Keras has quantized. Keep the model in floats, and for "
    'int8 use export(translator, folder, "ctranslate2", "int8").'
)


def matrix_shape(kernel: keras.Variable) -> tuple[int, int]:
    """(inputs, outputs). Attention's kernels have a third axis, for the heads."""
    if kernel.path.split("/")[-2:-1] in (["query"], ["key"], ["value"]):  # (d_model, heads, depth)
        return kernel.shape[0], math.prod(kernel.shape[1:])
    return math.prod(kernel.shape[:-1]), kernel.shape[-1]


def linear(x: Tensor, dense: keras.layers.EinsumDense) -> Tensor:
    """`dense(x)`, for x of (batch, length, ...). All heads' kernels side by side are one matrix."""
    _check_floats(dense)
    outputs = list(dense.partial_output_shape[1:])
    matrix = tf.reshape(ops.cast(dense.kernel, x.dtype), (-1, math.prod(outputs)))
    y = cached(times)(tf.reshape(x, (-1, matrix.shape[0])), matrix)
    if dense.bias is not None:
        y = tf.nn.bias_add(y, tf.reshape(ops.cast(dense.bias, x.dtype), (-1,)))
    return tf.reshape(y, tf.concat([tf.shape(x)[:2], outputs], axis=0))


def times(rows: Tensor, matrix: Tensor) -> Tensor:
    return tf.matmul(rows, matrix)


def times_keys(queries: Tensor, keys: Tensor) -> Tensor:
    return tf.matmul(queries, keys, transpose_b=True)


def tied_logits(x: Tensor, embedding: keras.layers.Embedding, bias: Tensor = None) -> Tensor:
    """x E^T + bias: how like each token's vector is x? (..., d_model) -> (..., vocab_size)."""
    _check_floats(embedding)
    logits = cached(times_table)(tf.reshape(x, (-1, embedding.output_dim)), embedding)
    if bias is not None:
        logits = tf.nn.bias_add(logits, ops.cast(bias, x.dtype))
    return _for_each_token(logits, x)


def dense_logits(x: Tensor, dense: keras.layers.Dense) -> Tensor:
    """`dense(x)`. Logits are float32 in any precision."""
    return _for_each_token(cached(dense)(tf.reshape(x, (-1, x.shape[-1]))), x)


def _for_each_token(logits: Tensor, x: Tensor) -> Tensor:
    return ops.cast(tf.reshape(logits, (*ops.shape(x)[:-1], logits.shape[-1])), "float32")


def times_table(rows: Tensor, embedding: keras.layers.Embedding) -> Tensor:
    return tf.matmul(rows, ops.cast(embedding.embeddings, rows.dtype), transpose_b=True)


def _check_floats(layer: keras.layers.Layer) -> None:
    """Quantizing leaves integers where the weights were, with their scale elsewhere."""
    if layer.quantization_mode is not None:
        raise InputError(NO_QUANTIZATION)
