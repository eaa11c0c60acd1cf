"""The model against the paper's equations, written out again in NumPy."""

import sys
from pathlib import Path

import numpy as np
import pytest

import keras_transformer as kt
from helpers import small_model
from keras_transformer.exporting.model_state import get_weights


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def paper_transformer(w, source, target, layers, heads, norm_first, tied, learned):
    """One sentence, one head at a time. Returns the logits and every head's weights."""
    seen = {}

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * w[f"{name}/gamma"] + w[f"{name}/beta"]

    def attention(x, memory, name, causal=False):
        output = w[f"{name}/heads/attention_output/bias"]
        for h in range(heads):
            q, k, v = (
                y @ w[f"{name}/heads/{part}/kernel"][:, h] + w[f"{name}/heads/{part}/bias"][h]
                for y, part in ((x, "query"), (memory, "key"), (memory, "value"))
            )
            scores = q @ k.T / np.sqrt(q.shape[-1])  # Equation 1.
            if causal:
                scores[np.triu_indices(len(x), 1)] = -np.inf
            seen[name, h] = softmax(scores)
            output = output + seen[name, h] @ v @ w[f"{name}/heads/attention_output/kernel"][h]
        return output

    def ffn(x, name):  # Equation 2.
        hidden = np.maximum(0, x @ w[f"{name}/widen/kernel"] + w[f"{name}/widen/bias"])
        return hidden @ w[f"{name}/narrow/kernel"] + w[f"{name}/narrow/bias"]

    def residual(x, name, sublayer):
        name += "/norm"
        return x + sublayer(norm(x, name)) if norm_first else norm(x + sublayer(x), name)

    def layer(x, name, memory):
        causal = memory is not None
        own, cross = f"{name}/self_attention", f"{name}/cross_attention"
        x = residual(x, f"{name}/add_self", lambda y: attention(y, y, own, causal))
        if causal:
            x = residual(x, f"{name}/add_cross", lambda y: attention(y, memory, cross))
        return residual(x, f"{name}/add_ffn", lambda y: ffn(y, f"{name}/ffn"))

    def stack(ids, name, memory=None):
        table = w[f"{'encoder' if tied else name}/embedding/tokens/embeddings"]
        d = table.shape[1]
        if learned:
            positions = w[f"{name}/embedding/positions/embeddings"][: len(ids)]
        else:
            angles = np.arange(len(ids))[:, None] / 10000 ** (np.arange(0, d, 2) / d)
            positions = np.stack([np.sin(angles), np.cos(angles)], -1).reshape(len(ids), d)
        x = table[ids] * np.sqrt(d) + positions
        for n in range(layers):
            x = layer(x, f"{name}/layer_{n}", memory)
        return norm(x, f"{name}/final_norm") if norm_first else x

    x = stack(target, "decoder", stack(source, "encoder"))
    if tied:
        return x @ w["encoder/embedding/tokens/embeddings"].T, seen
    return x @ w["logits/kernel"] + w["logits/bias"], seen


@pytest.mark.parametrize("norm_first", [False, True])
@pytest.mark.parametrize(("tied", "learned"), [(True, False), (False, True)])
def test_the_model_is_the_papers(norm_first, tied, learned):
    positions = "learned" if learned else "sinusoidal"
    model = small_model(norm_first=norm_first, tie_embeddings=tied, positions=positions)
    source, target = np.array([5, 9, 2, 17, 3]), np.array([2, 8, 11])
    logits, weights = model((source[None], target[None]), return_attention=True)
    w = {name: array.astype("float64") for name, array in get_weights(model).items()}
    expected, seen = paper_transformer(w, source, target, 2, 4, norm_first, tied, learned)
    np.testing.assert_allclose(logits[0], expected, atol=2e-5)
    for found, name in (
        (weights.encoder, "encoder/layer_{}/self_attention"),
        (weights.decoder, "decoder/layer_{}/self_attention"),
        (weights.cross, "decoder/layer_{}/cross_attention"),
    ):
        each = [[seen[name.format(n), h] for h in range(4)] for n in range(2)]
        np.testing.assert_allclose(found[0], each, atol=1e-5)


def test_base_has_the_parameters_that_the_papers_sizes_imply():
    d, dff, vocabulary = 512, 2048, 37_000
    attention, ffn, norm = 4 * (d * d + d), 2 * d * dff + dff + d, 2 * d
    encoder, decoder = attention + ffn + 2 * norm, 2 * attention + ffn + 3 * norm
    model = kt.Transformer.from_preset("base", vocabulary)
    assert model.count_params() == 6 * (encoder + decoder) + vocabulary * d == 63_082_496


def test_a_forward_pass_enters_only_two_files_besides_those_of_layers_and_models():
    model, ids, entered = small_model(tie_embeddings=True), np.array([[5, 9, 2]]), set()
    sys.setprofile(lambda frame, *_: entered.add(frame.f_code.co_filename))
    try:
        model((ids, ids), training=True)
    finally:
        sys.setprofile(None)
    package = Path(kt.__file__).parent
    ours = [path.relative_to(package) for path in map(Path, entered) if package in path.parents]
    others = {
        path.as_posix() for path in ours if path.parent.as_posix() not in ("layers", "models")
    }
    assert others == {"layers/kernels/dropout.py", "layers/kernels/products.py"}
