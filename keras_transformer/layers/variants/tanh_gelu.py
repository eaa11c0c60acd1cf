"""GELU (Hendrycks and Gimpel, 2016), in the quicker form that GPT-2 and FLAN-T5 were trained with.

The paper's ReLU:    max(0, x)
Here:                x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))) / 2
"""

import keras

from keras_transformer.layers.common import Tensor, serializable


@serializable
def tanh_gelu(x: Tensor) -> Tensor:
    return keras.activations.gelu(x, approximate=True)
