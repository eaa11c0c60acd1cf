"""The commands run on CTranslate2 where they can, and its cache needs no care."""

import os
import shutil

import pytest

import keras_transformer as kt
from helpers import small_model
from keras_transformer.exporting import conversions, ctranslate2_export
from keras_transformer.exporting.ctranslate2_engine import CTranslate2Translator
from keras_transformer.exporting.loading import load_for
from mock_hub import opus_mt


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_TRANSFORMER_CACHE", str(tmp_path / "cache"))
    return conversions.cache_folder() / "ctranslate2"


@pytest.fixture
def model(tmp_path):
    (folder := tmp_path / "model").mkdir()
    for name, content in opus_mt("en", "de", "Katze", [">>deu<<", ">>nds<<"]).items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def converts(cli, model, cache):
    def written():
        return {path: path.stat().st_mtime_ns for path in cache.glob("[!.]*/manifest.json")}

    def run(*args):
        before = written()
        done = cli("translate", "cat", "--model", model, *(args or ["--target-lang", "de"]))
        assert done.out == "Katze\n", done
        return bool(written().items() - before.items())

    return run


def entries(cache):
    return [path for path in cache.iterdir() if path.name != ".lock"]


def test_a_model_has_one_entry_whatever_its_prefix_and_however_it_changes(converts, model, cache):
    assert [converts(), converts(), converts("--target-lang", "nds")] == [True, False, False]
    assert [converts("--prefix", "deu"), converts(), converts("--prefix", "deu")] == [1, 0, 0]
    os.utime(model / "model.safetensors")
    assert converts()
    assert len(entries(cache)) == len([*cache.rglob("model.bin")]) == 1


def test_an_export_has_one_entry_by_any_of_its_names(cache, tmp_path):
    export = shutil.copytree(kt.shipped.FOLDER / "multi30k-en-de/1", tmp_path / "run/export/1")
    (tmp_path / "run/run.json").write_text("{}")
    (tmp_path / "link").symlink_to(export)
    names = [export, export.parent, tmp_path / "run", tmp_path / "link"]
    assert len({kt.load(name, engine="ctranslate2").folder for name in names}) == 1


def test_a_damaged_entry_is_made_again(converts, cache):
    converts()
    [entry] = entries(cache)
    for name, damage in [
        ("model.bin", lambda path: path.write_bytes(path.read_bytes()[:-8] + b"12345678")),
        ("tokenizer.model", os.unlink),
        ("manifest.json", lambda path: path.write_text("[]")),
    ]:
        damage(next(entry.rglob(name)))
        assert converts(), name


def test_remains_and_the_entries_of_models_that_are_gone_are_cleared(converts, model, cache):
    gone = shutil.copytree(model, model.with_name("gone"))
    kt.load(gone, engine="ctranslate2")
    shutil.rmtree(gone)
    converts()
    [entry] = entries(cache)
    shutil.copytree(entry, draft := cache / ".0123.unfinished")
    with conversions._locked(cache):  # It is still being written.
        assert (converts(), draft.exists()) == (False, True)
    assert (converts(), entries(cache)) == (False, [entry])


def test_a_cache_that_cannot_be_written_is_not_needed(converts, model, cache):
    cache.parent.mkdir(parents=True)
    cache.write_text("")  # Permissions would not stop root.
    assert not converts()
    assert kt.load(model, target_lang="de", engine="ctranslate2").translate("cat") == "Katze"


def test_what_ctranslate2_cannot_run_stays_on_tensorflow(tokenizer, cache, tmp_path, monkeypatch):
    rotary = kt.Translator(small_model(tokenizer.vocab_size, positions="rotary"), tokenizer)
    export = kt.export(rotary, tmp_path / "rotary")
    with pytest.raises(kt.InputError, match="cannot run positions='rotary'"):
        kt.load(export, engine="ctranslate2")
    monkeypatch.setattr(ctranslate2_export, "write_weights", None)  # It is not tried again.
    assert type(load_for(None, export, None, None, quickest=True)).__name__ == "LoadedTranslator"


def test_load_and_an_engine_that_is_named_are_left_alone(converts, model, cache):
    assert not converts("--target-lang", "de", "--engine", "tensorflow")
    assert not isinstance(kt.load(model), CTranslate2Translator)
    assert not cache.exists()


def test_a_wrong_language_shows_before_the_weights_are_read(cli, model, cache):
    (model / "model.safetensors").unlink()
    assert (
        "does not write 'fr'"
        in cli("translate", "a", "--model", model, "--target-lang", "fr").error
    )
