"""Checking a part that a learner wrote, and saying what is wrong with it."""

import functools
import itertools
import linecache
import re
import traceback
import warnings
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_transformer.errors import InputError
from keras_transformer.study.exercises import EXERCISES, Case
from keras_transformer.study.weights import copy_weights

# For an error whose message has these words. The first that fits is given.
ADVICE = {
    "only tensors by position": "Give a function by name: `sublayer=...`.",
    "Tensor' object is not callable": "A tensor was given where a function belongs. `sublayer` "
    "must be a layer, or a `lambda y: ...`.",
    "same dtype|Tensor of dtype|expected to be a .* tensor": "Two types of number are mixed. Use "
    '`ops.cast(x, "float32")` on integers, booleans and float64.',
    "truth value of an array": "To ask whether there is a mask, write `if mask is not None`.",
    "no attribute 'final_norm'": "Only a stack with `self.norm_first` has a final norm.",
    "(Tensor|Variable)' object has no attribute": "A tensor lacks NumPy's methods. Use a function "
    "of `ops`, such as `ops.swapaxes` or `ops.reshape`.",
    "Shapes of all inputs must match": "Is a pair used as one tensor? `attention` returns the "
    "output and the weights.",
    "(?i)shape|dimension|size-incompatible|broadcast": "Two shapes do not fit. Print them there, "
    "and compare them with the lesson's.",
    "NoneType|None values": "Something is None. `attention` may be given no mask. And does each of "
    "your functions end with `return`?",
}


def check(part: Any) -> None:
    """Print whether a class or a function of the walkthrough is right, and if not, a hint.

    The part is known by its name. It is given the weights and the inputs of the package's own, and
    must give the same output. If it gives that of a usual mistake, the hint names the mistake.
    """
    name = getattr(part, "__name__", None)
    if name not in EXERCISES:
        raise InputError(
            "Give check the class or the function itself, as in check(FeedForward). "
            f"It knows these names: {', '.join(EXERCISES)}."
        )
    problem = None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Keras's are about the faults that we name below.
        for case in _cases(name):
            try:
                problem = _problem(part, case)
            except InputError as error:
                problem = str(error)
            except Exception as error:  # A learner's code may raise anything.
                problem = _explain(error, part)
            if problem:
                break
    print(f"✗ {name}: {problem}" if problem else f"✓ {name} is right.")


@functools.cache
def _cases(name: str) -> list[Case]:
    """Made once, since a learner checks a part many times."""
    return list(EXERCISES[name]())


def _problem(part: Any, case: Case) -> str | None:
    yours = part if case.settings is None else part(**case.settings)
    # Tensors, as in a model. NumPy's arrays have methods that would fail there.
    inputs = [tf.constant(x) if isinstance(x, np.ndarray) else x for x in case.inputs]
    found = yours(*inputs, **case.keywords)  # This also makes a layer's weights.
    if found is None:
        return "It returns nothing yet. Write its body, and end it with `return`."
    if case.layer is not None:
        if unused := _unused(yours):
            return f"`self.{unused}` is made in __init__, but never used."
        copy_weights(case.layer, yours)
        found = yours(*inputs, **case.keywords)
    if not _same(found, case.expected):
        return _hint(found, case)
    if _is_mask(case.expected) and not _is_mask(found):
        return 'A mask must hold booleans, not numbers. Use a comparison, or cast it to "bool".'
    if case.dropout is not None:
        dropping = part(**{**(case.settings or {}), "dropout_rate": 0.5, **case.dropout})
        outputs = [dropping(*case.inputs, **case.keywords, training=x) for x in (False, True)]
        if _same(outputs[0], outputs[1]):
            return "The numbers are right, but nothing is dropped in training. Use the dropout."
    return _graph_problem(part, yours, case) if case.trace else None


def _unused(layer: keras.layers.Layer) -> str | None:
    """A sublayer that has not been called, and so has not made its weights."""
    for name, value in vars(layer).items():
        if name.startswith("_"):
            continue
        is_list = isinstance(value, list)
        for number, each in enumerate(value if is_list else [value]):
            if isinstance(each, keras.layers.Layer) and not each.built:
                return f"{name}[{number}]" if is_list else name
    return None


def _same(found: Any, expected: Any) -> bool:
    if isinstance(expected, tuple):
        is_as_long = isinstance(found, tuple | list) and len(found) == len(expected)
        return is_as_long and all(map(_same, found, expected))
    if _shape_in_words(found) != _shape_in_words(expected):
        return False
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    size = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    return np.allclose(found, expected, rtol=0, atol=2e-3 * size, equal_nan=True)


def _is_mask(value: Any) -> bool:
    return not isinstance(value, tuple) and np.asarray(value).dtype == bool


def _shape_in_words(value: Any) -> str:
    if isinstance(value, tuple):
        return " and ".join(map(_shape_in_words, value))
    return str(tuple(np.shape(value)))


def _hint(found: Any, case: Case) -> str:
    """Try each usual mistake, and then each two of them together."""
    for count in (1, 2):
        for made in itertools.combinations(case.hints, count):
            if _same(found, case.output_with(set(made))):
                return " Also: ".join(case.hints[mistake] for mistake in made)
    if _shape_in_words(found) != _shape_in_words(case.expected):
        given = " and ".join(
            _shape_in_words(x) for x in case.inputs if np.ndim(tf.nest.flatten(x)[0])
        )
        return (
            f"It should return {case.returns}. "
            + (f"For inputs of {given}, that" if given else "Here that")
            + f" is {_shape_in_words(case.expected)}, but yours gives {_shape_in_words(found)}."
        )
    if not all(np.isfinite(np.asarray(x, float)).all() for x in tf.nest.flatten(found)):
        return "It gives NaN or infinity. Look for a division by 0, or for an infinite score."
    return (
        "The shape is right but the numbers are not, and it is no mistake that this check knows. "
        "Compare each line with the formula. If it uses earlier parts, see that they pass."
        + (" Keep the layers of __init__ in their order." if case.layer is not None else "")
    )


def _graph_problem(part: Any, yours: Any, case: Case) -> str | None:
    """`fit` and the export run it as a graph, where sizes are not known in advance."""

    def spec(example: Any) -> tf.TensorSpec:
        tensor = tf.convert_to_tensor(example)
        shape = [None] * tensor.shape.rank
        if tensor.dtype.is_floating:
            shape[-1] = tensor.shape[-1]
        return tf.TensorSpec(shape, tensor.dtype)

    def run(*inputs: Any) -> Any:
        return yours(*inputs, **case.keywords)

    specs = [x if isinstance(x, int) else tf.nest.map_structure(spec, x) for x in case.inputs]
    try:
        tf.function(run, autograph=False).get_concrete_function(*specs)
    except Exception as error:
        return (
            "The numbers are right, but it cannot run as a graph, as training and saving need. "
            "There a tensor has no values yet, and `x.shape` has None for the batch and the "
            "length. Use `ops.shape(x)`, and `ops` in place of NumPy, `min` or `if` on a tensor."
            + _place(error, part)[1]
        )
    return None


def _explain(error: Exception, part: Any) -> str:
    function, place = _place(error, part)
    if isinstance(error, NotImplementedError) and function:
        return f"`{function}` is still blank. Write it in place of the `raise`, and run its cell."
    # Keras wraps the message once for each layer, in bold, and TensorFlow puts its own in braces.
    message = str(error).split("\x1b[1m")[-1].split("\x1b[0m")[0]
    message = re.sub(r"\{\{.*?\}\} ?| ?\[Op:.*", "", message).strip().partition("\n")[0]
    if "positional argument" in message and "keyword" in message:
        message = "Keras takes only tensors by position."
    advice = next((f"\n  {ADVICE[words]}" for words in ADVICE if re.search(words, message)), "")
    return f"It stopped with {type(error).__name__}: {message[:300]}{place}{advice}"


def _place(error: Exception, part: Any) -> tuple[str, str]:
    """The last of the learner's own functions that ran, and its line, as text to append."""
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") == part.__module__:
            function = frame.f_code.co_qualname.partition(".<locals>")[0]
            line = linecache.getline(frame.f_code.co_filename, number).strip()
            return function, f"\n  In `{function}`: {line}"
    return "", ""
