"""Masks and positions for a row that holds several sentences, as `make_batches` packs them.

Segments number the sentences of a row, as in [1, 1, 1, 2, 2, 0], where 0 is padding.
"""

from keras import ops

from keras_transformer.layers.common import Tensor


def segment_mask(query_segments: Tensor, key_segments: Tensor) -> Tensor:
    """In a row that holds several sentences, each sees only itself."""
    return ops.equal(query_segments[:, :, None], key_segments[:, None, :])


def segment_positions(segments: Tensor) -> Tensor:
    """Count from 0 again in each sentence: [1, 1, 1, 2, 2, 0] -> [0, 1, 2, 0, 1, 0].

    All padding is at 0, so that however much there is, it needs no further learned positions.
    """
    place = ops.arange(ops.shape(segments)[1])
    before = segment_mask(segments, segments) & (place[:, None] > place)
    return ops.where(segments > 0, ops.sum(ops.cast(before, "int32"), axis=-1), 0)


def packed_masks(*segments: Tensor, past: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The encoder's, the decoder's and cross-attention's, from segments and the causal mask."""
    source, target = segments
    decoder = segment_mask(target, target) & past
    return segment_mask(source, source), decoder, segment_mask(target, source)
