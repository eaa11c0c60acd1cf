"""The models, used as a Keras user would use any model."""

import re
import warnings
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from helpers import SIZES, padded, randomised, run_python, small_model
from keras_transformer.layers.variants import RelativeBias, UnscaledAttention

SOURCE, TARGET = padded([[4, 5, 6, 3], [7, 3]]), padded([[2, 8, 9], [2]])
LABELS = padded([[8, 9, 3], [3]])
ONE_LAYER = SIZES | {"num_layers": 1, "dropout_rate": 0.0}
register = keras.saving.register_keras_serializable("plain_keras")


def language_model(**changes):
    model = kt.LanguageModel(**ONE_LAYER | {"vocab_size": 20} | changes)
    model.build()
    return randomised(model)


@register
class UnscaledLayer(kt.EncoderLayer):
    attention_class = UnscaledAttention


@register
class UnscaledTransformer(kt.Transformer):
    encoder_layer_class = UnscaledLayer


@pytest.mark.parametrize(
    ("make", "plain", "inputs"),
    [
        (lambda: small_model(cls=UnscaledTransformer), small_model, (SOURCE, TARGET)),
        (lambda: language_model(layer_class=UnscaledLayer), language_model, SOURCE),
        (
            lambda: language_model(num_layers=2, layer_class=[kt.EncoderLayer, UnscaledLayer]),
            lambda: language_model(num_layers=2),
            SOURCE,
        ),
    ],
)
def test_the_parts_that_were_chosen_are_saved(make, plain, inputs, tmp_path):
    model = make()
    model.save(tmp_path / "model.keras")
    again = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(again(inputs), model(inputs))
    assert not np.allclose(again(inputs), plain()(inputs), atol=1e-3)


def test_a_part_that_keras_does_not_know_is_not_replaced_in_silence(tmp_path):
    unknown = type("EncoderLayer", (UnscaledLayer,), {})
    language_model(layer_class=unknown).save(tmp_path / "model.keras")
    with pytest.raises(kt.InputError, match="Keras knows no layer EncoderLayer"):
        keras.saving.load_model(tmp_path / "model.keras")


@pytest.mark.parametrize("loss", ["ours", "stock"])
def test_a_language_model_learns_and_writes_id_0(loss):
    keras.utils.set_random_seed(0)
    text = np.array([[1, 2, 0, 3, 4, 0, 0, 1]])  # Id 0 is the line break.
    model = kt.LanguageModel(**ONE_LAYER, vocab_size=5)
    stock = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    loss = stock if loss == "stock" else kt.training.MaskedLoss(0.0)
    model.compile(keras.optimizers.Adam(0.02), loss, metrics=[kt.training.MaskedAccuracy()])
    logits = model(text[:, :-1]).numpy()
    expected = [float(stock(text[:, 1:], logits)), np.mean(logits.argmax(axis=-1) == text[:, 1:])]
    assert model.evaluate(text[:, :-1], text[:, 1:], verbose=0) == pytest.approx(expected, rel=1e-5)
    model.fit(text[:, :-1].repeat(80, axis=0), text[:, 1:].repeat(80, axis=0), 1, verbose=0)
    assert kt.generate(model, [1], max_tokens=7) == text[0, 1:].tolist()


def test_a_language_model_with_no_padding_is_saved_as_one(tmp_path):
    model = language_model()
    model.compile("sgd", kt.training.MaskedLoss())
    model.save(tmp_path / "model.keras")
    again = keras.saving.load_model(tmp_path / "model.keras")
    assert (again.pad_id, again.loss.pad_id) == (None, None)


@pytest.mark.parametrize(("rows", "compiled"), [(5, False), (6, True)])
def test_with_no_padding_micro_batches_give_the_update_of_the_whole(rows, compiled):
    ids, weights = np.random.default_rng(0).integers(0, 20, (rows, 5)), []
    for accumulate in (1, 4):
        model, loss = language_model(), kt.training.MaskedLoss()
        xla = compiled and accumulate > 1
        model.compile(keras.optimizers.SGD(1.0), loss, accumulate=accumulate, jit_compile=xla)
        model.train_on_batch(ids[:, :-1], ids[:, 1:])
        weights.append(np.concatenate([weight.ravel() for weight in model.get_weights()]))
    np.testing.assert_allclose(*weights, atol=1e-5)


def test_fitting_past_the_recipes_steps_gets_a_warning():
    def fit(epochs):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model.fit((SOURCE, TARGET), LABELS, epochs=epochs, verbose=0)
        return [str(each.message) for each in caught if each.category is UserWarning]

    model = small_model(num_layers=1)
    for first_epochs, count in ((2, 0), (3, 1)):
        model.compile(**kt.recipe("tiny", steps=2) | {"jit_compile": False, "run_eagerly": True})
        assert len(fit(first_epochs)) == count
    [message] = fit(1)
    assert "steps=2" in message and "Compile again with recipe(" in message


class WithUnnamedDense(kt.FeedForward):
    """It leaves one of them to be built when it is called."""

    def __init__(self, d_model, dff, **kwargs):
        super().__init__(d_model, dff, **kwargs)
        self.one, self.other = keras.layers.Dense(d_model), keras.layers.Dense(d_model)

    def build(self, input_shape):
        super().build(input_shape)
        self.one.build(input_shape)

    def call(self, x):
        return self.other(self.one(super().call(x)))


@register
class UnnamedParts(kt.Transformer):
    class decoder_layer_class(kt.DecoderLayer):
        feed_forward_class = WithUnnamedDense


@pytest.mark.parametrize(
    "changes",
    [lambda: {"positions": RelativeBias(4, 8, 16)}, lambda: {"cls": UnnamedParts}],
    ids=["positions", "unnamed"],
)
def test_a_model_with_own_parts_comes_back_from_its_export(changes, tokenizer, tmp_path):
    model = small_model(tokenizer.vocab_size, num_layers=1, **changes())
    loaded = kt.load(kt.export(kt.Translator(model, tokenizer), tmp_path / "export"))
    assert type(loaded.model) is type(model)
    np.testing.assert_array_equal(loaded.model((SOURCE, TARGET)), model((SOURCE, TARGET)))


@pytest.mark.parametrize("length", [None, 4])
def test_the_models_take_symbolic_inputs(length):
    source, target = (keras.Input((length,), dtype="int32") for _ in range(2))
    transformer, gpt = small_model(num_layers=1), language_model(pad_id=0)
    logits, weights = transformer((source, target), return_attention=True)
    assert logits.shape == gpt(target).shape == (None, length, 20)
    assert weights.cross.shape == (None, 1, 4, length, length)
    outer = keras.Model([source, target], [transformer((source, target)), gpt(target)])
    found = outer([SOURCE, SOURCE])
    np.testing.assert_allclose(found[0], transformer((SOURCE, SOURCE)), atol=1e-6)
    np.testing.assert_allclose(found[1], gpt(SOURCE), atol=1e-6)


@pytest.mark.parametrize(
    ("make", "inputs_of"), [(small_model, lambda ids: (ids, ids)), (language_model, lambda x: x)]
)
def test_keras_export_takes_integer_ids_of_any_length(make, inputs_of, tmp_path):
    model = make(num_layers=1)
    model(inputs_of(TARGET))
    model.export(tmp_path, verbose=False)
    served = tf.saved_model.load(tmp_path)
    specs = served.signatures["serving_default"].structured_input_signature[1].values()
    assert {(spec.dtype, tuple(spec.shape)) for spec in specs} == {(tf.int32, (None, None))}
    for inputs in map(inputs_of, (SOURCE, TARGET[:1])):
        np.testing.assert_allclose(served.serve(inputs), model(inputs), atol=1e-5)


@pytest.mark.parametrize(("make", "widths"), [(small_model, [16, 16, 20]), (language_model, [16])])
def test_the_summary_has_shapes(make, widths):
    lines = []
    make().summary(line_length=120, print_fn=lines.append)
    assert list(map(int, re.findall(r"\(None, None, (\d+)\)", "".join(lines)))) == widths
    assert "?" not in "".join(lines)


@pytest.mark.parametrize(
    ("make", "inputs", "message"),
    [
        (
            small_model,
            {"source": SOURCE, "target": TARGET},
            r"not a dict. Call model\(\(source_ids",
        ),
        (small_model, SOURCE, r"not one array. Call model\(\(source_ids"),
        (small_model, (SOURCE,) * 3, r"not a tuple of 3. Call model\(\(source_ids"),
        (language_model, {"ids": TARGET}, r"not a dict. Call model\(ids\)"),
    ],
)
def test_other_inputs_are_told_the_right_call(make, inputs, message):
    model = make(num_layers=1)
    model.compile("sgd", kt.training.MaskedLoss())
    for use in (lambda: model(inputs), lambda: model.fit(inputs, LABELS, verbose=0)):
        with pytest.raises(kt.InputError, match=message):
            use()


@pytest.mark.parametrize("pad_id", [None, 0])
def test_a_language_model_trains_with_a_sampled_softmax(pad_id):
    ids, losses = np.array([[5, 150, 0, 9]]), []
    for size in (0, 200, 16):
        model = language_model(vocab_size=200, pad_id=pad_id)
        model.compile("sgd", kt.training.MaskedLoss(), sampled_softmax=size, run_eagerly=True)
        table = model.stack.pos_embedding.embedding.embeddings
        before = table.numpy()
        losses.append(model.train_on_batch(ids, ids))
    assert losses[1] == pytest.approx(losses[0], rel=1e-5)  # A sample of all is the whole softmax.
    moved = np.flatnonzero((table.numpy() != before).any(axis=1))
    assert len(moved) == 16 and {0, 5, 9, 150} < set(moved)


def test_a_sampled_softmax_is_refused_where_it_would_be_wrong():
    model = small_model(num_layers=1)  # Its logits are not tied.
    model.compile("sgd", kt.training.MaskedLoss(), sampled_softmax=8)
    with pytest.raises(kt.InputError, match="sampled_softmax needs tied embeddings"):
        model.fit((SOURCE, TARGET), LABELS, verbose=0)


def test_the_readmes_way_to_load_a_keras_file(tmp_path, monkeypatch):
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    [example] = [x for x in re.findall(r"(?s)```python\n(.*?)```", readme) if "load_model" in x]
    model = small_model(num_layers=1)
    model.save(tmp_path / "model.keras")
    monkeypatch.chdir(tmp_path)
    assert int(run_python(f"{example}\nprint(model.count_params())")) == model.count_params()
