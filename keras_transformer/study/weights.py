"""Moving weights from the package's layers into a learner's own."""

from collections import defaultdict

import keras
import numpy as np

from keras_transformer.errors import InputError
from keras_transformer.layers.weights import matrix_shape


def copy_weights(source: keras.layers.Layer, target: keras.layers.Layer) -> None:
    """Give `target` the weights of `source`, which is one of the package's layers or models.

    The first kernel goes to the first kernel, the second to the second, and so on for biases,
    norms and embeddings. So the target may name its parts as it likes, but must make those of one
    kind in the order in which Figure 1 uses them. It must have been called once, to have weights.
    """
    theirs, yours = _by_kind(source), _by_kind(target)
    name = type(target).__name__
    if theirs and not yours:
        raise InputError(f"{name} has no weights yet. Call it once, so that Keras makes them.")
    copies = []
    for kind in sorted({*theirs, *yours}, key=lambda kind: (kind != "kernel", kind)):
        if len(theirs[kind]) != len(yours[kind]):
            raise InputError(
                f"{name} has {len(yours[kind])} weights of the kind '{kind}', and should have "
                f"{len(theirs[kind])}. Look in __init__ for a layer that is missing, extra or "
                "shared, or that has no bias."
            )
        for old, new in zip(theirs[kind], yours[kind], strict=True):
            value = as_plain_array(old)
            if tuple(new.shape) not in (value.shape, tuple(old.shape)):
                raise InputError(
                    f"{name} has a '{kind}' of the shape {tuple(new.shape)} where {value.shape} "
                    "belongs. Check the sizes of its layers, and their order."
                )
            copies.append((new, value.reshape(new.shape)))
    for new, value in copies:
        new.assign(value)


def as_plain_array(weight: keras.Variable) -> np.ndarray:
    """As a `Dense` would hold it. The package's attention has a further axis, for the heads."""
    if weight.name == "kernel":
        return weight.numpy().reshape(matrix_shape(weight))
    return weight.numpy().ravel() if weight.name == "bias" else weight.numpy()


def _by_kind(layer: keras.layers.Layer) -> dict[str, list[keras.Variable]]:
    found = defaultdict(list)
    for weight in layer.weights:
        found[weight.name].append(weight)
    return found
