"""The mend that lets `fit` and `evaluate` run on several devices and several machines.

Stock Keras 3 fails under `MultiWorkerMirroredStrategy`, where it tries to average batches and
scalar logs across workers. And it gives up XLA under any strategy, because it would wrap XLA around
`strategy.run`, which crosses devices. On one device, nothing here changes anything.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from keras_transformer.keras_private import EagerlyBuiltModel


class DistributedModel(EagerlyBuiltModel):
    @property
    def replicas(self) -> int:
        return self.distribute_strategy.num_replicas_in_sync

    def compile(self, *args: Any, **kwargs: Any) -> None:
        self._xla_in_replicas = self.replicas > 1 and kwargs.get("jit_compile") is True
        if self._xla_in_replicas:
            kwargs["jit_compile"] = False
        with self.distribute_strategy.scope():
            super().compile(*args, **kwargs)

    def on_replica(self, function: Callable) -> Callable:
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

    def before_first_step(self, iterator: Any, batch: Any) -> None:
        """Make all variables before any replica runs."""
        if self.replicas == 1:
            return
        if iterator is not None:
            *_, batches = next(iter(iterator))
            batch = self.distribute_strategy.experimental_local_results(next(batches))[0]
        with self.distribute_strategy.scope():
            self.build_for(batch)
