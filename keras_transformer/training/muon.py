"""Muon (Jordan et al., 2024): momentum, made orthogonal, for the hidden matrices."""

from collections import defaultdict
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.keras_private import JointOptimizer
from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.layers.weights import matrix_shape


def orthogonalise(matrices: Tensor) -> Tensor:
    """Move all singular values of each matrix near 1, by Newton-Schulz. (count, rows, columns)."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = ops.swapaxes(matrices, 1, 2) if tall else matrices  # So that X X^T is the smaller square.
    x = x * ops.rsqrt(ops.sum(x * x, axis=(1, 2), keepdims=True) + 1e-14)
    for step in range(3):
        square = tf.matmul(x, x, transpose_b=True)
        if step == 0:
            # Scale each row by its overlap with all rows. No singular value then exceeds 1, and
            # they start so much nearer to it that three steps do in place of the usual five.
            scale = ops.rsqrt(ops.sum(ops.abs(square), axis=2, keepdims=True) + 1e-14)
            x, square = x * scale, square * scale * ops.swapaxes(scale, 1, 2)
        x = 3.4445 * x + tf.matmul(-4.7750 * square + 2.0315 * tf.matmul(square, square), x)
    return ops.swapaxes(x, 1, 2) if tall else x


def hidden_shape(variable: keras.Variable) -> tuple[int, int] | None:
    """A hidden kernel's shape as (inputs, outputs), or None for a weight that Adam should train.

    This goes by role. Attention has 3-D kernels and 2-D biases, so a rule by rank, as in
    `keras.optimizers.Muon`, would choose exactly the wrong ones.
    """
    layer, name = f"/{variable.path}".split("/")[-2:]
    return matrix_shape(variable) if name.endswith("kernel") and layer != "logits" else None


@serializable
class Muon(JointOptimizer):
    """Muon on the hidden matrices, and Adam at the same rate on embeddings, biases and norms.

    A matrix's gradient is dominated by a few directions. Muon steps equally far along all of them,
    which in a short run is worth several BLEU. `matrix_decay` is weight decay for the hidden
    matrices and the embeddings. An `embedding_rate` under 1 slows the embeddings' steps by that
    factor and their decay by its square, so that vectors which start out good are kept.
    """

    def __init__(
        self,
        learning_rate: Any = 1e-2,
        momentum: float = 0.95,
        matrix_decay: float = 0.2,
        beta_1: float = 0.9,
        beta_2: float = 0.98,
        epsilon: float = 1e-9,
        embedding_rate: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.momentum = momentum
        self.matrix_decay = matrix_decay
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.embedding_rate = embedding_rate

    def build(self, variables: list[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        self._means = self.add_optimizer_variables(variables, "mean")
        self._squares: list = [
            None if hidden_shape(v) else self.add_variable_from_reference(v, "square")
            for v in variables
        ]

    def update_all(self, gradients: list, variables: list, learning_rate: Tensor) -> None:
        """Matrices of one shape go as a stack."""
        grads = [tf.convert_to_tensor(gradient) for gradient in gradients]
        grads = tf.distribute.get_replica_context().all_reduce("sum", grads)
        step_number = ops.cast(self.iterations + 1, "float32")
        corrections = 1 - self.beta_1**step_number, 1 - self.beta_2**step_number
        stacks = defaultdict(list)
        for gradient, variable in zip(grads, variables, strict=True):
            if shape := hidden_shape(variable):
                direction = ops.reshape(self._nesterov(gradient, variable), shape)
                stacks[shape].append((variable, direction))
            else:
                # Without decay, Adam makes embeddings several times larger in a long run.
                step = self._adam(gradient, variable, corrections)
                if variable.name == "embeddings":
                    rate = self.embedding_rate
                    step = rate * (step + rate * self.matrix_decay * variable)
                self.assign_sub(variable, learning_rate * step)
        for shape, stack in stacks.items():
            # This scale gives the size of an Adam step (Liu et al., 2025), so one rate serves both.
            steps = 0.2 * max(shape) ** 0.5 * orthogonalise(ops.stack([d for _, d in stack]))
            for (variable, _), step in zip(stack, tf.unstack(steps), strict=True):
                step = ops.reshape(step, variable.shape) + self.matrix_decay * variable
                self.assign_sub(variable, learning_rate * step)

    def _nesterov(self, gradient: Tensor, variable: keras.Variable) -> Tensor:
        mean = self._means[self.index_of(variable)]
        velocity = self.momentum * mean + gradient
        self.assign(mean, velocity)
        return gradient + self.momentum * velocity

    def _adam(self, gradient: Tensor, variable: keras.Variable, corrections: tuple) -> Tensor:
        means, squares = (each[self.index_of(variable)] for each in (self._means, self._squares))
        mean = self.beta_1 * means.value + (1 - self.beta_1) * gradient
        square = self.beta_2 * squares.value + (1 - self.beta_2) * gradient * gradient
        self.assign(means, mean)
        self.assign(squares, square)
        return mean / corrections[0] / (tf.sqrt(square / corrections[1]) + self.epsilon)

    def get_config(self) -> dict[str, Any]:
        names = ("momentum", "matrix_decay", "beta_1", "beta_2", "epsilon", "embedding_rate")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
