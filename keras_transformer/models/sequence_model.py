"""What `fit` and `evaluate` do with one batch, for any model from ids to logits."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.layers.common import Tensor


class SequenceModel(keras.Model):
    """A `keras.Model` that counts tokens, not rows, so a batch weighs as much as it holds."""

    def __init__(self, pad_id: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pad_id = pad_id

    def real_targets(self, source_ids: Tensor, target_ids: Tensor, *segments: Tensor) -> Tensor:
        """Which target positions are not padding. -> (batch, target_len)."""
        if segments:
            return segments[1] > 0
        # The first is the start mark, even in a model that uses the padding id for that.
        first = ops.arange(ops.shape(target_ids)[1]) == 0
        return ops.not_equal(target_ids, self.pad_id) | first

    def compute_mask(self, inputs: tuple[Tensor, ...], previous_mask: Any = None) -> Tensor:
        """The logits carry this mask, so that Keras's own losses and metrics skip padding."""
        return self.real_targets(*inputs)

    def train_step(self, data: Any) -> dict[str, Tensor]:
        with tf.GradientTape() as tape:
            loss = self.optimizer.scale_loss(self._measure(data, training=True))
        gradients = tape.gradient(loss, self.trainable_weights)
        dense = [None if g is None else tf.convert_to_tensor(g) for g in gradients]
        self.optimizer.apply(dense, self.trainable_weights)
        return self.get_metrics_result()

    def test_step(self, data: Any) -> dict[str, Tensor]:
        self._measure(data, training=False)
        return self.get_metrics_result()

    def _measure(self, data: Any, training: bool) -> Tensor:
        """Run the model, update the metrics, and return the loss."""
        inputs, labels, weights = keras.utils.unpack_x_y_sample_weight(data)
        logits = self(inputs, training=training)
        loss = self.compute_loss(inputs, labels, logits, weights, training)
        tokens = ops.sum(ops.cast(ops.not_equal(labels, self.pad_id), "float32"))
        tracker = next(metric for metric in self.metrics if metric.name == "loss")
        tracker.update_state(loss, sample_weight=tokens)
        self.compute_metrics(inputs, labels, logits, weights)
        return loss
