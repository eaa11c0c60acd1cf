"""What `fit` and `evaluate` do with one batch, for any model from ids to logits."""

from contextlib import AbstractContextManager, nullcontext
from inspect import isfunction
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.decoding.stepwise import Stepwise
from keras_transformer.errors import InputError
from keras_transformer.layers.common import Tensor
from keras_transformer.layers.kernels.gradients import gradients
from keras_transformer.layers.kernels.products import NO_QUANTIZATION
from keras_transformer.layers.parts import Composite
from keras_transformer.models.consistency import check_consistency, disagreement, twice
from keras_transformer.models.distribution import DistributedModel
from keras_transformer.models.function_metric import FunctionMetric
from keras_transformer.models.length_check import checking_lengths
from keras_transformer.models.padding import SkipsPadding
from keras_transformer.models.sampled_softmax import sampled_logits


class SequenceModel(DistributedModel, Composite, Stepwise):
    """A `keras.Model` in which every token of a batch weighs the same, however the batch is split.

    So several replicas, or several pieces one after another, give the update of one large batch.
    """

    def __init__(self, pad_id: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pad_id = pad_id

    def real_targets(self, source_ids: Tensor, target_ids: Tensor, *segments: Tensor) -> Tensor:
        """Which target positions are not padding. -> (batch, target_len)."""
        if segments:
            return segments[1] > 0
        # A sentence opens with the start mark, even in a model that uses the padding id for that.
        has_sentence = ops.any(ops.not_equal(source_ids, self.pad_id), axis=1, keepdims=True)
        first = ops.arange(ops.shape(target_ids)[1]) == 0
        return ops.not_equal(target_ids, self.pad_id) | (first & has_sentence)

    def compute_mask(self, inputs: tuple[Tensor, ...], previous_mask: Any = None) -> Tensor:
        """The logits carry this mask, so that Keras's own losses and metrics skip padding."""
        if not isinstance(inputs, tuple | list):  # A language model's.
            return ops.not_equal(inputs, self.pad_id)
        return self.real_targets(*inputs)

    def quantize(self, *args: Any, **kwargs: Any) -> None:
        raise InputError(NO_QUANTIZATION)

    fit = checking_lengths(keras.Model.fit)
    evaluate = checking_lengths(keras.Model.evaluate)
    predict = checking_lengths(keras.Model.predict)

    def compile(
        self,
        *args: Any,
        accumulate: int = 1,
        consistency: float = 0.0,
        sampled_softmax: int = 0,
        **kwargs: Any,
    ) -> None:
        """As in Keras, with three more arguments.

        Args:
            accumulate: Run each batch in this many pieces, to save memory.
            consistency: Run each batch twice, and add this much of the two runs' disagreement to
                the loss. It holds back overfitting, and doubles the cost of a step.
            sampled_softmax: In training, compute only this many logits for each token. It should
                exceed the number of different tokens in a batch.
        """
        check_consistency(consistency)
        if accumulate < 1:
            raise InputError(f"accumulate must be at least 1, not {accumulate}.")
        self.accumulate, self.consistency = accumulate, consistency
        self.sampled_softmax = sampled_softmax
        if isinstance(metrics := kwargs.get("metrics"), list | tuple):
            with self.distribute_strategy.scope():
                kwargs["metrics"] = [FunctionMetric(m) if isfunction(m) else m for m in metrics]
        for each in tf.nest.flatten([args, kwargs]):
            if isinstance(each, SkipsPadding):
                each.follow_model(self.pad_id)
        super().compile(*args, **kwargs)

    def get_compile_config(self) -> dict[str, Any]:
        config = super().get_compile_config()
        names = ("accumulate", "consistency", "sampled_softmax")
        return config and {**config, **{name: getattr(self, name) for name in names}}

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Keras leaves this to a model that has a `compile` of its own."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        if self.built:
            self.optimizer.build(self.trainable_weights)  # Or its saved state would be skipped.

    def train_step(self, data: Any) -> dict[str, Tensor]:
        batch = keras.utils.unpack_x_y_sample_weight(data)
        replica = tf.distribute.get_replica_context()
        all_tokens = replica.all_reduce("sum", self._count_tokens(batch))
        find = self._gradients if self.accumulate == 1 else self._accumulated_gradients
        self.optimizer.apply(self.on_replica(find)(batch, all_tokens), self.trainable_weights)
        return self.get_metrics_result()

    def test_step(self, data: Any) -> dict[str, Tensor]:
        self._measure(keras.utils.unpack_x_y_sample_weight(data), training=False)
        return self.get_metrics_result()

    def _count_tokens(self, batch: tuple) -> Tensor:
        return ops.sum(ops.cast(ops.not_equal(batch[1], self.pad_id), "float32"))

    def _measure(self, batch: tuple, training: bool) -> Tensor:
        """Run the model, update the metrics, and return the mean loss of a token."""
        two_passes = training and self.consistency > 0
        inputs, labels, weights = twice(batch) if two_passes else batch
        with self._choosing_logits(labels, training) as labels:
            logits = self(inputs, training=training)
        # Keras's losses divide by the number of replicas, as if all had as many tokens.
        loss = self.replicas * self.compute_loss(inputs, labels, logits, weights, training)
        tracker = next(metric for metric in self.metrics if metric.name == "loss")
        tracker.update_state(loss, sample_weight=self._count_tokens(batch))
        self.compute_metrics(inputs, labels, logits, weights)
        if two_passes:  # The loss that is shown leaves this out, so that runs can be compared.
            loss += self.consistency * disagreement(logits, ops.not_equal(labels, self.pad_id))
        return loss

    def _choosing_logits(self, labels: Tensor, training: bool) -> AbstractContextManager[Tensor]:
        if not (training and self.sampled_softmax):
            return nullcontext(labels)
        vocab_size = self.architecture.target_vocab_size
        return sampled_logits(labels, vocab_size, self.sampled_softmax, self.optimizer.iterations)

    def _gradients(self, batch: tuple, all_tokens: Tensor) -> list[Tensor]:
        """This part's share of the whole batch's gradients. The optimiser sums over replicas."""
        share = self._count_tokens(batch) / ops.maximum(all_tokens, 1)
        each = gradients(
            lambda: self.optimizer.scale_loss(share * self._measure(batch, training=True)), self
        )
        # An embedding's gradient is sparse, and a weight that is not used has none.
        return [
            tf.zeros(weight.shape, weight.dtype) if found is None else tf.convert_to_tensor(found)
            for weight, found in zip(self.trainable_weights, each, strict=True)
        ]

    def _accumulated_gradients(self, batch: tuple, all_tokens: Tensor) -> list[Tensor]:
        if not self.built:
            self(batch[0])  # The loop below must know the weights before it starts.
        inputs, labels, weights = batch
        height = (tf.shape(labels)[0] - 1) // self.accumulate + 1

        def in_pieces(x: Tensor, filler: int) -> Tensor:
            """(rows, ...) -> (pieces, height, ...), with rows of padding to make them equal."""
            missing = [[0, self.accumulate * height - tf.shape(x)[0]]] + [[0, 0]] * (x.ndim - 1)
            x = tf.pad(x, missing, constant_values=filler)
            return tf.reshape(x, [self.accumulate, height, *ops.shape(x)[1:]])

        # Two tensors of ids may be followed by their segments.
        parts = zip(tf.nest.flatten(inputs), (self.pad_id, self.pad_id, 0, 0), strict=False)
        pieces = (
            tf.nest.pack_sequence_as(inputs, [in_pieces(x, filler) for x, filler in parts]),
            in_pieces(labels, self.pad_id),
            None if weights is None else in_pieces(weights, 0),
        )

        def add(index: Tensor, sums: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            piece = tf.nest.map_structure(lambda x: None if x is None else x[index], pieces)
            more = self._gradients(piece, all_tokens)
            return index + 1, [a + b for a, b in zip(sums, more, strict=True)]

        zeros = [tf.zeros(weight.shape, weight.dtype) for weight in self.trainable_weights]
        # If there are fewer rows than pieces, the last pieces are all padding.
        filled = (tf.shape(labels)[0] - 1) // height + 1
        return tf.while_loop(lambda n, _: n < filled, add, (0, zeros), parallel_iterations=1)[1]
