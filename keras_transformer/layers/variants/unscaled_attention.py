"""Attention without the scale, as in T5 (Raffel et al., 2020).

The paper's, equation 1:    softmax(Q K^T / sqrt(d_k)) V
Here:                       softmax(Q K^T) V

Nothing is lost, for W^Q can be that much smaller. T5 starts it so.
"""

import tensorflow as tf

from keras_transformer.layers.attention import MultiHeadAttention
from keras_transformer.layers.common import Tensor, serializable


@serializable
class UnscaledAttention(MultiHeadAttention):
    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        return tf.matmul(queries, keys, transpose_b=True)
