"""How the learning rate changes from step to step."""

from dataclasses import asdict, dataclass
from typing import Any

import keras
from keras import ops

from keras_transformer.layers.common import Tensor, serializable


@serializable
@dataclass
class PaperSchedule(keras.optimizers.schedules.LearningRateSchedule):
    """d_model^-0.5 * min(step^-0.5, step * warmup_steps^-1.5): equation 3, times `scale`."""

    d_model: int
    warmup_steps: int = 4000
    scale: float = 1.0

    def __call__(self, step: Tensor) -> Tensor:
        step = ops.cast(step, "float32") + 1  # Keras counts from 0, the paper from 1.
        rate = ops.minimum(ops.rsqrt(step), step * self.warmup_steps**-1.5)
        return self.scale * self.d_model**-0.5 * rate

    def get_config(self) -> dict[str, Any]:
        return asdict(self)


@serializable
@dataclass
class TrapezoidSchedule(keras.optimizers.schedules.LearningRateSchedule):
    """Rise to `peak`, stay there, and fall to zero over the last `decay_share` of the `steps`.

    A run that knows its length can end at a low rate, which the paper's schedule never reaches.
    """

    peak: float
    steps: int
    warmup_steps: int = 100
    decay_share: float = 0.9

    def __call__(self, step: Tensor) -> Tensor:
        step = ops.cast(step, "float32")
        rising = (step + 1) / self.warmup_steps
        falling = (self.steps - step) / (self.decay_share * self.steps)
        return self.peak * ops.clip(ops.minimum(rising, falling), 0, 1)

    def get_config(self) -> dict[str, Any]:
        return asdict(self)
