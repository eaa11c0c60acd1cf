"""Names on the hub, against a local server that answers as the hub and its mirrors do."""

import hashlib
import http.server
import threading

import pytest
from huggingface_hub import close_session, constants, hf_hub_url

from keras_transformer import hub as repository
from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.weight_files import find_weights

FILES = {
    "/owner/model/resolve/main/config.json": b"main",
    "/owner/model/resolve/main/pytorch_model.bin": b"weights",
    "/owner/model/resolve/refs%2Fpr%2F1/config.json": b"revision",
    "/mirrored/model/resolve/main/config.json": b"main",
    "/mirrored/model/resolve/main/pytorch_model.bin": b"weights",
}
# The status and the X-Error-Code for any other file, by how its path starts.
REFUSALS = {
    "/owner/model/resolve/main/": (404, "EntryNotFound"),
    "/owner/model/": (404, "RevisionNotFound"),
    "/owner/gated/": (401, "GatedRepo"),
    "/owner/": (401, "RepoNotFound"),
    "/mirrored/": (404, None),
    "/blocked/": (403, None),
    "/broken/": (500, None),
}


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        content = FILES.get(self.path, b"")
        status, code = next(v for start, v in REFUSALS.items() if self.path.startswith(start))
        self.send_response(200 if content else status)
        if content or code:
            revision = self.path.rpartition("/")[0].encode()
            self.send_header("X-Repo-Commit", hashlib.sha1(revision).hexdigest())
            self.send_header("ETag", hashlib.sha1(content).hexdigest())
        if code and not content:
            self.send_header("X-Error-Code", code)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """huggingface_hub reads its environment when it is imported, so its constants are set."""
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        endpoint = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "ENDPOINT": endpoint,
            "HUGGINGFACE_CO_URL_TEMPLATE": endpoint + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        assert hf_hub_url("owner/model", "file").startswith(endpoint)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        close_session()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
        close_session()


def unplug(hub):
    hub.shutdown()
    hub.server_close()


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
    unplug(hub)
    assert read() == [None, "main", "weights"]
    with pytest.raises(InputError, match="Could not reach"):  # Unknown is not the same as absent.
        Repository(name).find("vocab.json")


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
    unplug(hub)
    monkeypatch.setattr("time.sleep", lambda seconds: pytest.fail("It waited to try again."))
    with pytest.raises(InputError, match=r"Could not reach http://127.* Check the network"):
        Repository("hf:owner/model").find("config.json")


def test_offline_mode_asks_nothing(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="HF_HUB_OFFLINE is set"):
        Repository("hf:owner/model").find("config.json")
    assert hub.asked == []


def test_a_large_download_shows_on_standard_error(monkeypatch, capsys):
    monkeypatch.setattr(repository, "_LARGE", len(b"weights"))
    Repository("hf:owner/model").need("config.json")
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    Repository("hf:owner/model").need("pytorch_model.bin")
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("Downloading pytorch_model.bin of hf:owner/model, 0 MB...")
    assert "100%" in err
