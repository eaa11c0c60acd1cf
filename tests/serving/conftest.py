"""A real server on loopback, in a thread, in front of a scripted translator."""

import http.client
import json
import threading
import time

import pytest
from urllib3 import encode_multipart_formdata

from keras_transformer.serving import watcher as watching
from keras_transformer.serving.access import Access, Keys
from keras_transformer.serving.models import Served
from keras_transformer.serving.options import address_of, listen
from keras_transformer.serving.server import make_server
from keras_transformer.translation.settings import Settings
from scripted import Reader, Shouter

SIGNATURES = {"serving_default": {"method_name": "predict"}}


class Client:
    PREDICT = "/v1/models/translator:predict"

    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def send(self, path, body=None, **headers):
        """Start a request, with the Content-Type of a bare `curl -d`."""
        connection = self.connect()
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers.setdefault("Content-Type", "application/x-www-form-urlencoded")
        connection.request("GET" if body is None else "POST", path, data, headers)
        return connection

    def receive(self, connection):
        response = connection.getresponse()
        body, self.headers = response.read().decode(errors="surrogateescape"), response.headers
        connection.close()
        is_json = response.headers["Content-Type"] == "application/json"
        return response.status, json.loads(body) if is_json else body

    def ask(self, path, body=None, **headers):
        return self.receive(self.send(path, body, **headers))

    def upload(self, name, data, **fields):
        fields = {"source": "en", "target": "zh", **fields, "file": (name, data)}
        body, kind = encode_multipart_formdata(fields)
        return self.ask("/translate_file", body, Content_Type=kind)

    def download(self, answer):
        assert answer["translatedFileUrl"].startswith(self.url)
        status, text = self.ask(answer["translatedFileUrl"].removeprefix(self.url))
        return text.encode(errors="surrogateescape") if status == 200 else status

    def start(self, *sentences):
        return self.send(self.PREDICT, {"instances": sentences})

    def finish(self, connection):
        status, answer = self.receive(connection)
        assert status == 200, answer
        return [row["translation"] for row in answer["predictions"]]

    def predict(self, *sentences):
        return self.finish(self.start(*sentences))

    def metric(self, name):
        lines = self.ask("/metrics")[1].splitlines()
        values = dict(line.rsplit(" ", 1) for line in lines if line[0] != "#")
        return float(values.get(f"keras_transformer_{name}", 0))

    def wait_for(self, name, value, seconds=10):
        deadline = time.monotonic() + seconds
        while (now := self.metric(name)) != value:
            assert time.monotonic() < deadline, f"{name} is {now}, not {value}"
            time.sleep(0.02)


@pytest.fixture(scope="session")
def client_for():
    return Client


@pytest.fixture
def serve(monkeypatch):
    """Starts a server of models, by name, or of `Served` ones. Gives its client."""
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(watching, "settle_memory", lambda: None)
    clients = []

    def start(*served, port=0, grpc=False, access=None, **models):
        for name, model in models.items():
            versions = watching.VersionWatcher(None, lambda _, model=model: (model, SIGNATURES))
            served += (Served(name.replace("_", "-"), versions),)
        listener, for_grpc = listen("127.0.0.1", port), listen("127.0.0.1", 0) if grpc else None
        clients.append(client := Client(listener.getsockname()[1]))
        client.grpc_address = for_grpc and address_of(for_grpc)
        server = make_server(served, access or Access(), listener, for_grpc)
        client.thread = threading.Thread(target=server.run, args=([listener],))
        client.stop = lambda: setattr(server, "should_exit", True)
        client.thread.start()
        client.ask("/health")
        return client

    yield start
    for client in clients:
        client.stop()
    for client in clients:
        client.thread.join()


@pytest.fixture
def key_file(tmp_path):
    (path := tmp_path / "keys.txt").write_text("ada-key\nbob-key\n")
    return path


@pytest.fixture
def both_ways():
    """English to Chinese, and back. Each ends its translations with a mark."""
    forth, back = Shouter("中"), Shouter(" in English")
    forth.settings = Settings("en", "zh", source_scripts=["Latin"])
    back.settings = Settings("zh", "en", source_scripts=["Han"])
    return {"en_zh": forth, "zh_en": back}


@pytest.fixture
def team(serve, both_ways):
    return serve(**both_ways)


@pytest.fixture
def locked(serve, both_ways, key_file):
    return serve(access=Access(Keys(key_file)), **both_ways)


@pytest.fixture
def served(serve, tmp_path):
    """A client. `.publish(number, mark)` adds a version, which loads unless its mark is "torn"."""
    gate, calls, loads = threading.Semaphore(0), [], []

    def publish(number, mark):
        (tmp_path / "draft").mkdir()
        (tmp_path / "draft/mark").write_text(mark)
        (tmp_path / "draft").rename(tmp_path / str(number))

    def load(folder):
        loads.append(mark := (folder / "mark").read_text())
        if mark == "torn":
            raise EOFError("the file ends early")
        model = Reader() if mark == "reader" else Shouter(mark, gate, calls)
        return model, SIGNATURES

    def occupy():
        """Keep both workers busy until the gate opens, so that later requests queue."""
        client.held = held = []  # A connection that nobody holds would hang up.
        for count in (1, 2):
            held.append(client.start("hold"))
            client.wait_for("batch_sentences_count", count)
        return held

    publish(1, "")
    client = serve(Served("translator", watching.VersionWatcher(tmp_path, load)))
    vars(client).update(gate=gate, calls=calls, loads=loads, publish=publish, occupy=occupy)
    yield client
    gate.release(9)
