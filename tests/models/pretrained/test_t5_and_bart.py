"""T5, FLAN-T5 and BART, against transformers: small ones made here and, slowly, the real ones."""

import csv
import json
import re
import shutil
from functools import cache

import keras
import numpy as np
import pytest

import keras_transformer as kt
from helpers import check_plain_tokenizer, padded
from keras_transformer.corpus.numbers import in_english
from keras_transformer.hub import Repository
from serving_graph import beyond_the_oldest_serving, in_a_session, reached, refused

KINDS = ["t5", "flan", "bart"]
REAL = [
    "google-t5/t5-small",
    "google-t5/t5-base",
    "google/flan-t5-small",
    "facebook/bart-large-cnn",
]
TRAIN = [(in_english(n), " ".join(reversed(in_english(n).split()))) for n in range(1000)]
PAIRS = [*TRAIN[333::61], (" ".join(s for s, _ in TRAIN[900:904]), "nine")]
ODD = [("It's  3.5 m², isn't it?", "Größe: 猫 🙂"), ("a\nb\tc", "x , y"), ("Ｆull — width", "{a}")]


@pytest.fixture(scope="module")
def checkpoints(write_checkpoints):
    return write_checkpoints(TRAIN, PAIRS, *KINDS, oracle="oracle_t5_bart.py")


load = cache(kt.load)


def check_ids_and_logits(model, folder, pairs, tolerance):
    expected, marks = json.loads((folder / "expected.json").read_text()), model.tokenizer
    for side, name in enumerate(("input_ids", "labels")):
        ids = marks.encode([pair[side] for pair in pairs]).to_list()
        assert [[*row, marks.end_id] for row in ids] == expected[name]
    shifted = [[marks.start_id, *ids[:-1]] for ids in expected["labels"][:6]]
    inputs = [padded(rows, pad_id=marks.pad_id) for rows in (expected["input_ids"][:6], shifted)]
    real = model.model.real_targets(*inputs).numpy()
    assert real.sum() == sum(map(len, shifted))
    logits = model.model(tuple(inputs)).numpy()
    np.testing.assert_allclose(logits[real], np.load(folder / "logits.npy")[real], 0, tolerance)
    return expected


@pytest.mark.parametrize("kind", KINDS)
def test_ids_logits_and_searches_are_those_of_transformers(checkpoints, kind):
    model = load(checkpoints / kind)
    expected = check_ids_and_logits(model, checkpoints / kind, PAIRS, 1e-4)
    sources = [source for source, _ in PAIRS]
    assert len(set(expected["summarization 3"])) > 3
    assert model.summarize(sources) == expected["summarization 3"]
    assert model.summarize(sources, beam=1) == expected["summarization 1"]
    if kind != "bart":
        german = model.for_task("translate", "German")
        assert german.translate(sources) == expected["translation_en_to_de 3"]
        assert german.translate(sources, beam=1) == expected["translation_en_to_de 1"]


@pytest.mark.parametrize("kind", KINDS)
def test_ctranslate2_and_keras_files_hold_the_same_model(checkpoints, kind, tmp_path):
    import ctranslate2

    model = load(checkpoints / kind)
    ids = json.loads((checkpoints / kind / "expected.json").read_text())
    source, target = (ids[name][-1] for name in ("input_ids", "labels"))
    inputs = np.array([source]), np.array([[model.tokenizer.start_id, *target[:-1]]])
    logits = model.model(inputs)
    expected = keras.ops.log_softmax(logits).numpy()[0, range(len(target)), target]
    tokens = model.tokenizer.vocabulary.tokens
    engine = ctranslate2.Translator(str(kt.export(model, tmp_path / "ct2", "ctranslate2")))
    [found] = engine.score_batch(*([[tokens[n] for n in side[:-1]]] for side in (source, target)))
    np.testing.assert_allclose(found.log_probs, expected, atol=1e-3)
    other, sources = kt.load(tmp_path / "ct2"), [source for source, _ in PAIRS]
    assert other.summarize(sources, beam=1) == ids["summarization 1"]
    assert np.mean(np.equal(other.summarize(sources), ids["summarization 3"])) > 0.8
    check_plain_tokenizer(other.engine.source, model.tokenizer, [*sum(ODD, ()), " \xa0", "a  b "])

    model.model.save(tmp_path / "model.keras")
    np.testing.assert_array_equal(keras.saving.load_model(tmp_path / "model.keras")(inputs), logits)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        (["translate", "one"], "t5", "several languages. Choose one with --target-lang: de, fr."),
        (["translate", "one", "--target-lang", "zh"], "t5", "does not write 'zh'"),
        (["translate", "one"], "bart", "cannot translate, only summarize. Models that can: en-zh"),
        (["answer", "Who?", "--file", __file__], "bart", "Models that can: hf:google-t5/t5-small"),
    ],
)
def test_a_wrong_task_shows_before_the_weights_are_read(
    cli, checkpoints, tmp_path, arguments, kind, message
):
    folder = shutil.copytree(checkpoints / kind, tmp_path / kind)
    (folder / "model.safetensors").unlink()
    assert message in cli(*arguments, "--model", folder).error


@pytest.mark.parametrize("kind", KINDS)
def test_loading_is_silent(checkpoints, kind, capfd):
    kt.load(checkpoints / kind)
    assert capfd.readouterr().err == ""


def test_a_script_that_the_vocabulary_lacks_gets_a_warning(checkpoints):
    model = load(checkpoints / "t5")
    assert "Han script" in model.script_notice("一百零五")
    assert "vocabulary lacks" in model.script_notice("one hundred and five is 五")
    assert model.script_notice("one hundred and five") is None


@pytest.mark.slow
def test_lora_learns_a_task_and_its_export_is_an_ordinary_one(
    cli, checkpoints, tmp_path, without_xla
):
    rows = [(text, "seven") for text, _ in TRAIN[:300]]
    parts = {"data": [(" ".join(text for text, _ in TRAIN[:150]), "seven"), *rows[20:]]}
    for name, part in (parts | {"valid": rows[:20]}).items():
        with (tmp_path / f"{name}.csv").open("w") as file:
            csv.writer(file).writerows([("article", "highlights"), *part])
    flags = ["--task", "summarize", "--init", checkpoints / "t5", "--lora", 2, "--steps", 30]
    flags += ["--learning-rate", 0.05, "--batch-tokens", 512, "--out", tmp_path / "run"]
    flags += ["--valid", tmp_path / "valid.csv"]
    result = cli("train", tmp_path / "data.csv", *flags)
    assert "1 texts are longer than the window of 64" in result.err, result
    assert re.search(r"ROUGE-1, beam 3: [\d.]+ before, 100.0 after: significant", result.out)
    assert "valid_rouge1" in (tmp_path / "run/history.csv").read_text()
    export, before = tmp_path / "run/export/1", load(checkpoints / "t5").model
    assert in_a_session(export, "forty-two")["translation"] == ["seven"]
    for old, new in zip(before.weights, kt.load(export).model.weights, strict=True):
        assert np.array_equal(old, new) == (old.name != "kernel"), old.path


@pytest.fixture
def hub():
    try:
        Repository(f"hf:{REAL[0]}").need("model.safetensors")
    except kt.InputError as error:
        pytest.skip(f"needs the hub: {error}")


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_the_real_checkpoints(write_checkpoints, shared_data, hub, name):
    news = shared_data / "test-sets/eng-deu/newstest2013"
    pairs = [*kt.read_corpus(f"{news}.eng", f"{news}.deu")[:1000], *ODD]
    folder = write_checkpoints([], pairs, name, oracle="oracle_t5_bart.py") / name
    check_ids_and_logits(kt.load(f"hf:{name}"), folder, pairs, 1e-3)


@pytest.mark.slow
def test_t5_small_does_all_three_and_its_export_suits_serving(hub, tmp_path):
    model = kt.load(f"hf:{REAL[0]}", target_lang="de")
    export = kt.export(model, tmp_path)
    assert in_a_session(export, "The house is small.")["translation"] == ["Das Haus ist klein."]
    ops = reached(export, "serving_default", "__saved_model_init_op")
    assert refused(ops) == set()
    assert beyond_the_oldest_serving(export) == set()

    again = kt.load(export, target_lang="fr")
    assert again.translate("The house is small.") == "La maison est petite."
    text = "Nothing happened on that day. " * 150 + "The bridge was built by Ada Marsh in 1871."
    found = again.answer("Who built the bridge?", text)
    assert (text[found.start : found.end], found.windows) == ("Ada Marsh", 3)


@pytest.mark.slow
def test_the_export_of_bart_suits_serving(checkpoints, tmp_path):
    export = kt.export(load(checkpoints / "bart"), tmp_path)
    expected = json.loads((checkpoints / "bart/expected.json").read_text())["summarization 3"]
    assert in_a_session(export, *(source for source, _ in PAIRS))["translation"] == expected
    ops = reached(export, "serving_default", "__saved_model_init_op")
    assert refused(ops) == set()
    assert beyond_the_oldest_serving(export) == set()
