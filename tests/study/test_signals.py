"""The data sets of sounds and of series, and the models that read them."""

import gzip
import hashlib
import io
import tarfile
from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_transformer as kt
from keras_transformer import study
from keras_transformer.corpus.datasets import signals
from keras_transformer.study.series import Series

RANDOM = np.random.default_rng(0)
HOURS = np.arange(15_000)
COUNTING = Series(["hour"], HOURS.astype("datetime64[h]"), HOURS[:, None].astype("float32"))


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_TRANSFORMER_DATA", str(tmp_path))
    (tmp_path / "signals").mkdir()
    return tmp_path / "signals"


@pytest.fixture
def real_data(shared_data, monkeypatch):
    if not (shared_data / "signals").is_dir():
        pytest.skip("needs the folder signals in KERAS_TRANSFORMER_DATA")
    monkeypatch.setenv("KERAS_TRANSFORMER_DATA", str(shared_data))


def test_the_series_is_found_plain_or_compressed_and_is_checked(own_folder, monkeypatch):
    known = replace(signals.ETTH1, sha256=hashlib.sha256(b"date,a\n").hexdigest())
    monkeypatch.setattr(signals, "ETTH1", known)
    with pytest.raises(kt.InputError, match=r"ETTh1\.csv is missing\. Save https"):
        study.etth1()
    (own_folder / "ETTh1.csv").write_bytes(b"date,a\n")
    assert signals.etth1_text() == "date,a\n"
    (own_folder / "ETTh1.csv.gz").write_bytes(gzip.compress(b"date;a\n"))
    with pytest.raises(kt.InputError, match="gz has the wrong SHA-256"):
        study.etth1()


def test_recordings_come_from_an_archive_of_the_repository_and_are_checked(own_folder, monkeypatch):
    path = own_folder / "fsdd-recordings.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for name in ("top/recordings/1_ann_0.wav", "top/README.md"):
            (member := tarfile.TarInfo(name)).size = 5
            archive.addfile(member, io.BytesIO(b"sound"))
    with pytest.raises(kt.InputError, match="wrong SHA-256"):
        study.spoken_digits()
    monkeypatch.setattr(signals, "DIGITS_SHA256", signals.digest({"1_ann_0": b"sound"}))
    assert signals.digit_recordings() == {"1_ann_0": b"sound"}
    for broken in (path.read_bytes()[:60], b"<html>"):
        path.write_bytes(broken)
        with pytest.raises(kt.InputError, match=r"is damaged\. Delete it"):
            study.spoken_digits()


def test_the_real_series_and_the_published_error_of_repeating_its_last_value(real_data):
    (past, _), future = study.etth1().windows("test", 96, 96)
    assert future.shape == (2785, 96, 7)
    assert np.mean((past[:, -1:] - future) ** 2) == pytest.approx(1.295, abs=0.002)


def test_the_real_recordings_and_their_splits(real_data):
    recordings = study.spoken_digits()
    train, valid, test = recordings.split()
    assert [len(train), len(valid), len(test)] == [2400, 300, 300]
    assert (set(test.takes), set(valid.takes)) == (set(range(5)), set(range(5, 10)))
    train, valid, test = recordings.split(left_out="theo")
    assert (len(test), set(test.speakers)) == (500, {"theo"})
    assert "theo" not in {*train.speakers, *valid.speakers}
    with pytest.raises(kt.InputError, match="Choose one of: george"):
        recordings.split("nobody")


def test_a_future_follows_its_past_and_stays_in_its_split():
    for split, first, last in (("train", 48, 8639), ("valid", 8640, 11519), ("test", 11520, 14399)):
        (past, calendar), future = COUNTING.windows(split, 48, 24)
        assert (future.min(), future.max()) == (first, last)
        assert (np.diff(np.concatenate([past, future], axis=1), axis=1) == 1).all()
        np.testing.assert_array_equal(calendar[0], COUNTING.calendar()[first - 48 : first + 24])
    for wrong in (("tests", 48, 24), ("test", 48, 3000), ("test", 0, 24)):
        with pytest.raises(kt.InputError, match="split"):
            COUNTING.windows(*wrong)


@pytest.mark.parametrize("pitch", [300, 1000, 3000])
def test_a_tone_is_loudest_in_its_mel_band_and_silence_follows_it(pitch):
    frames = study.log_mel(np.sin(2 * np.pi * pitch * np.arange(4000) / 8000))
    low, mel, high = np.log1p(np.array([60, pitch, 3900]) / 700)
    centres = np.linspace(low, high, 34)[1:-1]
    assert frames[10].argmax() == np.abs(centres - mel).argmin()
    np.testing.assert_allclose([frames.max(), frames[32:].max()], [1, 0], atol=1e-6)


def test_sounds_of_no_or_any_length():
    assert not study.log_mel(np.zeros(0)).any()
    assert study.log_mel(RANDOM.normal(size=30_000)).shape == (64, 32)
    with pytest.raises(kt.InputError, match="one channel"):
        study.log_mel(np.zeros((100, 2)))


def test_augmenting_keeps_the_order_of_frames_and_most_of_them():
    frames = np.broadcast_to(np.arange(1.0, 65)[:, None], (20, 64, 32))
    changed = study.augmented(frames, RANDOM)
    assert 0.75 < np.mean(changed > 0) < 1
    for row in changed.max(axis=-1):
        assert (np.diff(row[row > 0]) >= 0).all()


def test_informer_halves_its_past_and_if_centred_follows_a_shift():
    model = study.Informer(2, centred=True, start=4)
    past, calendar = (RANDOM.normal(size=s).astype("float32") for s in ((3, 40, 2), (3, 45, 4)))
    assert model.encoder(model.embed(past, calendar[:, :40])).shape == (3, 20, 32)
    assert type(model.decoder.blocks[0].self_attention) is study.ProbSparseAttention
    assert type(model.decoder.blocks[0].cross_attention) is kt.MultiHeadAttention
    forecast = model((past, calendar))
    assert forecast.shape == (3, 5, 2)
    np.testing.assert_allclose(model((past + 2, calendar)), forecast + 2, atol=1e-4)


def test_a_trainer_learns_and_each_run_starts_anew():
    def build():
        layers = keras.layers.Dropout(0.1), keras.layers.Dense(1, name="logits")
        return keras.Sequential([keras.Input((2,)), *layers])

    x = RANDOM.normal(size=(200, 2)).astype("float32")
    trainer = study.Trainer(build, "mse", steps=100)
    first, other, again = (trainer.run(x, x @ [[1], [-1]], seed, 0.1) for seed in (0, 1, 0))
    np.testing.assert_allclose(first.get_weights()[0], [[0.9], [-0.9]], atol=0.1)
    np.testing.assert_array_equal(first(x), again(x))
    assert not np.array_equal(first(x), other(x))


def test_a_toy_language_model_goes_on_from_its_source_whatever_the_padding():
    task = study.phone_numbers(longest=4, test_lengths=[4])
    model, pairs = study.toy_language_model(task), [("one", "一"), ("two six nine", "二六九")]
    source, target = task.arrays(pairs[:1])[0]
    alone = kt.LanguageModel.call(model, np.concatenate([source, target], axis=1))
    in_a_graph = tf.function(model, autograph=False)(task.arrays(pairs)[0])
    np.testing.assert_allclose(in_a_graph[0, :2], alone[0, 2:], atol=1e-5)
