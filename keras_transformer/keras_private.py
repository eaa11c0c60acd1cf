"""Every use of a name that Keras does not promise to keep. Check these when Keras changes."""

from collections.abc import Callable
from typing import Any, TypeVar

import keras

Tensor = Any
ModelClass = TypeVar("ModelClass", bound=type[keras.Model])


def keras_mask(x: Tensor) -> Tensor | None:
    """The padding mask that Keras attached to `x`, if it did. -> (batch, 1, length)."""
    mask = getattr(x, "_keras_mask", None)
    return None if mask is None else mask[:, None, :]


def all_layers(layer: keras.layers.Layer) -> list[keras.layers.Layer]:
    """The layer itself, and all that are inside it at any depth."""
    return layer._flatten_layers()


def seed_states(model: keras.Model) -> list[keras.Variable]:
    """The variables from which dropout draws. Keras's weight files leave them out."""
    return [variable for variable in model.variables if variable.name == "seed_generator_state"]


def set_keras_mask(x: Tensor, mask: Tensor) -> None:
    """Mark which of x's (batch, length) are real, for Keras's losses and metrics."""
    x._keras_mask = mask


def schedule_of(optimizer: keras.optimizers.Optimizer) -> Any:
    """The learning rate's schedule, or its variable if it has none."""
    return getattr(optimizer, "inner_optimizer", optimizer)._learning_rate


def build_for(model: keras.Model, batch: Any) -> None:
    """Make all variables, the optimiser's and the metrics' too, without running anything."""
    model._symbolic_build(data_batch=batch)


def builds_before_first_step(model_class: ModelClass) -> ModelClass:
    """Have Keras call the class's `before_first_step(iterator, data_batch)` to make variables."""
    model_class._maybe_symbolic_build = model_class.before_first_step
    return model_class


def also_stored_at(path: str, layer_of: Callable) -> Callable[[ModelClass], ModelClass]:
    """Let the layer `layer_of(model)` load from files that hold its weights under `path`.

    Keras makes a weight's path from what `dir` lists, and tries each path that leads to a layer.
    """

    def add_path(model_class: ModelClass) -> ModelClass:
        setattr(model_class, path, property(layer_of))
        return model_class

    return add_path


class JointOptimizer(keras.optimizers.Optimizer):
    """An optimiser that updates all weights in one method, and not each by itself."""

    def update_all(self, gradients: list, variables: list, learning_rate: Tensor) -> None:
        raise NotImplementedError

    def index_of(self, variable: keras.Variable) -> int:
        """Its place among the variables that the optimiser was built for."""
        return self._get_variable_index(variable)

    def _backend_update_step(self, grads: list, variables: list, learning_rate: Tensor) -> None:
        self.update_all(grads, variables, learning_rate)
