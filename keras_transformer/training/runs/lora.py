"""Low-rank adaptation, or LoRA (Hu et al., 2021): W stays as it is, and W + A B is used.

A and B are narrow, so their gradients and the optimiser's state take almost no memory.
"""

from collections.abc import Mapping

import keras
import numpy as np

from keras_transformer.exporting.checkpoints import OnDemand
from keras_transformer.keras_private import all_layers
from keras_transformer.layers.weights import weight_name

LEARNING_RATE = 1e-3


def add_adapters(model: keras.Model, rank: int) -> None:
    """To the projections of every attention and feed-forward network. Nothing else will learn."""
    for weight in model.weights:
        weight.trainable = False
    for layer in all_layers(model):
        is_projection = isinstance(layer, keras.layers.Dense | keras.layers.EinsumDense)
        if is_projection and layer.name != "logits":
            layer.enable_lora(rank)


def adapters(model: keras.Model) -> list[keras.Variable]:
    return [weight for weight in model.weights if _is_adapter(weight)]


def merged_weights(model: keras.Model) -> Mapping[str, np.ndarray]:
    """The weights of a model without adapters that computes the same, each as it is asked for."""
    weights = {weight_name(each): each for each in model.weights if not _is_adapter(each)}
    adapted = [layer for layer in all_layers(model) if getattr(layer, "lora_enabled", False)]
    owners = {id(w): layer for layer in adapted for w in layer.weights if w.name == "kernel"}

    def merged(name: str) -> np.ndarray:
        array = weights[name].numpy()
        if layer := owners.get(id(weights[name])):  # Its own `kernel` may be rounded to bfloat16.
            return array + layer.lora_kernel_a.numpy() @ layer.lora_kernel_b.numpy()
        return array

    return OnDemand(weights, merged)


def _is_adapter(weight: keras.Variable) -> bool:
    return weight.name.startswith("lora_")
