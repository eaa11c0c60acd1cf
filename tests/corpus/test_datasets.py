import functools
import hashlib
import http.server
import threading

import pooch
import pytest

from keras_transformer.corpus import clean, read_corpus
from keras_transformer.corpus.datasets import downloads
from keras_transformer.corpus.datasets.named import give_credit
from keras_transformer.corpus.datasets.sources import DOWNLOADS
from keras_transformer.corpus.holdout import normalise
from keras_transformer.errors import InputError
from keras_transformer.languages import to_simplified

CONTENT = b"a dog runs .\n"
DOWNLOAD = downloads.Download("toy", "val.en", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that a local server offers in place of the real host, and an empty cache."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        monkeypatch.delenv("KERAS_TRANSFORMER_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def test_a_file_is_downloaded_once(served, capsys):
    (served / "val.en").write_bytes(CONTENT)
    assert DOWNLOAD.fetch().read_bytes() == CONTENT
    assert "val.en: 0 of 0 kB" in capsys.readouterr().err
    (served / "val.en").unlink()
    assert DOWNLOAD.fetch().read_bytes() == CONTENT


def test_a_failed_download_leaves_nothing(served, tmp_path):
    with pytest.raises(InputError, match=r"404.*save the file as"):
        DOWNLOAD.fetch()
    (served / "val.en").write_bytes(b"something else")
    with pytest.raises(InputError, match="SHA-256 is wrong"):
        DOWNLOAD.fetch()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_folder_of_ones_own_is_checked_too(tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_TRANSFORMER_DATA", str(tmp_path))
    with pytest.raises(InputError, match="is missing"):
        DOWNLOAD.fetch()
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/val.en").write_bytes(b"something else")
    with pytest.raises(InputError, match="wrong SHA-256"):
        DOWNLOAD.fetch()


def test_a_name_downloads_its_split_and_prints_its_terms(served, shared_data, capsys):
    for name in ("val.en.gz", "val.de.gz"):
        path = served / DOWNLOADS[name].address
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(shared_data / "multi30k" / name)
    give_credit.cache_clear()
    read_corpus("multi30k", split="valid")
    corpus = read_corpus("multi30k", split="valid", source_lang="de")
    assert (len(corpus), corpus.dataset, corpus.target_lang) == (1014, "multi30k", "en")
    output = capsys.readouterr()
    assert (output.out, output.err.count("non-commercial")) == ("", 1)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("multi30k", [29_000, 1014, 1000]),
        ("multi30k-tok", [29_000, 1014, 1000]),
        ("tatoeba-de", [166_425, 1000, 1000]),
        ("tatoeba-zh", [48_639, 1000, 4450]),
    ],
)
def test_the_splits_sizes_and_that_no_test_sentence_is_trained_on(
    shared_data, monkeypatch, name, sizes
):
    monkeypatch.setenv("KERAS_TRANSFORMER_DATA", str(shared_data))
    train, valid, test = (read_corpus(name, split=split) for split in ("train", "valid", "test"))
    assert [len(train), len(valid), len(test)] == sizes
    assert clean(train).dropped["lengths far apart"] <= 2
    assert train.simplified == (name == "tatoeba-zh")
    # Multi30k's splits are its authors', and two of its training pairs recur in validation.
    unseen = [*valid, *test] if name.startswith("tatoeba") else test
    for side in (0, 1):
        held = {normalise(pair[side]) for pair in unseen}
        assert held.isdisjoint(normalise(pair[side]) for pair in train)
    if train.simplified:
        assert sum(to_simplified(target) != target for _, target in train) < 20
