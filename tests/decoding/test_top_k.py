import functools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from keras_transformer.decoding.top_k import top_k


@functools.cache
def traced(length):
    return tf.function(top_k, [tf.TensorSpec([None, length]), tf.TensorSpec([], tf.int32)])


@pytest.mark.parametrize("length", [40, 1031, 8000])  # Short, prime, and in even blocks.
@given(
    seed=st.integers(0, 999),
    k=st.integers(1, 33),
    levels=st.sampled_from([2, 500, 10**6]),
    forbidden=st.sampled_from([0, 0.5, 0.999, 1]),
)
def test_it_is_a_stable_sort_even_with_ties_and_forbidden_tokens(
    length, seed, k, levels, forbidden
):
    random = np.random.default_rng(seed)
    rows = random.integers(levels, size=(3, length)).astype("float32")
    rows[random.random(rows.shape) < forbidden] = -np.inf
    values, indices = traced(length)(rows, k)
    expected = np.argsort(-rows, kind="stable")[:, :k]
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(values, np.take_along_axis(rows, expected, 1))
