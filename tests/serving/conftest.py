"""A real server on loopback, in a thread, in front of a scripted translator."""

import http.client
import json
import threading
import time
from types import SimpleNamespace

import pytest

from keras_transformer.serving import watcher as watching
from keras_transformer.serving.listening import listen
from keras_transformer.serving.server import make_server
from scripted import Reader, Shouter


class Client:
    PREDICT = "/v1/models/translator:predict"

    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def send(self, path, body=None):
        """Start a request, with the Content-Type of a bare `curl -d`."""
        connection = self.connect()
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("GET" if body is None else "POST", path, data, headers)
        return connection

    def receive(self, connection):
        response = connection.getresponse()
        body = response.read().decode()
        connection.close()
        is_json = response.headers["Content-Type"] == "application/json"
        return response.status, json.loads(body) if is_json else body

    def ask(self, path, body=None):
        return self.receive(self.send(path, body))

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
def served(tmp_path, monkeypatch):
    """A client. `.publish(number, mark)` adds a version, which loads unless its mark is "torn"."""
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(watching, "gc", SimpleNamespace(collect=lambda: None))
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
        return model, {"serving_default": {"method_name": "predict"}}

    def occupy():
        """Keep both workers busy until the gate opens, so that later requests queue."""
        client.held = held = []  # A connection that nobody holds would hang up.
        for count in (1, 2):
            held.append(client.start("hold"))
            client.wait_for("batch_sentences_count", count)
        return held

    publish(1, "")
    listener = listen("127.0.0.1", 0)
    client = Client(listener.getsockname()[1])
    server = make_server("translator", watching.VersionWatcher(tmp_path, load))
    vars(client).update(gate=gate, calls=calls, loads=loads, publish=publish, occupy=occupy)
    client.stop = lambda: setattr(server, "should_exit", True)
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    client.ask("/health")
    yield client
    gate.release(9)
    client.stop()
    thread.join()
