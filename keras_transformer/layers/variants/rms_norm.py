"""RMSNorm (Zhang and Sennrich, 2019).

The paper's norm centres, scales and shifts:   (x - mean(x)) / std(x) * gamma + beta
This one only scales:                          x / sqrt(mean(x^2)) * scale
"""

from typing import Any

import keras

from keras_transformer.layers.common import serializable


@serializable
class RMSNorm(keras.layers.RMSNormalization):
    """Keras's layer, but it passes the padding mask on, like the norm that it replaces."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
