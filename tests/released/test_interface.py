"""A program that follows the latest release's docs keeps working."""

import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from helpers import padded, small_model
from interface import arguments, flags

LISTS = sorted(Path(__file__).parent.glob("*.json"))
each_release = pytest.mark.parametrize("path", LISTS, ids=lambda path: path.stem)
# The breaks that CHANGELOG.md gives an upgrade step for, and what became optional:
# (name, then) -> now.
CHANGED = {("LanguageModel", "pad_id=0"): "pad_id=None", ("load", "model"): "model=None"}
INPUTS = padded([[4, 5, 6, 3], [7, 3]]), padded([[2, 8, 9], [2]])


def positional(words):
    return words[: words.index("*")] if "*" in words else words


@each_release
def test_every_name_takes_its_arguments_in_their_order_with_their_defaults(path):
    for name, then in json.loads(path.read_bytes())["python"].items():
        now = arguments(name)
        then = [CHANGED.get((name, word), word) for word in then]
        assert positional(now)[: len(positional(then))] == positional(then), name
        assert set(then) - {"*"} <= set(now), name
        assert all("=" in word for word in set(now) - set(then) - {"*"}), name


@each_release
def test_every_command_has_its_flags_with_their_defaults(path):
    now = flags()
    for command, then in json.loads(path.read_bytes())["commands"].items():
        assert set(then) <= set(now[command]), command


def test_a_translators_results_and_parts(release):
    loaded, pairs = kt.load(release.folder / "savedmodel"), release.known["pairs"]
    settings = {"source_lang": "en", "target_lang": "zh", "beam": 3, "length_penalty": 1.0}
    translator = kt.Translator(loaded.model, loaded.tokenizer, loaded.target_tokenizer, **settings)
    assert settings.items() <= vars(translator.settings).items()
    assert translator.tokenizer.vocab_size == translator.target_tokenizer.vocab_size > 256
    source, target = pairs[0]
    assert translator.translate(texts=source, beam=2) == target
    [[best, _]] = translator.alternatives(sentences=[source], n_best=2, beam=2)
    text, score, truncated = best
    assert (text, score, truncated) == (best.text, best.score, best.truncated)
    [scored] = translator.log_probs(pairs=[(source, target)])
    log_prob, tokens, truncated = scored
    assert (log_prob, tokens, truncated) == (scored.log_prob, scored.tokens, scored.truncated)
    assert translator.attention(sentence=source, translation=target).cross.shape[:3] == (
        1,
        4,
        tokens,
    )
    scores = kt.evaluate(translator, pairs, beam=1, tokenize="char", confidence=True)
    assert min(scores.bleu, scores.chrf) > 50
    assert min(scores.bleu_margin, scores.chrf_margin) >= 0
    assert "tok:char" in scores.bleu_signature and "nc:6" in scores.chrf_signature


# Each hook of docs/architecture.md. None of these knows of `positions` or `cache`.


class Attention(kt.MultiHeadAttention):
    def score(self, queries, keys):
        return 3 * super().score(queries, keys)


class FeedForward(kt.FeedForward):
    def call(self, x):
        return 3 * super().call(x)


class AddAndNorm(kt.layers.AddAndNorm):
    def call(self, x, update, training=False):
        return super().call(x, 3 * update, training)


@pytest.mark.parametrize(
    ("hook", "part", "tripled"),
    [
        ("attention_class", Attention, ["query"]),
        ("feed_forward_class", FeedForward, ["narrow"]),
        ("add_and_norm_class", AddAndNorm, ["attention_output", "narrow"]),
    ],
)
@pytest.mark.parametrize("stack", ["encoder", "decoder"])
def test_a_part_is_replaced_by_a_class_attribute(hook, part, tripled, stack):
    layer = type("Layer", (getattr(kt, f"{stack.title()}Layer"),), {hook: part})
    changed = small_model(cls=type("Model", (kt.Transformer,), {f"{stack}_layer_class": layer}))
    plain = small_model()
    for weight in getattr(plain, stack).weights:
        if weight.path.split("/")[-2] in tripled:
            weight.assign(3 * weight)
    np.testing.assert_allclose(changed(INPUTS), plain(INPUTS), atol=1e-4)


def test_the_masks_are_a_method():
    class FirstWordOnly(kt.Transformer):
        def masks(self, source_ids, target_ids, *segments):
            masks = super().masks(source_ids, target_ids, *segments)
            return masks._replace(cross=masks.cross & (tf.range(tf.shape(source_ids)[1]) == 0))

    _, weights = small_model(cls=FirstWordOnly)(INPUTS, return_attention=True)
    np.testing.assert_allclose(weights.cross[..., 0], 1, atol=1e-6)


def test_decoding_by_hand_as_the_lessons_did():
    model, (source_ids, target_ids) = small_model(), (ids[:1] for ids in INPUTS)
    cache = model.encode(source_ids)
    shapes = tf.nest.map_structure(
        lambda x: tf.TensorSpec([*x.shape[:2], None, *x.shape[3:]], x.dtype),
        model.encode(tf.fill([1, 1], 9)),
    )

    @tf.function(input_signature=[tf.TensorSpec([], tf.int32), shapes], autograph=False)
    def step(index, cache):
        return model.step(tf.gather(target_ids, [index], axis=1), [[0]], index, cache)

    for index in range(3):
        logits, cache = step(index, cache)
        np.testing.assert_allclose(logits[0, 0], model(INPUTS)[0, index], atol=1e-4)
        assert cache.target[0].keys.shape == (1, 4, index + 1, 4)
