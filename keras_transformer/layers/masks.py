"""Who may look at whom (paper, section 3.2.3). True means "may attend".

The masks made here broadcast to (batch, query_len, key_len), so masks combine with `&`.
"""

from keras import ops

from keras_transformer.errors import InputError
from keras_transformer.keras_private import keras_mask
from keras_transformer.layers.common import Shape, Tensor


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


def segment_mask(query_segments: Tensor, key_segments: Tensor) -> Tensor:
    """In a row that holds several sentences, as those of `make_batches` do, each sees only itself.

    Segments number the sentences of a row, as in [1, 1, 1, 2, 2, 0], where 0 is padding.
    """
    return ops.equal(query_segments[:, :, None], key_segments[:, None, :])


def for_each_head(mask: Tensor, scores_shape: Shape) -> Tensor:
    """Give a mask the scores' four axes, (batch, heads, query_len, key_len), as Keras does."""
    mask = ops.cast(mask, "bool")
    shape = tuple(mask.shape)
    if len(shape) == 2:
        mask = mask[None, None]
    elif len(shape) == 3:
        mask = mask[:, None]
    if len(mask.shape) == 4:
        sizes = zip(mask.shape, scores_shape, strict=True)
        if all(size in (1, None, wanted) or wanted is None for size, wanted in sizes):
            return mask
    batch, heads, queries, keys = scores_shape
    raise InputError(
        f"An attention mask cannot have the shape {shape}. Give (query_len, key_len), (batch, "
        f"query_len, key_len) or (batch, heads, query_len, key_len), which is here ({batch}, "
        f"{heads}, {queries}, {keys}). Any axis may be 1, as in padding_mask(ids)."
    )
