"""Running a model one token at a time: with the cache if that gives the same, and else without."""

import contextlib
import itertools
import warnings
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from keras_transformer.decoding.cache import Cache, advance, stacks_of, start, start_without_keeping
from keras_transformer.keras_private import all_layers
from keras_transformer.layers.common import Tensor
from keras_transformer.layers.kernels.shortcuts import shortcuts

# The tests hold the layers of these folders to the plain forward pass, so they need no trial,
# unless one says `suits_cache = False`.
_OUR_FOLDERS = ("layers", "models")
_POSITIONWISE = (
    keras.layers.Dense,
    keras.layers.Embedding,
    keras.layers.Identity,
    keras.layers.EinsumDense,
    # These three are in `MultiHeadAttention.heads`, and never run.
    keras.layers.MultiHeadAttention,
    keras.layers.Softmax,
    keras.layers.Dropout,
)
_TRIAL_LENGTHS = (256, 64, 16, 4)  # The first that the model can run. A user's own table may end.


class Stepwise:
    """For a model: `encode` once, then `step` for each token."""

    def encode(self, source_ids: Tensor, beam: Tensor = 1, room: Tensor = 0) -> Cache:
        """Run the encoder, and make the cache. XLA needs `room` for a fixed number of steps."""
        source_ids = tf.cast(source_ids, tf.int32)
        return new_cache(self, source_ids, ops.shape(source_ids)[0], beam, room)

    def step(
        self, ids: Tensor, parents: Tensor, index: Tensor, cache: Cache, grow: bool = True
    ) -> tuple[Tensor, Cache]:
        """Add token number `index` to each hypothesis, and give the logits of the next.

        `ids` and `parents`, which says what hypothesis each continues, are (batch, beam). The
        logits are (batch, beam, vocab_size). Without `grow`, the cache's room is filled.
        """
        return advance(self, cache, tf.cast(ids, tf.int32)[..., None], parents, index, grow)


def new_cache(
    model: keras.Model, source_ids: Tensor | None, batch: Tensor, beam: Tensor = 1, room: Tensor = 0
) -> Cache:
    with tf.init_scope(), shortcuts({}, inherit=False):  # Now, even while a graph is traced.
        if not model.built:
            model.build(None)
        begin = start if _cache_suits(model) else start_without_keeping
    return begin(model, source_ids, batch, beam, room)


def _cache_suits(model: keras.Model) -> bool:
    """A cache assumes that tokens meet only in attention, and know their place only as told.

    A user's part may break that: a convolution, or a score that counts its queries from 0.
    """
    if not (stacks := stacks_of(model)):
        return False
    # A layer that is run twice would overwrite its own keys.
    attentions = [getattr(block, "self_attention", block) for block in stacks[-1].blocks]
    if len(set(attentions)) == len(attentions) and all(map(_is_known, all_layers(model))):
        return True
    if _passes_trial(model):
        return True
    warnings.warn(
        f"{type(model).__name__} is decoded without the cache, which is slower: a part of it "
        "treats a token otherwise when it is run alone than within its sentence.",
        stacklevel=4,
    )
    return False


def _is_known(layer: keras.layers.Layer) -> bool:
    package, _, rest = type(layer).__module__.partition(".")
    ours = package == "keras_transformer" and rest.partition(".")[0] in _OUR_FOLDERS
    return (ours and getattr(layer, "suits_cache", True)) or type(layer) in _POSITIONWISE


def _passes_trial(model: keras.Model) -> bool:
    """Whether random ids get the same logits with the cache as in one plain pass."""
    random = np.random.default_rng(0)
    # A weight that starts as all zeros or all ones hides its part until training has moved it.
    even = (weight for weight in model.weights if np.ptp(weight.numpy()) == 0)
    moved = [(weight, weight.numpy() + random.normal(0, 0.1, weight.shape)) for weight in even]
    with keras.StatelessScope(moved):
        for length in _TRIAL_LENGTHS:
            with contextlib.suppress(Exception):  # A user's part may raise anything.
                *sources, target = (_random_ids(model, s, length, random) for s in stacks_of(model))
                return _agrees(model, sources, target)
    return False


def _random_ids(model: keras.Model, stack: Any, length: int, random: np.random.Generator) -> Tensor:
    choices = np.setdiff1d(np.arange(stack.pos_embedding.vocab_size), model.pad_id)
    ids = random.choice(choices, (1, length))
    if stack is not stacks_of(model)[-1]:
        ids[:, length // 2 :] = model.pad_id  # As a short source is in a batch.
    return tf.constant(ids, tf.int32)


def _agrees(model: keras.Model, sources: list[Tensor], target: Tensor) -> bool:
    plain = model((*sources, target) if sources else target).numpy()[0]
    tolerance = np.abs(plain).max() * (1e-4 if model.compute_dtype == "float32" else 0.05)
    cache, length = start(model, sources[0] if sources else None, 1, beam=1, room=0), len(plain)
    for first, end in itertools.pairwise([0, 1, 2, length - 1, length]):  # Alone at both ends.
        logits, cache = advance(model, cache, target[None, :, first:end], [[0]], first, grow=True)
        if np.abs(logits[0, 0] - plain[end - 1]).max() > tolerance:
            return False
    return True
