"""Loss and accuracy over the tokens that are not padding."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.layers.common import Tensor, serializable
from keras_transformer.models.train_step import SkipsPadding, is_real


def _real(labels: Tensor, pad_id: int | None, sample_weight: Tensor | None) -> Tensor:
    """A weight for each token: 0 for padding, else 1 or the user's own, by row or by token."""
    real = ops.cast(is_real(labels, pad_id), "float32")
    if sample_weight is None:
        return real
    return real * ops.reshape(ops.cast(sample_weight, "float32"), (ops.shape(real)[0], -1))


def _logit_of(labels: Tensor, logits: Tensor) -> Tensor:
    return tf.gather(logits, ops.cast(labels, "int32"), batch_dims=2)


@serializable
class MaskedLoss(keras.losses.Loss, SkipsPadding):
    """Cross-entropy from logits, averaged over real tokens, with label smoothing (section 5.4).

    Smoothing takes a share of the right token's probability and spreads it over the vocabulary.
    `pad_id` is by default that of the model that is compiled with this loss, and else 0.
    """

    def __init__(
        self, label_smoothing: float = 0.1, pad_id: int | None = None, name: str = "masked_loss"
    ) -> None:
        super().__init__(name=name, reduction="mean_with_sample_weight", dtype="float32")
        self.label_smoothing = label_smoothing
        self.skip(pad_id)

    def __call__(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> Tensor:
        return super().__call__(y_true, y_pred, _real(y_true, self.pad_id, sample_weight))

    def call(self, labels: Tensor, logits: Tensor) -> Tensor:
        right = ops.cast(labels, "int32")[..., None] == ops.arange(logits.shape[-1])
        spread = self.label_smoothing / logits.shape[-1]
        wanted = tf.where(right, 1 - self.label_smoothing + spread, spread)
        return tf.reduce_logsumexp(logits, axis=-1) - ops.sum(wanted * logits, axis=-1)

    def get_config(self) -> dict[str, Any]:
        return {"label_smoothing": self.label_smoothing, "pad_id": self.pad_id, "name": self.name}


@serializable
class MaskedAccuracy(keras.metrics.Mean, SkipsPadding):
    """The share of real tokens that no other token outscores."""

    def __init__(
        self, pad_id: int | None = None, name: str = "accuracy", dtype: str = "float32"
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        self.skip(pad_id)

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> None:
        # The loss needs the maximum anyway, whereas an argmax would be one more pass.
        right = _logit_of(y_true, y_pred) >= ops.max(y_pred, axis=-1)
        super().update_state(right, _real(y_true, self.pad_id, sample_weight))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "pad_id": self.pad_id}
