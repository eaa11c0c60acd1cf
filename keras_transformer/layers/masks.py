"""Who may look at whom. True means "may attend".

Every mask here broadcasts to (batch, query_len, key_len), so masks combine with `&`.
"""

from keras import ops

from keras_transformer.layers.common import Tensor


def padding_mask(ids: Tensor, pad_id: int = 0) -> Tensor:
    """Nobody looks at padding. (batch, length) -> (batch, 1, length)."""
    return ops.not_equal(ids, pad_id)[:, None, :]


def causal_mask(length: Tensor) -> Tensor:
    """A position looks at itself and the past (paper, section 3.2.3). -> (1, length, length)."""
    positions = ops.arange(length)
    return positions[None, :, None] >= positions[None, None, :]


def segment_mask(query_segments: Tensor, key_segments: Tensor) -> Tensor:
    """In a row that holds several sentences, each sees only itself.

    Segments number the sentences of a row, as in [1, 1, 1, 2, 2, 0], where 0 is padding.
    """
    return ops.equal(query_segments[:, :, None], key_segments[:, None, :])


def segment_positions(segments: Tensor) -> Tensor:
    """Count from 0 again in each sentence: [1, 1, 1, 2, 2, 0] -> [0, 1, 2, 0, 1, 0]."""
    so_far = segment_mask(segments, segments) & causal_mask(ops.shape(segments)[1])
    return ops.sum(ops.cast(so_far, "int32"), axis=-1) - 1


def keras_mask(x: Tensor) -> Tensor | None:
    """The padding mask that Keras attached to `x`, if it did. -> (batch, 1, length)."""
    mask = getattr(x, "_keras_mask", None)
    return None if mask is None else mask[:, None, :]
