"""Opening a published BERT or GPT-2."""

from pathlib import Path
from typing import Any

import tokenizers

from keras_transformer.errors import InputError
from keras_transformer.saving.published.repository import Repository
from keras_transformer.saving.published.weights import Weights
from keras_transformer.shipped import HUB


def open_checkpoint(
    name: str, model_type: str, usual: dict[str, Any]
) -> tuple[dict[str, Any], Weights]:
    """The config and the weights. `usual` are the settings that our model takes for granted."""
    repository = _repository(name)
    config = repository.read_config(model_type)
    for setting, value in usual.items():
        if config.get(setting, value) != value:
            raise InputError(
                f"{name} has {setting} {config[setting]!r}. Give a checkpoint with {value!r}."
            )
    return config, Weights(repository)


def load_tokenizer(name: str) -> tokenizers.Tokenizer:
    """The tokenizer that was published with a model."""
    return tokenizers.Tokenizer.from_file(str(_repository(name).need("tokenizer.json")))


def _repository(name: str) -> Repository:
    name = str(name).removeprefix(HUB)
    return Repository(name if Path(name).expanduser().is_dir() else HUB + name)
