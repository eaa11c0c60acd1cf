"""A model as plain data: settings, arrays by name, provenance and tokenizer files.

Exports and run folders hold the same.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_transformer.atomic import replacing
from keras_transformer.corpus.tokenizers.byte_level import ByteLevelTokenizer
from keras_transformer.corpus.tokenizers.listed import ListedTokenizer, Vocabulary
from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer
from keras_transformer.errors import InputError
from keras_transformer.exporting.checkpoints import OnDemand
from keras_transformer.layers.weights import weight_name, weights_hash
from keras_transformer.models.pretrained import families  # noqa: F401  Importing registers the models.


def describe(model: keras.Model) -> dict[str, Any]:
    """The model's class and constructor arguments. A layer among them is as in a .keras file."""
    arguments = {}
    for name, value in model.get_config().items():
        if callable(value):  # A layer, or an activation function.
            value = keras.saving.serialize_keras_object(value)
            value.pop("build_config", None)  # The model builds it, which names its weights.
        if name not in ("name", "trainable", "dtype"):
            arguments[name] = value
    return {"class": keras.saving.get_registered_name(type(model)), "arguments": arguments}


def rebuild(description: dict[str, Any], dtype: str = "float32") -> keras.Model:
    """A built model with fresh weights."""
    model_class = keras.saving.get_registered_object(description["class"])
    if model_class is None:
        raise _unknown(f"The model's class, {description['class']},")
    arguments = dict(description["arguments"])
    for name, value in arguments.items():
        if isinstance(value, dict) and "class_name" in value:
            try:
                arguments[name] = keras.saving.deserialize_keras_object(value)
            except TypeError:
                known_as = value["config"] if value["class_name"] == "function" else None
                raise _unknown(f"The model's {name}, {known_as or value['class_name']},") from None
    model = model_class(**arguments, dtype=dtype)
    model.build(None)
    return model


def _unknown(what: str) -> InputError:
    return InputError(
        f"{what} is unknown. Import it first, and register it with "
        "keras.saving.register_keras_serializable."
    )


def weight_names(model: keras.Model) -> list[str]:
    return [weight_name(weight) for weight in model.weights]


def get_weights(model: keras.Model) -> Mapping[str, np.ndarray]:
    """No copy: each is read from the model when it is asked for."""
    weights = {weight_name(weight): weight for weight in model.weights}
    return OnDemand(weights, lambda name: weights[name].numpy())


def average(several: Sequence[Mapping[str, np.ndarray]]) -> Mapping[str, np.ndarray]:
    return OnDemand(several[0].keys(), lambda name: np.mean([x[name] for x in several], axis=0))


def set_weights(model: keras.Model, weights: Mapping[str, np.ndarray]) -> None:
    for weight in model.weights:
        weight.assign(weights[weight_name(weight)])


@dataclass(frozen=True)
class Origin:
    """What a model was loaded from. Stored, it is the `parent` of whatever is made of it."""

    model: str
    weights_sha256: str
    provenance: dict[str, Any]


def provenance_now(notes: dict[str, Any], origin: Origin | None, model: keras.Model) -> dict:
    """With other weights, the old corpus and scores are the parent's. Notes added since stay."""
    if origin is None or origin.weights_sha256 == weights_hash(model):
        return notes
    added = {
        key: value for key, value in notes.items() if (key, value) not in origin.provenance.items()
    }
    return added | {"parent": vars(origin)}


SOURCE, TARGET = "tokenizer.model", "target_tokenizer.model"
Tokenizers = tuple[Tokenizer, Tokenizer]  # The source's and the target's, often the same one.


def write_tokenizers(folder: Path, tokenizers: Tokenizers) -> list[str]:
    """Returns the names of the SentencePiece files. One that needs a list has it beside it."""
    named = dict(zip((SOURCE, TARGET), dict.fromkeys(tokenizers), strict=False))
    for name, tokenizer in reversed(named.items()):  # If the last is there, all are.
        if isinstance(tokenizer, ListedTokenizer):
            with replacing((folder / name).with_suffix(".json")) as file:
                file.write(json.dumps(asdict(tokenizer.vocabulary), ensure_ascii=False).encode())
        with replacing(folder / name) as file:
            file.write(tokenizer.proto)
    return list(named)


def read_tokenizers(folder: Path, names: list[str]) -> Tokenizers:
    def read(path: Path) -> Tokenizer:
        if (beside := path.with_suffix(".json")).is_file():
            vocabulary = Vocabulary(**json.loads(beside.read_bytes()))
            kind = ByteLevelTokenizer if vocabulary.byte_level else ListedTokenizer
            return kind(path.read_bytes(), vocabulary)
        return Tokenizer(path.read_bytes())

    found = [read(folder / name) for name in names]
    return found[0], found[-1]
