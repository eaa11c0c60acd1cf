"""What every layer shares."""

from typing import Any, TypeAlias

import keras

if keras.backend.backend() != "tensorflow":
    raise ImportError(
        f"keras_transformer needs Keras's TensorFlow backend, not {keras.backend.backend()!r}. "
        "Set KERAS_BACKEND=tensorflow before Keras is imported."
    )

Tensor: TypeAlias = Any
Shape: TypeAlias = tuple[int | None, ...]

# A registered class is one that `keras.saving.load_model` can find by name.
serializable = keras.saving.register_keras_serializable(package="keras_transformer")


def weight_name(weight: keras.Variable) -> str:
    """Its path below the model, such as "encoder/layer_0/ffn/widen/kernel"."""
    return weight.path.partition("/")[2]
