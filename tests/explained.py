"""Reading an explanation's page back, and recomputing each of its boxes from the one before."""

import base64
import json
import re
from functools import partial

import numpy as np

close = partial(np.testing.assert_allclose, rtol=1e-3, atol=2e-3)


def page_data(html):
    """The page's data, with its arrays unpacked."""
    data = json.loads(re.search(r'id="data">(.*?)</script>', html)[1])
    for name, packed in data["arrays"].items():
        high = np.frombuffer(base64.b64decode(packed["base64"]), np.uint8).reshape(-1, 3)
        floats = np.pad(high, [(0, 0), (1, 0)]).view("<f4")
        data["arrays"][name] = floats.reshape(packed["shape"]).astype(float)
    return data


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def check_every_box(html, model):
    """Only the model's weights are read here. Its code runs once, for the logits at the end."""
    data = page_data(html)
    held, facts = data["arrays"], data["model"]
    checked = set()

    def box(name, expected):
        close(held[name], expected, err_msg=name)
        checked.add(name)
        return held[name]

    def norm(name, layer, x):
        gamma, beta = box(f"{name}/gamma", layer.gamma), box(f"{name}/beta", layer.beta)
        deviation = np.sqrt(x.var(-1, keepdims=True) + facts["epsilon"])
        return box(f"{name}/norm", (x - x.mean(-1, keepdims=True)) / deviation * gamma + beta)

    def dense(layer, x, equation="lm,mn->ln"):
        return np.einsum(equation, x, layer.kernel.numpy()) + layer.bias.numpy()

    def attention(name, layer, x, context=None, mask=True):
        context, heads = x if context is None else context, layer.heads
        q, k, v = (
            box(f"{name}/{part}", dense(weights, rows, "lm,mhd->lhd").swapaxes(0, 1))
            for part, weights, rows in [
                ("queries", heads.query_dense, x),
                ("keys", heads.key_dense, context),
                ("values", heads.value_dense, context),
            ]
        )
        scores = box(f"{name}/scores", q @ k.swapaxes(1, 2))
        scaled = box(f"{name}/scaled", scores / np.sqrt(facts["d_k"]))
        weights = box(f"{name}/weights", softmax(np.where(mask, scaled, -np.inf)))
        return dense(heads.output_dense, box(f"{name}/mixed", weights @ v), "hld,hdm->lm")

    def feed_forward(name, layer, x):
        wide = dense(layer.widen, x)
        hidden = (
            np.maximum(wide, 0) if facts["activation"] == "relu" else wide / (1 + np.exp(-wide))
        )
        return dense(layer.narrow, box(f"{name}/hidden", hidden))

    def sublayer(name, compute, layer, add, x, **more):
        read = norm(name, add.norm, x) if facts["norm_first"] else x
        total = box(f"{name}/sum", x + box(f"{name}/update", compute(name, layer, read, **more)))
        return total if facts["norm_first"] else norm(name, add.norm, total)

    def stack(name, ids, context=None, mask=True):
        own, width = getattr(model, name), facts["d_model"]
        rows = box(f"{name}/rows", own.pos_embedding.embedding.embeddings.numpy()[ids])
        if facts["positions"] == "learned":
            table = own.pos_embedding.encoding.embeddings.numpy()[: len(ids)]
        else:
            angles = np.arange(len(ids))[:, None] / 10000 ** (np.arange(0, width, 2) / width)
            table = np.stack([np.sin(angles), np.cos(angles)], -1).reshape(len(ids), width)
        x = box(f"{name}/embedding", rows * np.sqrt(width)) + box(f"{name}/positions", table)
        x = box(f"{name}/input", x)
        assert facts[name]["num_layers"] == len(own.blocks)
        for n, block in enumerate(own.blocks):
            at = f"{name}/{n}"
            x = sublayer(
                f"{at}/self", attention, block.self_attention, block.add_self, x, mask=mask
            )
            if context is not None:
                parts = block.cross_attention, block.add_cross
                x = sublayer(f"{at}/cross", attention, *parts, x, context=context)
            x = sublayer(f"{at}/ffn", feed_forward, block.ffn, block.add_ffn, x)
        return norm(name, own.final_norm, x) if facts["norm_first"] else x

    source, target = data["source"]["ids"], data["target"]["ids"]
    mask = box("decoder/mask", np.tri(len(target))) > 0
    x = stack("decoder", target, stack("encoder", source), mask)
    assert checked == set(held) - {"output/vectors"}

    logits = model((np.array([source]), np.array([target]))).numpy()[0]
    for at, candidates in enumerate(data["predictions"]):
        ids, shown, shares, vectors, biases = (
            [each[key] for each in candidates]
            for key in ("id", "logit", "probability", "vector", "bias")
        )
        close(held["output/vectors"][vectors] @ x[at] + biases, logits[at, ids])
        close(shown, logits[at, ids])
        close(shown[:8], np.sort(logits[at])[::-1][:8])
        np.testing.assert_allclose(shares, softmax(logits[at])[ids], rtol=1e-3)
    written = [each["id"] for row in data["predictions"] for each in row if each["written"]]
    assert written[:-1] == target[1:]
    return data
