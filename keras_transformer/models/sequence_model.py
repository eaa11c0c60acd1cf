"""The base of `Transformer` and `LanguageModel`: what `fit` and `evaluate` do with a batch.

A forward pass runs none of this.
"""

import warnings
from collections.abc import Callable
from inspect import isfunction
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.keras_private import (
    all_layers,
    build_for,
    builds_before_first_step,
    schedule_of,
)
from keras_transformer.layers.common import NO_QUANTIZATION, Tensor
from keras_transformer.layers.kernels.gradients import gradients
from keras_transformer.models.train_step import (
    FunctionMetric,
    SkipsPadding,
    check_consistency,
    check_lengths,
    disagreement,
    is_real,
    micro_batches,
    sampled_logits,
    twice,
)

IDS = tf.TensorSpec((None, None), tf.int32)


def has_unbuilt_parts(*stacks: keras.layers.Layer) -> bool:
    """A user's part may leave a layer of its own to be built when it is first called."""
    return not all(layer.built for stack in stacks for layer in all_layers(stack))


@builds_before_first_step
class SequenceModel(keras.Model):
    """A `keras.Model` in which every token of a batch weighs the same, however the batch is split.

    So several replicas, or several pieces one after another, give the update of one large batch.
    """

    ids_spec: Any = None  # What `call` takes.

    def __init__(self, pad_id: int | None = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pad_id = pad_id
        self.uses_cache: bool | None = None  # See cache_check.py, which decides it.

    def tied_embedding(self) -> keras.layers.Embedding | None:
        """The table E, if the logits are x E^T + `logits_bias`, for the x of `return_hidden`."""
        return None

    def quantize(self, *args: Any, **kwargs: Any) -> None:
        raise InputError(NO_QUANTIZATION)

    def export(
        self,
        filepath: Any,
        format: str = "tf_saved_model",
        verbose: bool | None = None,
        input_signature: Any = None,
        **kwargs: Any,
    ) -> None:
        """As in Keras. By default the export takes integer ids of any length."""
        if input_signature is None and self.ids_spec is not None:
            input_signature = [self.ids_spec]
        super().export(filepath, format, verbose, input_signature, **kwargs)

    def fit(self, x: Any = None, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        """As in Keras."""
        if "validation_data" in kwargs:
            valid = kwargs["validation_data"]
            kwargs["validation_data"] = check_lengths(self, valid, has_labels=True)
        was_spent = self._warn_if_schedule_is_spent(coming=1)
        history = super().fit(check_lengths(self, x), *args, **kwargs)
        if not was_spent:
            self._warn_if_schedule_is_spent(coming=0)
        return history

    def evaluate(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        """As in Keras."""
        return super().evaluate(check_lengths(self, x), *args, **kwargs)

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        """As in Keras."""
        return super().predict(check_lengths(self, x), *args, **kwargs)

    def _warn_if_schedule_is_spent(self, coming: int) -> bool:
        """Whether the steps so far, and so many more, go past where the rate ends at 0."""
        if (optimizer := getattr(self, "optimizer", None)) is None:
            return False
        steps = getattr(schedule_of(optimizer), "steps", None)
        if steps is None or int(optimizer.iterations.numpy()) + coming <= steps:
            return False
        if float(optimizer.learning_rate) > 0:
            return False
        warnings.warn(
            f"The learning rate is 0 once its schedule's steps={steps} are spent, so later steps "
            "teach the model nothing. Compile again with recipe(preset, steps=N), where N counts "
            "the batches of all the epochs to come.",
            stacklevel=3,
        )
        return True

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
        self._xla_in_replicas = self.replicas > 1 and kwargs.get("jit_compile") is True
        if self._xla_in_replicas:
            kwargs["jit_compile"] = False
        with self.distribute_strategy.scope():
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
        self.optimizer.apply(self._on_replica(find)(batch, all_tokens), self.trainable_weights)
        return self.get_metrics_result()

    def test_step(self, data: Any) -> dict[str, Tensor]:
        self._measure(keras.utils.unpack_x_y_sample_weight(data), training=False)
        return self.get_metrics_result()

    def _count_tokens(self, batch: tuple) -> Tensor:
        return ops.sum(ops.cast(is_real(batch[1], self.pad_id), "float32"))

    def _measure(self, batch: tuple, training: bool) -> Tensor:
        """Run the model, update the metrics, and return the mean loss of a token."""
        two_passes = training and self.consistency > 0
        inputs, labels, weights = twice(batch) if two_passes else batch
        if training and self.sampled_softmax:
            logits, labels = self._sampled_logits(inputs, labels)
        else:
            logits = self(inputs, training=training)
        # Keras's losses divide by the number of replicas, as if all had as many tokens.
        loss = self.replicas * self.compute_loss(inputs, labels, logits, weights, training)
        tracker = next(metric for metric in self.metrics if metric.name == "loss")
        tracker.update_state(loss, sample_weight=self._count_tokens(batch))
        self.compute_metrics(inputs, labels, logits, weights)
        if two_passes:  # The loss that is shown leaves this out, so that runs can be compared.
            loss += self.consistency * disagreement(logits, is_real(labels, self.pad_id))
        return loss

    def _sampled_logits(self, inputs: Any, labels: Tensor) -> tuple[Tensor, Tensor]:
        embedding, has_bias = self.tied_embedding(), getattr(self, "logits_bias", None) is not None
        if embedding is None or has_bias or self.pad_id not in (0, None):
            raise InputError(
                "sampled_softmax needs tied embeddings with no logits_bias, a pad_id of 0 or None, "
                f"and no override of `call` or `logits`. Compile this {type(self).__name__} "
                "without it."
            )
        x = self(inputs, training=True, return_hidden=True)
        step = self.optimizer.iterations
        return sampled_logits(x, labels, embedding, self.sampled_softmax, step, self.pad_id)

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
        pieces, count = micro_batches(batch, self.accumulate, self.pad_id)

        def add(index: Tensor, sums: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            piece = tf.nest.map_structure(lambda x: None if x is None else x[index], pieces)
            more = self._gradients(piece, all_tokens)
            return index + 1, [a + b for a, b in zip(sums, more, strict=True)]

        zeros = [tf.zeros(weight.shape, weight.dtype) for weight in self.trainable_weights]
        return tf.while_loop(lambda n, _: n < count, add, (0, zeros), parallel_iterations=1)[1]

    # Several devices and machines. Stock Keras 3 fails under `MultiWorkerMirroredStrategy`, where
    # it tries to average batches and scalar logs across workers. And it gives up XLA under any
    # strategy, because it would wrap XLA around `strategy.run`, which crosses devices. On one
    # device, nothing below changes anything.

    @property
    def replicas(self) -> int:
        return self.distribute_strategy.num_replicas_in_sync

    def _on_replica(self, function: Callable) -> Callable:
        """Compile a part of the step that talks to no other replica."""
        if not self._xla_in_replicas:
            return function
        return tf.function(function, jit_compile=True, autograph=False)

    def make_train_function(self, force: bool = False) -> None:
        if self.replicas == 1:
            super().make_train_function(force)
        elif force or self.train_function is None:  # type: ignore[has-type]
            self.train_function = self._on_all_replicas(self.train_step)

    def make_test_function(self, force: bool = False) -> None:
        if self.replicas == 1:
            super().make_test_function(force)
        elif force or self.test_function is None:  # type: ignore[has-type]
            self.test_function = self._on_all_replicas(self.test_step)

    def _on_all_replicas(self, step: Callable) -> Callable:
        @tf.function(reduce_retracing=True, autograph=False)
        def run(batch: Any) -> dict[str, tf.Tensor]:
            self.distribute_strategy.run(tf.autograph.experimental.do_not_convert(step), (batch,))
            return self.get_metrics_result()  # Read out here, a metric sums over the replicas.

        def run_next(batches: Any) -> dict[str, tf.Tensor]:
            logs = run(next(batches))
            for _, batch in zip(range(self.steps_per_execution - 1), batches, strict=False):
                logs = run(batch)
            return logs

        return run_next

    def before_first_step(self, iterator: Any = None, data_batch: Any = None) -> None:
        """Make all variables before any replica runs. `fit` gives an iterator, and not a batch."""
        if self.replicas == 1:
            return
        if iterator is not None:
            *_, batches = next(iter(iterator))
            data_batch = self.distribute_strategy.experimental_local_results(next(batches))[0]
        with self.distribute_strategy.scope():
            build_for(self, data_batch)
