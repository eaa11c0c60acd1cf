import numpy as np
import pytest

from keras_transformer.plots import Attention


def _random_attention(source, target, layers=2, heads=3):
    """Peaked weights whose rows sum to one, with the decoder's future masked."""
    random = np.random.default_rng(0)

    def weights(queries, keys, causal=False):
        scores = np.exp(2 * random.normal(size=(layers, heads, len(queries), len(keys))))
        scores = np.tril(scores) if causal else scores
        return scores / scores.sum(axis=-1, keepdims=True)

    decoder = weights(target, target, causal=True)
    return Attention(source, target, weights(source, source), decoder, weights(target, source))


@pytest.fixture
def make_attention():
    return _random_attention


@pytest.fixture
def attention():
    return _random_attention(["A", "dog", "runs", "</s>"], ["一只", "狗", "在", "跑", "</s>"])


@pytest.fixture
def awkward_tokens():
    return ["$x^$", "</script>", "<img src=x onerror=alert(1)>", "<!--<script>", '"&amp;', "$data"]
