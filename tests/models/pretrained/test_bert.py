"""BERT as an ordinary Keras model. tests/study/test_pretrained.py compares it with transformers."""

import keras
import numpy as np
import pytest

import keras_transformer as kt
from helpers import randomised
from keras_transformer.models.pretrained.bert import Bert

CONFIG = {"vocab_size": 20, "hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
CONFIG |= {"intermediate_size": 12, "max_position_embeddings": 9}
IDS, SEGMENTS = np.array([[1, 5, 2, 7, 2], [1, 6, 2, 0, 0]]), np.array([[0, 0, 0, 1, 1], [0] * 5])


def small_bert(masked_words=False):
    bert = Bert(CONFIG, masked_words)
    bert.build()
    return randomised(bert)


@pytest.mark.parametrize("masked_words", [False, True])
def test_it_is_saved_with_its_segments(masked_words, tmp_path):
    bert = small_bert(masked_words)
    expected = bert((IDS, SEGMENTS))
    assert not np.allclose(expected[0], bert(IDS)[0], atol=1e-3)
    bert.save(tmp_path / "bert.keras")
    again = keras.saving.load_model(tmp_path / "bert.keras")
    np.testing.assert_allclose(again((IDS, SEGMENTS)), expected, atol=1e-6)


def test_a_classifier_on_it_skips_padding_learns_and_is_saved(tmp_path):
    bert, inputs = small_bert(), [keras.Input((None,), dtype="int32") for _ in range(2)]
    pooled = keras.layers.GlobalAveragePooling1D()(bert(inputs))
    model = keras.Model(inputs, keras.layers.Dense(2)(pooled))
    unpadded = model([IDS[1:, :3], SEGMENTS[1:, :3]])
    np.testing.assert_allclose(model([IDS, SEGMENTS])[1:], unpadded, atol=1e-5)

    before = bert.segments.get_weights()[0]
    model.compile("sgd", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    model.fit([IDS, SEGMENTS], np.array([0, 1]), verbose=0)
    assert (bert.segments.get_weights()[0] != before).any(axis=1).all()
    model.save(tmp_path / "model.keras")
    again = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(again([IDS, SEGMENTS]), model([IDS, SEGMENTS]), atol=1e-6)


def test_a_third_input_is_refused():
    with pytest.raises(kt.InputError, match="Give no mask"):
        small_bert()((IDS, SEGMENTS, IDS))
