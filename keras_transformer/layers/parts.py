"""The parts that an argument can choose by name, as in norm="rms". Stored models hold the names."""

from typing import Any

import keras

from keras_transformer.errors import InputError
from keras_transformer.layers.positions import LearnedPositions, SinusoidalPositions
from keras_transformer.layers.variants.gated import GatedFeedForward
from keras_transformer.layers.variants.rms_norm import RMSNorm
from keras_transformer.layers.variants.rotary import RotaryPositions

PARTS: dict[str, dict[str, type[keras.layers.Layer]]] = {
    "positions": {
        "learned": LearnedPositions,
        "sinusoidal": SinusoidalPositions,
        "rotary": RotaryPositions,
    },
    "norm": {"layer": keras.layers.LayerNormalization, "rms": RMSNorm},
    "feed_forward": {"gated": GatedFeedForward},
}


def part_class(argument: str, name: Any) -> type[keras.layers.Layer]:
    if not isinstance(name, str) or name not in PARTS[argument]:
        choices = ", ".join(f'"{each}"' for each in PARTS[argument])
        raise InputError(f"There is no {argument}={name!r}. Choose one of: {choices}.")
    return PARTS[argument][name]
