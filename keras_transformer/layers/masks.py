"""Who may look at whom (paper, section 3.2.3). True means "may attend".

Every mask here broadcasts to (batch, query_len, key_len), so masks combine with `&`.
"""

from keras import ops

from keras_transformer.keras_private import keras_mask
from keras_transformer.layers.common import Tensor


def padding_mask(ids: Tensor, pad_id: int = 0) -> Tensor:
    """Nobody looks at padding. (batch, length) -> (batch, 1, length)."""
    return ops.not_equal(ids, pad_id)[:, None, :]


def causal_mask(length: Tensor) -> Tensor:
    """A position looks at itself and the past. -> (1, length, length)."""
    positions = ops.arange(length)
    return positions[None, :, None] >= positions[None, None, :]


def decoder_mask(x: Tensor) -> Tensor:
    """For a decoder layer that is given none: causal, and without any padding that Keras marked."""
    past, padding = causal_mask(ops.shape(x)[1]), keras_mask(x)
    return past if padding is None else past & padding
