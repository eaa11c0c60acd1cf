"""The one loader. A family of checkpoints is a config to check, and a table of weight names."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import keras
import numpy as np
import pydantic

from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer
from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.layers.weights import matrix_shape, weight_name
from keras_transformer.models.pretrained.known_keys import ALIASES, MODEL, check_keys
from keras_transformer.models.pretrained.weight_files import Weights
from keras_transformer.translation.settings import Settings

Config = TypeVar("Config", bound=pydantic.BaseModel)
# From the name of a layer of ours to that of theirs. A {word} stands for the same on both sides.
Table = Mapping[str, str]


class Published(NamedTuple):
    """What a family that turns text into text makes of a checkpoint."""

    settings: Settings
    tokenizers: tuple[Tokenizer, Tokenizer]  # The source's and the target's.
    read_model: Callable[[], keras.Model]


def read_config(repository: Repository, model_type: str, schema: type[Config]) -> Config:
    """The schema lists the settings that we follow, and the values that we take for granted."""
    config = repository.read_json("config.json")
    if (found := config.get("model_type")) != model_type:
        raise InputError(
            f"{repository.name} has the architecture {found!r}. Give a {model_type!r} checkpoint."
        )
    check_keys(repository, "config.json", config, MODEL[model_type])
    for alias, key in ALIASES.get(model_type, {}).items():
        if config.get(alias) is not None:
            config[key] = config[alias]
    return checked(repository, config, schema)


def checked(
    repository: Repository, config: dict[str, Any], schema: type[Config], file: str = "config.json"
) -> Config:
    try:
        return schema.model_validate(config)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        if first["loc"]:
            value = "" if first["type"] == "missing" else f" {first['input']!r:.60}"
            cause = f"{first['loc'][0]}{value} does not suit our model ({cause})"
        raise InputError(
            f"{repository.name}: in {file}, {cause}. Give another checkpoint."
        ) from None


def fill(
    model: keras.Model, weights: Weights, table: Table, arrays: Mapping[str, np.ndarray]
) -> None:
    """Build the model, and set every weight: one left at its random start would give no error.

    `arrays` are those that a family works out for itself, by our names and in our layout.
    """
    model.build()
    for variable in model.weights:
        name = weight_name(variable)
        array = arrays[name] if name in arrays else _look_up(variable, weights, table)
        variable.assign(array.reshape(variable.shape))


def _look_up(variable: keras.Variable, weights: Weights, table: Table) -> np.ndarray:
    layer, _, kind = weight_name(variable).rpartition("/")
    theirs = _their_name(layer, table)
    if kind == "kernel":  # Ours is (inputs, outputs), and PyTorch's the reverse.
        return weights.get(matrix_shape(variable)[::-1], f"{theirs}.weight").T
    if kind in ("bias", "beta"):
        return weights.get((math.prod(variable.shape),), f"{theirs}.bias")
    return weights.get(tuple(variable.shape), f"{theirs}.weight")


def _their_name(layer: str, table: Table) -> str:
    for ours, theirs in table.items():
        if found := re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", ours), layer):
            return theirs.format(**found.groupdict())
    raise LookupError(f"The family's table has no row for {layer}.")
