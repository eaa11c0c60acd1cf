"""A user's plain function as a metric."""

from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from keras_transformer.layers.common import Tensor, serializable


@serializable
class FunctionMetric(keras.metrics.MeanMetricWrapper):
    """Keras weighs a metric by the logits' mask, so it needs a value for each token.

    A function that gives one for the whole batch, like the tutorial's `masked_accuracy`, has
    skipped the padding itself. Here that value counts for each real token.
    """

    def __init__(self, fn: Callable, name: str | None = None, dtype: str | None = None) -> None:
        def for_each_token(labels: Tensor, logits: Tensor) -> Tensor:
            value = fn(labels, logits)
            return value if len(value.shape) else ops.broadcast_to(value, ops.shape(logits)[:2])

        super().__init__(for_each_token, name=name or fn.__name__, dtype=dtype)
        self.fn = fn

    def get_config(self) -> dict[str, Any]:
        function = keras.saving.serialize_keras_object(self.fn)
        return {"fn": function, "name": self.name, "dtype": self.dtype}
