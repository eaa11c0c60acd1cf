"""Every use of a name that Keras does not promise to keep. Check these when Keras changes."""

from typing import Any

import keras

Tensor = Any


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


class EagerlyBuiltModel(keras.Model):
    """A model that says for itself how its variables are made before the first step."""

    def before_first_step(self, iterator: Any, batch: Any) -> None:
        """One of the two is given: `fit`'s iterator, or the batch of `train_on_batch`."""
        raise NotImplementedError

    def build_for(self, batch: Any) -> None:
        """Make all variables, the optimiser's and the metrics' too, without running anything."""
        self._symbolic_build(data_batch=batch)

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        self.before_first_step(iterator, data_batch)


class JointOptimizer(keras.optimizers.Optimizer):
    """An optimiser that updates all weights in one method, and not each by itself."""

    def update_all(self, gradients: list, variables: list, learning_rate: Tensor) -> None:
        raise NotImplementedError

    def index_of(self, variable: keras.Variable) -> int:
        """Its place among the variables that the optimiser was built for."""
        return self._get_variable_index(variable)

    def _backend_update_step(self, grads: list, variables: list, learning_rate: Tensor) -> None:
        self.update_all(grads, variables, learning_rate)
