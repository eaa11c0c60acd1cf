"""Whatever a subclass changes, a search scores a translation as the plain forward pass does."""

import functools
import warnings

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import keras_transformer as kt
from helpers import SIZES, padded, small_model
from keras_transformer import study
from keras_transformer.decoding.search import beam_search
from keras_transformer.layers.variants import RelativeBias
from keras_transformer.translation.settings import Settings

START, END, LIMIT = 2, 3, 6
DEPTHS = {
    "num_layers": 1,
    "num_decoder_layers": 2,
}  # The second's keys depend on the first's cache.


def with_parts(**parts):
    """A Transformer in both of whose stacks these parts are replaced."""
    names = {"encoder_layer_class": kt.EncoderLayer, "decoder_layer_class": kt.DecoderLayer}
    layers = {name: type("Layer", (base,), parts) for name, base in names.items()}
    return type("Changed", (kt.Transformer,), layers)


# These can use the cache: they know nothing of it, or only pass it on.


class Score(kt.MultiHeadAttention):
    def score(self, queries, keys):
        return tf.tanh(super().score(queries, keys)) * 5


class AttentionCall(kt.MultiHeadAttention):
    def call(self, x, context=None, attention_mask=None, return_attention=False, cache=None):
        context = None if context is None else tf.sin(context)
        return super().call(2 * x, context, attention_mask, return_attention, cache=cache)


class PassingOn(kt.MultiHeadAttention):
    def call(self, x, context=None, attention_mask=None, **kwargs):
        output, weights = super().call(x, context, attention_mask, **kwargs)
        return -output, weights


class FeedForward(kt.FeedForward):
    def call(self, x):
        return -super().call(x)


class Layers(kt.Transformer):
    class encoder_layer_class(kt.EncoderLayer):
        def call(self, x, attention_mask=None, training=False, return_attention=False):
            return super().call(tf.sin(x), attention_mask, training, return_attention)

    class decoder_layer_class(kt.DecoderLayer):
        def call(self, x, context, self_mask, cross_mask, cache=None, **flags):
            """The two attentions side by side, in place of one after the other."""
            options = {"return_attention": True, "cache": cache}
            own, weights = self.self_attention(x, x, self_mask, **options)
            other, more = self.cross_attention(x, context, cross_mask, **options)
            return self.add_ffn(x, self.ffn(self.add_self(own, other))), (weights, more)


class Masks(kt.Transformer):
    def masks(self, source_ids, target_ids, *segments):
        """Each kind is narrowed: by distance, by the tokens themselves, and by the query."""
        masks = super().masks(source_ids, target_ids, *segments)
        source, target = (tf.range(tf.shape(ids)[1]) for ids in (source_ids, target_ids))
        distance = target[:, None] - target
        return masks._replace(
            encoder=masks.encoder & (source[:, None] >= source),
            decoder=masks.decoder
            & (distance < 3)
            & ((target_ids % 2 == 0)[:, None] | (distance == 0)),
            cross=masks.cross & (source <= target[:, None]),
        )


class Logits(kt.Transformer):
    def logits(self, x):
        return tf.tanh(super().logits(x)) * 4


class Distance(keras.layers.Layer):
    """A user's own positions, which act on the scores."""

    def call(self, positions):
        return tf.zeros(1)

    def score(self, score, queries, keys, query_at, key_at):
        distance = tf.abs(query_at[:, None, :, None] - key_at[:, None, None, :])
        return score(queries, keys) - tf.cast(distance, tf.float32)


# No cache can serve these: they count their tokens from 0, or mix them outside attention.


class CountingScore(kt.MultiHeadAttention):
    def build(self, x_shape):
        super().build(x_shape)
        self.slope = self.add_weight((), "ones", name="slope")

    def score(self, queries, keys):
        rows, columns = (tf.range(tf.shape(x)[2], dtype=tf.float32) for x in (queries, keys))
        return super().score(queries, keys) + (self.slope - 1) * tf.abs(rows[:, None] - columns)


class ShiftingFeedForward(kt.FeedForward):
    def call(self, x):
        return super().call(x + tf.pad(x, [[0, 0], [1, 0], [0, 0]])[:, :-1])


# These could, but are not written for it.


class NoCacheArgument(kt.MultiHeadAttention):
    def call(self, x, context=None, attention_mask=None, return_attention=False):
        return super().call(2 * x, context, attention_mask, return_attention)


class DroppedCache(kt.MultiHeadAttention):
    def call(self, x, context=None, attention_mask=None, return_attention=False, cache=None):
        return super().call(2 * x, context, attention_mask, return_attention)


class ModelCall(kt.Transformer):
    def call(self, inputs, training=False, return_attention=False):
        source_ids, target_ids = inputs
        swapped = tf.where(source_ids == 5, 6, source_ids), tf.where(target_ids == 7, 8, target_ids)
        return 2 * super().call(swapped, training)


CACHED = {
    "score": {"cls": with_parts(attention_class=Score)},
    "attention's call": {"cls": with_parts(attention_class=AttentionCall)},
    "any arguments": {"cls": with_parts(attention_class=PassingOn)},
    "attention's projections": {"cls": with_parts(attention_class=study.OneProjectionAttention)},
    "feed-forward": {"cls": with_parts(feed_forward_class=FeedForward)},
    "add and norm": {"cls": with_parts(add_and_norm_class=study.NoNorm)},
    "layers' call": {"cls": Layers},
    "masks": {"cls": Masks},
    "logits": {"cls": Logits},
    "own positions": {"positions": Distance()},
    "relative bias": {"positions": RelativeBias(4, 8, 16)},
    "shared keys": {"cls": with_parts(attention_class=study.SharedKeysAttention)},
    "later parts": {
        "positions": "rotary",
        "norm": "rms",
        "feed_forward": "gated",
        "head_dim": 6,
        "norm_first": True,
    },
}
UNCACHED = {
    "model's call": {"cls": ModelCall},
    "no cache argument": {"cls": with_parts(attention_class=NoCacheArgument)},
    "dropped cache": {"cls": with_parts(attention_class=DroppedCache)},
    "counting score": {"cls": with_parts(attention_class=CountingScore)},
    "shifting feed-forward": {"cls": with_parts(feed_forward_class=ShiftingFeedForward)},
}
COMPILED = ["masks", "later parts", "counting score"]


@functools.cache
def model_and_search(name, compiled):
    model = small_model(**DEPTHS | (CACHED | UNCACHED)[name])

    @tf.function(
        input_signature=[tf.TensorSpec([2, 5], tf.int32)], jit_compile=compiled, autograph=False
    )
    def search(source_ids):
        def step(ids, parents, index, cache):
            logits, cache = model.step(ids, parents, index, cache, grow=not compiled)
            return tf.nn.log_softmax(logits) - 99 * tf.one_hot(model.pad_id, 20), cache

        room = LIMIT if compiled else None
        cache = model.encode(source_ids, beam=3, room=room or 0)
        marks = {"start_id": START, "end_id": END}
        limits = tf.constant([LIMIT, 2])  # So that one sentence leaves before the other.
        rules = {"penalty": Settings().penalty, "patience": 2, "n_best": 3}
        return beam_search(step, cache, limits, beam=3, room=room, **marks, **rules)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        search.get_concrete_function()
    assert any("without the cache" in str(each.message) for each in caught) == (name in UNCACHED)
    return model, search


plain_model = functools.cache(lambda: small_model(**DEPTHS))
sentence = st.lists(st.integers(4, 19), min_size=2, max_size=4)


@pytest.mark.parametrize(
    ("name", "compiled"),
    [*((name, False) for name in CACHED | UNCACHED), *((name, True) for name in COMPILED)],
)
@settings(max_examples=4)
@given(sentence, sentence)
def test_search_scores_as_the_forward_pass_does(name, compiled, one, other):
    model, search = model_and_search(name, compiled)
    sources = padded([[5, *one[1:], END], [*other, END]], width=5)
    found = search(sources)
    labels = found.ids.numpy().reshape(6, -1)
    lengths = np.minimum((labels != END).sum(axis=1) + 1, np.repeat([LIMIT, 2], 3))
    inputs = sources.repeat(3, axis=0), np.pad(labels, [(0, 0), (1, 0)], constant_values=START)

    def scores_of(model):
        each = tf.gather(tf.nn.log_softmax(model(inputs)[:, :-1]), labels, batch_dims=2).numpy()
        total = np.where(np.arange(labels.shape[1]) < lengths[:, None], each, 0).sum(axis=1)
        return total / ((5 + lengths) / 6) ** 0.6

    np.testing.assert_allclose(found.scores.numpy().ravel(), scores_of(model), atol=1e-4)
    assert not np.allclose(scores_of(plain_model()), scores_of(model), atol=1e-3)  # It does act.


def untrained_slopes():
    model = small_model(cls=with_parts(attention_class=CountingScore), num_layers=1)
    for weight in model.weights:
        if weight.name == "slope":
            weight.assign(1.0)
    return model


def one_layer_twice():
    model = small_model()
    model.decoder.blocks[1] = model.decoder.blocks[0]
    return model


def relying_on_keras_masks():
    class Layer(kt.DecoderLayer):
        def call(self, x, context, self_mask, cross_mask, **kwargs):
            return super().call(x, context, self_mask, None, **kwargs)

    model_class = type("Changed", (kt.Transformer,), {"decoder_layer_class": Layer})
    return small_model(cls=model_class, num_layers=1)


@pytest.mark.parametrize("make", [untrained_slopes, one_layer_twice, relying_on_keras_masks])
def test_the_trial_finds_what_is_easy_to_miss_and_changes_no_weight(make):
    model = make()
    before = model.get_weights()
    with pytest.warns(UserWarning, match="is decoded without the cache"):
        assert model.encode(padded([[4, END]])).target == ()
    np.testing.assert_equal(model.get_weights(), before)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("no cache argument", r"NoCacheArgument.call takes no `cache`.* add `cache=None`"),
        ("dropped cache", "pass `cache` and the masks on"),
        ("model's call", "overrides `call`.* make the change in a layer"),
        ("counting score", "take a token's place from `positions`"),
    ],
)
def test_a_model_that_cannot_use_the_cache_is_told_once_what_to_add(name, advice):
    model = small_model(**UNCACHED[name], num_layers=1)
    with pytest.warns(UserWarning, match=advice) as caught:
        for _ in range(3):
            model.encode(padded([[4, END]]))
    assert sum("without the cache" in str(each.message) for each in caught) == 1


def test_a_part_that_cannot_be_given_the_positions_is_told_what_to_add():
    with pytest.raises(kt.InputError, match=r"NoCacheArgument.call .* Add `positions=None`"):
        small_model(**UNCACHED["no cache argument"], positions="rotary")


class TracedAttention(kt.MultiHeadAttention):
    @tf.function
    def call(self, x, context=None, attention_mask=None, return_attention=False):
        return super().call(x, context, attention_mask, return_attention)


class TracedWithCache(kt.MultiHeadAttention):
    @tf.function
    def call(self, x, context=None, attention_mask=None, return_attention=False, cache=None):
        return super().call(x, context, attention_mask, return_attention, cache=cache)


class TracedFeedForward(kt.FeedForward):
    @tf.function
    def call(self, x):
        return super().call(x)


class TracedModel(kt.Transformer):
    @tf.function
    def call(self, inputs, training=False, return_attention=False):
        return super().call(inputs, training, return_attention)


@pytest.mark.parametrize(
    "cls",
    [
        with_parts(attention_class=TracedAttention),
        with_parts(attention_class=TracedWithCache),
        with_parts(feed_forward_class=TracedFeedForward),
        TracedModel,
    ],
)
@pytest.mark.filterwarnings("ignore:.*without the cache")
def test_decoding_leaves_nothing_behind_in_a_users_tf_function(cls):
    traced, plain = (small_model(cls=each, num_layers=1) for each in (cls, None))
    for weight in (*traced.weights, *plain.weights):
        if weight.name == "bias":
            weight.assign(tf.zeros_like(weight))  # So that the trial moves it.
    source, target = padded([[4, 5, END]]), padded([[START, 7, 8]])
    cache = traced.encode(source)
    for index in range(3):
        logits, cache = traced.step(target[:, index, None], [[0]], index, cache)
        np.testing.assert_allclose(logits[0, 0], plain((source, target))[0, index], atol=1e-4)
    for length in (1, 3, 256):  # The shapes that the steps and the trial had.
        inputs = (np.random.default_rng(0).integers(1, 20, (1, length), "int32"),) * 2
        np.testing.assert_allclose(traced(inputs), plain(inputs), atol=1e-4)


@pytest.mark.parametrize("positions", ["sinusoidal", "rotary"])
@pytest.mark.parametrize("kind", ["transformer", "language model"])
def test_no_tensor_of_a_step_is_larger_than_a_layers_keys(kind, positions):
    length = 2048  # A square mask would have 128 times as many elements as those keys.
    if kind == "transformer":
        model = small_model(positions=positions)
        cache = model.encode(padded([[4, END]]))
    else:
        model = kt.LanguageModel(**SIZES, vocab_size=20, positions=positions)
        cache = model.start()
    _, cache = model.step(tf.fill([1, 1, length - 1], 7), [[0]], 0, cache)
    step = tf.function(lambda cache: model.step([[7]], [[0]], length - 1, cache), autograph=False)
    operations = step.get_concrete_function(cache).graph.get_operations()
    tensors = [tensor for each in operations for tensor in each.outputs]
    sizes = [tensor.shape.num_elements() for tensor in tensors]
    assert None not in sizes
    assert max(sizes) == length * SIZES["d_model"]
    waves = [each.outputs[0].shape.num_elements() for each in operations if each.type == "Sin"]
    assert max(waves) <= SIZES["d_model"]  # No earlier key is rotated again.


@pytest.mark.filterwarnings("error:.*without the cache")
def test_the_trial_keeps_within_a_users_own_table_of_positions():
    table = type("Table", (keras.layers.Embedding,), {})(20, 16)
    assert small_model(positions=table, num_layers=1).encode(padded([[4, END]])).target


def test_a_changed_layer_keeps_its_rotary_positions_and_its_padding_mask():
    class Shrunk(kt.layers.AddAndNorm):
        def before(self, x):
            return tf.tanh(x)

    class Layer(kt.EncoderLayer):
        add_and_norm_class = Shrunk

        class attention_class(kt.MultiHeadAttention):
            def call(self, x, attention_mask=None, **options):
                return super().call(x, tf.sin(x), attention_mask, **options)

    encoder = kt.Encoder(**SIZES, vocab_size=20, positions="rotary", layer_class=Layer)
    forwards, backwards = encoder(padded([[4, 5, 6], [6, 5, 4]])).numpy()
    assert not np.allclose(forwards, backwards[::-1], atol=1e-5)
    np.testing.assert_allclose(encoder(padded([[4, 5, 6]], 9))[0, :3], forwards, atol=1e-5)


def test_the_cache_runs_the_source_once_and_each_target_token_once():
    lengths = []

    class Counted(kt.MultiHeadAttention):
        def project(self, context):
            lengths.append((self.path.split("/")[1], self.name, context.shape[1]))
            return super().project(context)

    model = small_model(cls=with_parts(attention_class=Counted), num_layers=1)
    cache = model.encode(padded([[4, 5, 6, END]]))
    lengths.clear()
    for index in range(3):
        _, cache = model.step(tf.constant([[7]]), [[0]], index, cache)
    assert lengths == [("decoder", "self_attention", 1)] * 3


def test_a_translators_search_scores_and_pictures_agree(tokenizer):
    model = small_model(tokenizer.vocab_size, cls=Masks, num_layers=1, positions="rotary")
    [word] = tokenizer.encode(["hundred"]).flat_values.numpy()
    bias = np.zeros(tokenizer.vocab_size, "float32")
    bias[[word, tokenizer.end_id]] = 30  # So that what it says is read back as the same tokens.
    model.final_layer.bias.assign(bias)
    translator = kt.Translator(model, tokenizer, length_penalty=0.0)
    [found] = translator.alternatives(["forty-seven"], n_best=3)
    forced = translator.log_probs(("forty-seven", each.text) for each in found)
    assert [each.score for each in found] == pytest.approx([e.log_prob for e in forced], abs=1e-4)
    attention = translator.attention("forty-seven", "hundred hundred")
    assert not np.triu(attention.cross, 1).any()
