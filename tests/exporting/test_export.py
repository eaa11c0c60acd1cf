import json
import os
import shlex
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from helpers import run_python, small_model
from keras_transformer.exporting.saved_model import SETTINGS

TOKENIZER = "assets.extra/tokenizer.model"
TEXTS = [
    "forty-seven",
    "",
    "one thousand nine hundred and one",
    "你好，真的吗？🙂 Zoë",
    "one " * 300,
]

WITHOUT_THE_PACKAGE = """
import json, sys
import tensorflow as tf, tensorflow_text

folder, texts = sys.argv[1], json.loads(sys.argv[2])
model = tf.saved_model.load(folder)
serve = model.signatures["serving_default"]
results = [{k: v.numpy() for k, v in serve(text=tf.constant(texts)).items()}]
assert model(tf.constant(texts)).numpy().tolist() == results[0]["translation"].tolist()
assert all(v.shape == [0] for v in serve(text=tf.constant([], tf.string)).values())
with tf.compat.v1.Session(graph=tf.Graph()) as session:  # The loader that TensorFlow Serving uses.
    signature = tf.compat.v1.saved_model.load(session, ["serve"], folder).signature_def
    inputs, outputs = signature["serving_default"].inputs, signature["serving_default"].outputs
    wanted = {k: v.name for k, v in outputs.items()}
    results.append(session.run(wanted, {inputs["text"].name: texts}))
assert "keras_transformer" not in sys.modules
print(json.dumps([{k: v.tolist() for k, v in r.items()} for r in results], default=bytes.decode))
"""


def test_the_export_runs_without_this_package_and_agrees_with_the_live_model(trained, live):
    expected = [found[0] for found in live.alternatives(TEXTS)]
    results = json.loads(run_python(WITHOUT_THE_PACKAGE, trained.export, json.dumps(TEXTS)))
    assert len(results) == 2
    for result in results:
        assert result.keys() == {"translation", "score", "truncated"}
        assert result["translation"] == [each.text for each in expected]
        assert result["score"] == pytest.approx([each.score for each in expected], abs=1e-4)
        assert result["truncated"] == [False, False, False, False, True]


def test_each_weight_is_stored_once(trained, live):
    stored = tf.train.list_variables(str(trained.export / "variables/variables"))
    assert sum(np.prod(shape) for _, shape in stored if shape) == live.model.count_params()


def test_a_simplified_model_converts_its_input_inside_the_export(loaded):
    serve = loaded.saved_model.signatures["serving_default"]
    traditional, simplified, other = serve(text=tf.constant(["萬", "万", "丂"]))["score"].numpy()
    assert traditional == pytest.approx(simplified, abs=1e-5)
    assert traditional != pytest.approx(other, abs=1e-5)


def test_a_loaded_model_trains_on_and_exports_as_the_next_version(trained, tmp_path):
    shutil.copytree(trained.export, tmp_path / "9")
    translator = kt.load(tmp_path)
    batches = kt.make_batches([("forty-seven", "八")], translator.tokenizer)
    translator.model.compile(
        keras.optimizers.SGD(0.05), kt.training.MaskedLoss(), jit_compile=False
    )
    translator.model.fit(batches.repeat(60), shuffle=False, verbose=0)
    translator.provenance["note"] = "mine"
    assert kt.export(translator, tmp_path) == tmp_path / "10"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["10", "9"]
    assert kt.load(tmp_path).translate("forty-seven") == translator.translate("forty-seven") == "八"
    old, new = (kt.load(tmp_path / name).provenance for name in ("9", "10"))
    assert new.keys() == {"parent", "note"}
    assert (new["parent"]["model"], new["parent"]["provenance"]) == (str(tmp_path / "9"), old)


def test_two_tokenizers_and_other_settings_survive(tokenizer, tmp_path):
    other = kt.Tokenizer.learn([("abc", "cab")], 270)
    model = small_model(
        tokenizer.vocab_size,
        target_vocab_size=other.vocab_size,
        positions="learned",
        max_positions=8,
    )
    live = kt.Translator(model, tokenizer, other, source_lang="en", target_lang="de", beam=2)
    again = kt.load(kt.export(live, tmp_path))
    assert again.settings == live.settings
    assert again.settings.max_tokens == 8
    assert (again.tokenizer.proto, again.target_tokenizer.proto) == (tokenizer.proto, other.proto)
    for found, expected in zip(again.model.get_weights(), model.get_weights(), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_an_export_that_fails_leaves_nothing(live, tmp_path, monkeypatch):
    def full_disk(translator, folder, *args, **kwargs):
        tf.io.gfile.makedirs(folder)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(tf.saved_model, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        kt.export(live, tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 500)])
@pytest.mark.parametrize(
    "name",
    ["saved_model.pb", "variables/variables.data-00000-of-00001", SETTINGS, TOKENIZER],
)
def test_a_missing_or_cut_file_is_named(trained, tmp_path, name, damage):
    damage(shutil.copytree(trained.export, tmp_path / "1") / name)
    with pytest.raises(
        kt.InputError, match=name.partition("/variables")[0] + r".* is (damaged|missing)"
    ):
        translator = kt.load(tmp_path)
        translator.translate("one") if name == "saved_model.pb" else translator.model


def without_each_key(settings):
    """Every way to lose one key, but for those of free notes."""
    for key, value in settings.items():
        if key not in ("written_by", "chosen"):
            yield key, {other: kept for other, kept in settings.items() if other != key}
        if key in ("model", "arguments", "translator", "plan", "request"):
            yield from ((lost, settings | {key: rest}) for lost, rest in without_each_key(value))


@pytest.mark.parametrize("name", [f"export/1/{SETTINGS}", "run.json"])
def test_a_missing_key_is_named_with_its_file(trained, tmp_path, name):
    path = shutil.copytree(trained.run, tmp_path / "run") / name
    model = tmp_path / "run" / ("checkpoints" if name == "run.json" else "")
    for key, settings in without_each_key(json.loads(path.read_bytes())):
        path.write_text(json.dumps(settings))
        with pytest.raises(kt.InputError, match=rf"{path} is damaged .*lacks? \S*{key}"):
            kt.load(model)


def test_a_runs_damaged_export_is_rebuilt_by_the_command_in_the_message(
    cli, trained, loaded, tmp_path
):
    run = shutil.copytree(trained.run, tmp_path / "my run")
    os.truncate(run / "export/1/saved_model.pb", 500)
    errors = [cli("translate", "one", "--model", run, "--engine", "tensorflow").error]
    errors.append(cli(*(run if arg == trained.run else arg for arg in trained.args)).error)
    shutil.rmtree(run / "export/1")
    (run / "export/1").mkdir()
    errors.append(cli("translate", "one", "--model", run).error)
    [command] = {error.partition(": keras-transformer ")[2] for error in errors}
    assert cli(*shlex.split(command)).out == f"{run / 'export/2'}\n"
    again = kt.load(run)
    assert again.provenance == loaded.provenance
    assert again.alternatives(TEXTS[:3]) == loaded.alternatives(TEXTS[:3])


def test_a_newer_format_asks_for_an_upgrade(trained, tmp_path):
    (shutil.copytree(trained.export, tmp_path / "1") / SETTINGS).write_text(
        '{"format_version": 99}'
    )
    with pytest.raises(kt.InputError, match=r"version 99.*Upgrade"):
        kt.load(tmp_path)
