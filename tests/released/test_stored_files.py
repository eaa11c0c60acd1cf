"""What users stored with a release opens whole in every later one. These tests stay for good."""

import csv
import json
import shutil

import ctranslate2
import keras
import numpy as np
import pytest
import sentencepiece

import keras_transformer as kt
from keras_transformer.models.pretrained.bert import Bert, BertConfig
from keras_transformer.models.pretrained.gpt2 import Gpt2, Gpt2Config


def check_outputs(translator, release, name, tolerance=1e-3):
    pairs, expected = release.known["pairs"], release.known[name]
    best = [found[0] for found in translator.alternatives(source for source, _ in pairs)]
    assert [each.text for each in best] == expected["texts"]
    assert [each.score for each in best] == pytest.approx(expected["scores"], abs=tolerance)
    found = [each.log_prob for each in translator.log_probs(map(tuple, pairs))]
    assert found == pytest.approx(expected["log_probs"], abs=tolerance)


@pytest.mark.parametrize("name", ["savedmodel", "marian"])
def test_an_export_and_the_model_inside_it(release, name):
    translator = kt.load(release.folder / name)
    check_outputs(translator, release, name)
    assert isinstance(translator.model, kt.Transformer)  # From here on, it is what translates.
    check_outputs(translator, release, name)


def test_a_ctranslate2_export(release, tmp_path):
    folder = shutil.copytree(release.folder / "ctranslate2", tmp_path / "exports")
    newer = kt.export(kt.load(release.folder / "savedmodel"), folder, "ctranslate2")
    assert newer == folder / "2"
    sources, targets = map(list, zip(*release.known["pairs"], strict=True))
    for version in (folder / "1", newer):
        pieces = sentencepiece.SentencePieceProcessor(str(version / "tokenizer.model"))
        found = ctranslate2.Translator(str(version)).score_batch(
            *(pieces.encode(side, out_type=str) for side in (sources, targets))
        )
        expected = release.known["savedmodel"]["log_probs"]
        assert [sum(each.log_probs) for each in found] == pytest.approx(expected, abs=1e-3)
    old, new = (
        json.loads((f / "keras_transformer.json").read_bytes()) for f in (folder / "1", newer)
    )
    assert old["model"] == new["model"] and old["translator"].items() <= new["translator"].items()


def test_a_half_finished_run_translates_and_resumes(
    release, cli, tmp_path, monkeypatch, without_xla
):
    shutil.copytree(release.folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    check_outputs(kt.load("run"), release, "run")
    result = cli(*release.known["command"])
    assert "Resuming from step 20." in result.err, result
    # A lost optimiser state, or other dropout masks, would move these by far more.
    check_outputs(kt.load("run"), release, "finished", tolerance=0.01)
    found, expected = (
        [float(row["loss"]) for row in csv.DictReader(text.splitlines())]
        for text in ((tmp_path / "run/history.csv").read_text(), release.known["history"])
    )
    assert found == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("name", ["tied", "untied"])
def test_a_keras_file_predicts_and_trains_on(release, name):
    source, target, labels = map(np.array, release.known["ids"])
    assert kt.Transformer
    model, known = keras.saving.load_model(release.folder / f"{name}.keras"), release.known[name]
    np.testing.assert_allclose(model((source, target)), known["logits"], atol=1e-4)
    assert model.accumulate == 2
    model.train_on_batch((source, target), labels)
    np.testing.assert_allclose(model((source, target)), known["after_a_step"], atol=1e-3)


@pytest.mark.parametrize("name", ["tied", "untied"])
def test_a_weights_file(release, name):
    source, target, _ = map(np.array, release.known["ids"])
    model = kt.Transformer(**release.known[name]["arguments"])
    model.build()
    model.load_weights(release.folder / f"{name}.weights.h5")
    np.testing.assert_allclose(model((source, target)), release.known[name]["logits"], atol=1e-4)


def test_every_layer_in_a_users_own_model(release):
    assert kt.layers
    model = keras.saving.load_model(release.folder / "layers.keras")
    found = model([np.array(ids) for ids in release.known["ids"][:2]])
    np.testing.assert_allclose(found, release.known["layers"], atol=1e-4)


@pytest.mark.parametrize("name", ["bert", "gpt2"])
def test_the_weights_of_a_published_model(release, name):
    known = release.known[name]
    if name == "bert":
        model = Bert(BertConfig(**known["config"]), masked_words=True)
    else:
        model = Gpt2.from_checkpoint_config(Gpt2Config(**known["config"]))
    model.build()
    model.load_weights(release.folder / f"{name}.weights.h5")
    np.testing.assert_allclose(model(np.array(release.known["ids"][0])), known["logits"], atol=1e-4)
