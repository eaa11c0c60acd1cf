"""The lessons' two data sets in one language."""

import pytest

import keras_transformer as kt
from keras_transformer import study


def test_the_real_files(shared_data, monkeypatch):
    monkeypatch.setenv("KERAS_TRANSFORMER_DATA", str(shared_data))
    assert len(study.tiny_shakespeare()) == 1_115_394
    for split, count in (("train", 6920), ("valid", 872), ("test", 1821)):
        texts, labels = study.sst2(split)
        assert (len(texts), len(labels), set(labels)) == (count, count, {0, 1})


def test_another_file_or_split_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_TRANSFORMER_DATA", str(tmp_path))
    (tmp_path / "lessons").mkdir()
    (tmp_path / "lessons/tinyshakespeare.txt").write_text("Something else")
    with pytest.raises(kt.InputError, match="wrong SHA-256"):
        study.tiny_shakespeare()
    with pytest.raises(kt.InputError, match="train, valid, test"):
        study.sst2("dev")
