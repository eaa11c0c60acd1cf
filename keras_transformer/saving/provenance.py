"""Keeping an export's account of where it came from true when its weights have changed."""

from dataclasses import dataclass
from typing import Any

import keras

from keras_transformer.saving.model_state import weights_hash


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
