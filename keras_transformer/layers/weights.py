"""A weight's name and its shape as a matrix, for optimisers, loaders and exports."""

import hashlib
import math

import keras
import numpy as np


def weight_name(weight: keras.Variable) -> str:
    """Its path below the model, such as "encoder/layer_0/ffn/widen/kernel"."""
    return weight.path.partition("/")[2]


def matrix_shape(kernel: keras.Variable) -> tuple[int, int]:
    """(inputs, outputs). Attention's kernels have a third axis, for the heads."""
    if kernel.path.split("/")[-2:-1] in (["query"], ["key"], ["value"]):  # (d_model, heads, depth)
        return kernel.shape[0], math.prod(kernel.shape[1:])
    return math.prod(kernel.shape[:-1]), kernel.shape[-1]


def weights_hash(model: keras.Model) -> str:
    digest = hashlib.sha256()
    for weight in model.weights:
        digest.update(np.ascontiguousarray(weight.value.value()).data)
    return digest.hexdigest()
