"""What every layer shares."""

import inspect
from typing import Any, TypeAlias

import keras

from keras_transformer.errors import InputError

if keras.backend.backend() != "tensorflow":
    raise ImportError(
        f"keras_transformer needs Keras's TensorFlow backend, not {keras.backend.backend()!r}. "
        "Set KERAS_BACKEND=tensorflow before Keras is imported."
    )

Tensor: TypeAlias = Any
Shape: TypeAlias = tuple[int | None, ...]

# A registered class is one that `keras.saving.load_model` can find by name.
serializable = keras.saving.register_keras_serializable(package="keras_transformer")


NO_QUANTIZATION = (
    "These layers cannot run weights that Keras has quantized. Keep the model in floats, and for "
    'int8 use export(translator, folder, "ctranslate2", "int8").'
)


def check_not_quantized(layer: keras.layers.Layer) -> None:
    """Before reading a layer's weights: quantizing leaves integers, with their scale elsewhere."""
    if layer.quantization_mode is not None:
        raise InputError(NO_QUANTIZATION)


def given(**arguments: Any) -> dict[str, Any]:
    """Those that are not None. So a subclass's `call` may leave out `positions` and `cache`."""
    return {name: value for name, value in arguments.items() if value is not None}


def takes(layer: keras.layers.Layer, argument: str) -> bool:
    """Whether the layer's `call` can be given this keyword argument."""
    parameters = inspect.signature(layer.call).parameters.values()
    return any(each.name == argument or each.kind == each.VAR_KEYWORD for each in parameters)
