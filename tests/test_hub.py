"""Names on the hub, against a local server that answers as the hub and its mirrors do."""

import hashlib

import pytest
from huggingface_hub import constants

from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.weight_files import find_weights

FILES = {"config.json": b"main", "pytorch_model.bin": b"weights"}


@pytest.fixture(autouse=True)
def published(hub):
    hub.publish("owner/model", FILES)
    hub.publish("owner/model", {"config.json": b"revision"}, "refs/pr/1")
    hub.publish("mirrored/model", FILES)


@pytest.mark.parametrize("name", ["hf:owner/model", "hf:mirrored/model"])
def test_a_model_is_downloaded_once_and_then_needs_no_network(hub, name):
    def read():
        model = Repository(name)
        files = [model.find("generation_config.json"), model.need("config.json")]
        return [path and path.read_text() for path in [*files, *find_weights(model)]]

    assert read() == [None, "main", "weights"]
    hub.asked.clear()
    assert read() == [None, "main", "weights"]
    assert hub.asked == []
    hub.unplug()
    assert read() == [None, "main", "weights"]
    with pytest.raises(InputError, match="Could not reach"):  # Unknown is not the same as absent.
        Repository(name).find("vocab.json")


def test_every_file_comes_from_one_commit_though_main_moves(hub):
    assert Repository("hf:owner/model").need("config.json").read_text() == "main"
    hub.publish("owner/model", dict.fromkeys((*FILES, "model.safetensors"), b"new"))
    for _ in range(2):
        model = Repository("hf:owner/model")
        files = [model.need("config.json"), *find_weights(model)]
        assert [path.read_text() for path in files] == ["main", "weights"]
        hub.unplug()


def test_a_commit_that_is_gone_gives_way_to_the_newest(hub):
    Repository("hf:owner/model").need("config.json")
    hub.commits.clear()
    hub.publish("owner/model", dict.fromkeys(FILES, b"newer"))
    with pytest.raises(InputError, match="Run the same command again"):
        Repository("hf:owner/model").need("pytorch_model.bin")
    assert [Repository("hf:owner/model").need(x).read_text() for x in FILES] == ["newer"] * 2


def test_a_download_that_keeps_breaking_ends_and_a_killed_one_is_cleared(hub, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1)
    hub.cut, model = "pytorch_model.bin", Repository("hf:owner/model")
    with pytest.raises(InputError, match="keeps breaking"):
        model.need("pytorch_model.bin")
    blobs = model.need("config.json").resolve().parent
    (blobs / f"{hashlib.sha1(b'weights').hexdigest()}.0123.incomplete").write_text("wei")
    hub.cut = None
    model.need("pytorch_model.bin")
    assert sorted(path.read_text() for path in blobs.iterdir()) == ["main", "weights"]


def test_a_revision_has_its_own_files():
    assert Repository("hf:owner/model").need("config.json").read_text() == "main"
    assert Repository("hf:owner/model@refs/pr/1").need("config.json").read_text() == "revision"


@pytest.mark.parametrize("file", ["config.json", "model.safetensors"])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hf:owner/other", "The hub has no model hf:owner/other .* Check the name"),
        ("hf:a b", "The hub has no model hf:a b"),
        ("hf:", "The hub has no model hf: "),
        ("hf:owner/gated", "gated. Accept its terms at https://.*/owner/gated, then .* HF_TOKEN"),
        ("hf:owner/model@v9", "hf:owner/model has no revision 'v9'"),
        ("hf:mirrored/other", r"does not serve config.json .* \(HTTP 404\)\. .* HF_ENDPOINT"),
        ("hf:blocked/model", r"does not serve .* \(HTTP 403\)\. .* HF_ENDPOINT"),
        ("hf:broken/model", r"Could not download .*500.* Try again"),
    ],
)
def test_a_refusal_names_its_cause_and_the_fix(name, file, message):
    with pytest.raises(InputError, match=message):
        Repository(name).find(file)


def test_no_network_fails_without_waiting(hub, monkeypatch):
    hub.unplug()
    monkeypatch.setattr("time.sleep", lambda seconds: pytest.fail("It waited to try again."))
    with pytest.raises(InputError, match=r"Could not reach http://127.* Check the network"):
        Repository("hf:owner/model").find("config.json")


def test_offline_mode_asks_nothing(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="HF_HUB_OFFLINE is set"):
        Repository("hf:owner/model").find("config.json")
    assert hub.asked == []


def test_a_large_download_shows_on_standard_error(monkeypatch, capsys):
    Repository("hf:owner/model").need("config.json")
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    Repository("hf:owner/model").need("pytorch_model.bin")
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("Downloading pytorch_model.bin of hf:owner/model, 0 MB, licence at")
    assert "100%" in err
