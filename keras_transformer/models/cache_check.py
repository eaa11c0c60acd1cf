"""Deciding, once for a model, whether it can be decoded with the key/value cache.

The cache gives the right logits only if it reaches every self-attention, if tokens meet nowhere
else, and if they know their place only as they are told. A user's part may break any of these.
"""

import itertools
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import keras
import numpy as np
import tensorflow as tf

from keras_transformer import layers
from keras_transformer.keras_private import all_layers
from keras_transformer.layers import variants
from keras_transformer.layers.common import Tensor, takes
from keras_transformer.layers.kernels import dropout, products
from keras_transformer.layers.positions import LearnedPositions
from keras_transformer.layers.variants.shared_keys import GroupedProjections
from keras_transformer.models.stacks import Decoder, DecoderOnlyStack, Encoder, Stack

Class = TypeVar("Class", bound=type)

# The tests hold these classes to the plain forward pass. A subclass of one is not among them.
_TESTED: set[type] = {
    *(Encoder, Decoder, DecoderOnlyStack),
    *(layers.EncoderLayer, layers.DecoderLayer, layers.MultiHeadAttention),
    *(layers.FeedForward, layers.AddAndNorm, layers.PositionalEmbedding),
    *(layers.SinusoidalPositions, LearnedPositions, dropout.Dropout, products.Dense),
    *(variants.GatedFeedForward, variants.RelativeBias, variants.RMSNorm, variants.RotaryPositions),
    *(variants.SharedKeysAttention, GroupedProjections, variants.UnscaledAttention),
    *(keras.layers.Dense, keras.layers.EinsumDense, keras.layers.Embedding),
    *(keras.layers.Identity, keras.layers.LayerNormalization),
    # These three are in `MultiHeadAttention.heads`, and never run.
    *(keras.layers.MultiHeadAttention, keras.layers.Softmax, keras.layers.Dropout),
}
_TRIAL_LENGTHS = (256, 64, 16, 4)  # The first that the model can run. A user's own table may end.
_deciding = threading.RLock()


def needs_no_trial(layer_class: Class) -> Class:
    """For a further class that the tests hold to the plain forward pass. A trial takes seconds."""
    _TESTED.add(layer_class)
    return layer_class


def is_overridden(method: Callable, original: Callable) -> bool:
    """Whether an object's `method` is other than the function that its base class defines."""
    return getattr(method, "__func__", None) is not original


def can_use_cache(model: keras.Model, base: Any, stack: Stack) -> bool:
    """If not, warn once. The model's `step` is that of the class `base`, and runs `stack`."""
    with _deciding, tf.init_scope():  # Now, even while a graph is traced.
        if model.uses_cache is None:
            if not model.built:
                model.build(None)
            model.uses_cache = True  # So that the trial's own steps do.
            problem: str | None = "it was not tried"
            try:
                problem = _problem_in_code(model, base, stack) or _problem_in_trial(
                    model, base, stack
                )
            finally:
                model.uses_cache = problem is None
            if problem:
                name = type(model).__name__
                message = f"{name} is decoded without the cache, which is slower: {problem}"
                warnings.warn(message, stacklevel=3)
        return model.uses_cache


def _problem_in_code(model: keras.Model, base: Any, stack: Stack) -> str | None:
    if is_overridden(model.call, base.call):
        return (
            "it overrides `call`, which a cached step does not run. To use the cache, make the "
            "change in a layer, or in another method, such as `logits`."
        )
    attentions = (x for x in all_layers(stack) if isinstance(x, layers.MultiHeadAttention))
    for layer in (stack, *stack.blocks, *attentions):
        if not takes(layer, "cache"):
            return (
                f"{type(layer).__name__}.call takes no `cache`. If its tokens meet only in "
                "attention, add `cache=None` to its arguments, and pass it on."
            )
    own = [getattr(block, "self_attention", block) for block in stack.blocks]
    if len(set(own)) < len(own):
        return (
            "a layer that runs twice would overwrite its own keys. Give each place its own layer."
        )
    return None


def _problem_in_trial(model: keras.Model, base: Any, stack: Stack) -> str | None:
    """Random ids must get the same logits with the cache as in one plain pass."""
    if all(type(layer) in {base, *_TESTED} for layer in all_layers(model)):
        return None
    advice = (
        "To use the cache, let tokens meet only in attention, pass `cache` and the masks on to "
        "each attention, and take a token's place from `positions`."
    )
    random = np.random.default_rng(0)
    with _even_weights_moved(model, random):
        try:
            agrees = _agrees(model, *_plain_pass(model, stack, random))
        except Exception as error:  # A user's part may raise anything.
            return f"a cached step raised {type(error).__name__}. {advice}"
    return None if agrees else f"a cached step gives other logits than its `call`. {advice}"


@contextmanager
def _even_weights_moved(model: keras.Model, random: np.random.Generator) -> Iterator[None]:
    """A weight that starts as all zeros or all ones hides its part until training has moved it.

    The variables themselves change, since a user's `tf.function` would keep any stand-in for good.
    """
    floats = (weight for weight in model.weights if "float" in weight.dtype)
    even = [(weight, weight.numpy()) for weight in floats if np.ptp(weight.numpy()) == 0]
    try:
        for weight, value in even:
            weight.assign(value + random.normal(0, 0.1, weight.shape))
        yield
    finally:
        for weight, value in even:
            weight.assign(value)


def _plain_pass(
    model: keras.Model, stack: Stack, random: np.random.Generator
) -> tuple[Tensor | None, Tensor, np.ndarray]:
    """A source, if the model takes one, a target, and their logits."""

    def random_ids(reader: Stack, length: int) -> np.ndarray:
        choices = np.arange(reader.pos_embedding.vocab_size, dtype="int32")
        return random.choice(choices[choices != model.pad_id], (1, length))

    def attempt(length: int) -> tuple[Tensor | None, Tensor, np.ndarray]:
        target = random_ids(stack, length)
        if not isinstance(stack, Decoder):
            return None, target, model(target).numpy()[0]
        source = random_ids(model.encoder, length)
        source[:, length // 2 :] = model.pad_id  # As a short source is in a batch.
        return source, target, model((source, target)).numpy()[0]

    for length in _TRIAL_LENGTHS[:-1]:
        with suppress(Exception):
            return attempt(length)
    return attempt(_TRIAL_LENGTHS[-1])


def _agrees(model: keras.Model, source: Tensor | None, target: Tensor, plain: np.ndarray) -> bool:
    tolerance = np.abs(plain).max() * (1e-4 if model.compute_dtype == "float32" else 0.05)
    cache, length = model.start() if source is None else model.encode(source), len(plain)
    for first, end in itertools.pairwise([0, 1, 2, length - 1, length]):  # Alone at both ends.
        logits, cache = model.step(target[None, :, first:end], [[0]], first, cache)
        if not np.abs(logits[0, 0] - plain[end - 1]).max() <= tolerance:
            return False
    return True
