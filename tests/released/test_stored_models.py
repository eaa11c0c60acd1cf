"""Every other kind of model that a release stored gives the same outputs. See write_models.py."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import keras
import numpy as np
import pytest

import keras_transformer as kt
from keras_transformer import study
from keras_transformer.exporting.model_state import describe, rebuild, weight_names
from keras_transformer.models.pretrained.vit import Colours, Vit, VitConfig

ARCHIVES = sorted((Path(__file__).parent / "models").glob("*.tar.xz"))
TRANSLATORS = ["later_parts", "t5", "flan_t5", "bart"]
LANGUAGE_MODELS = ["language_model", "later_language_model", "conformer"]
LANGUAGE_MODELS += ["gpt2", "llama", "untied_llama"]
SMALL = {"d_model": 8, "dff": 12}


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def stored(request, tmp_path_factory):
    assert kt.Transformer  # As a user registers the classes.
    folder = tmp_path_factory.mktemp("models")
    shutil.unpack_archive(request.param, folder)
    known = json.loads((folder / "known.json").read_bytes())
    source, target, labels = map(np.array, known["ids"])
    return SimpleNamespace(folder=folder, known=known, source=source, target=target, labels=labels)


@pytest.mark.parametrize("name", [*TRANSLATORS, "own_positions", *LANGUAGE_MODELS])
def test_a_keras_file_predicts_and_trains_on_and_a_weights_file_loads(stored, name, tmp_path):
    model, known = keras.saving.load_model(stored.folder / f"{name}.keras"), stored.known[name]
    inputs = stored.target if name in LANGUAGE_MODELS else (stored.source, stored.target)
    assert model.pad_id == known["pad_id"]
    np.testing.assert_allclose(model(inputs), known["logits"], atol=1e-4)
    model.train_on_batch(inputs, stored.labels)
    np.testing.assert_allclose(model(inputs), known["after_a_step"], atol=1e-3)

    model.save(tmp_path / "again.keras")
    again = keras.saving.load_model(tmp_path / "again.keras")
    np.testing.assert_array_equal(again(inputs), model(inputs))
    again.load_weights(stored.folder / f"{name}.weights.h5")
    np.testing.assert_allclose(again(inputs), known["logits"], atol=1e-4)


@pytest.mark.parametrize("name", TRANSLATORS)
def test_an_exports_description_gives_the_same_weights_in_the_same_order(stored, name):
    """A run's optimiser state goes by that order, and so does the hash of its parent."""
    model = rebuild(stored.known[name]["model"])
    assert describe(model) == stored.known[name]["model"]
    assert weight_names(model) == stored.known[name]["weights"]
    model.load_weights(stored.folder / f"{name}.weights.h5")
    found = model((stored.source, stored.target))
    np.testing.assert_allclose(found, stored.known[name]["logits"], atol=1e-4)


def test_later_layers_in_a_users_own_model(stored):
    model = keras.saving.load_model(stored.folder / "later_layers.keras")
    expected = stored.known["later_layers"]["logits"]
    np.testing.assert_allclose(model(stored.source), expected, atol=1e-4)


def waves(*shape):
    return np.sin(np.arange(np.prod(shape), dtype="float32")).reshape(shape)


@pytest.mark.parametrize("name", ["vit", "listener", "informer", "toy_language_model"])
def test_the_weights_of_a_lessons_model(stored, name):
    if name == "vit":
        sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
        config = VitConfig(**sizes, intermediate_size=12, image_size=4, patch_size=2)
        model, inputs = Vit(config, Colours()), 99 * waves(1, 4, 4, 3)
        model.build()
    elif name == "listener":
        model, inputs = study.Listener(**SMALL), waves(1, 8, study.sounds.BANDS)
    elif name == "informer":
        model, inputs = study.Informer(**SMALL, num_layers=3), (waves(1, 32, 7), waves(1, 36, 4))
    else:
        attention = study.SharedKeysAttention
        model = study.toy_language_model(study.numbers(), attention=attention, **SMALL)
        inputs = stored.source, stored.target
    model.load_weights(stored.folder / f"{name}.weights.h5")
    np.testing.assert_allclose(model(inputs), stored.known[name]["logits"], atol=1e-4)
