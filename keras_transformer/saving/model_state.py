"""A model as plain data: settings, and arrays by name. Exports and checkpoints both use this."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np

from keras_transformer.backend.common import weight_name
from keras_transformer.errors import InputError
from keras_transformer.pretrained import families  # noqa: F401  Importing registers the models.
from keras_transformer.storage.on_demand import OnDemand


def describe(model: keras.Model) -> dict[str, Any]:
    """The model's class and constructor arguments."""
    config = model.get_config()
    arguments = {k: v for k, v in config.items() if k not in ("name", "trainable", "dtype")}
    return {"class": keras.saving.get_registered_name(type(model)), "arguments": arguments}


def rebuild(description: dict[str, Any], dtype: str = "float32") -> keras.Model:
    """A built model with fresh weights."""
    model_class = keras.saving.get_registered_object(description["class"])
    if model_class is None:
        raise InputError(
            f"The model's class, {description['class']}, is unknown. Import it first, and register "
            "it with keras.saving.register_keras_serializable."
        )
    model = model_class(**description["arguments"], dtype=dtype)
    model.build(None)
    return model


def weight_names(model: keras.Model) -> list[str]:
    return [weight_name(weight) for weight in model.weights]


def get_weights(model: keras.Model) -> Mapping[str, np.ndarray]:
    """No copy: each is read from the model when it is asked for."""
    weights = {weight_name(weight): weight for weight in model.weights}
    return OnDemand(weights, lambda name: weights[name].numpy())


def average(several: Sequence[Mapping[str, np.ndarray]]) -> Mapping[str, np.ndarray]:
    return OnDemand(several[0].keys(), lambda name: np.mean([x[name] for x in several], axis=0))


def weights_hash(model: keras.Model) -> str:
    digest = hashlib.sha256()
    for weight in model.weights:
        digest.update(np.ascontiguousarray(weight.value.value()).data)
    return digest.hexdigest()


def set_weights(model: keras.Model, weights: Mapping[str, np.ndarray]) -> None:
    for weight in model.weights:
        weight.assign(weights[weight_name(weight)])
