"""The commands, on a trained model."""

import logging
import re
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import tensorflow as tf

from helpers import command_line, run_python
from keras_transformer.cli.serve import load_to_serve
from keras_transformer.corpus.numbers import in_english
from keras_transformer.serving.options import is_loopback, listen
from keras_transformer.serving.watcher import VersionWatcher


@pytest.fixture(autouse=True)
def own_log(monkeypatch):
    """`serve` sends two loggers to its standard error, which other tests must not inherit."""
    for name in ("uvicorn", "keras_transformer.serving"):
        monkeypatch.setattr(logging.getLogger(name), "handlers", [])
        monkeypatch.setattr(logging.getLogger(name), "propagate", True)


def test_a_server_from_start_to_sigterm(trained, loaded, client_for, tmp_path):
    shutil.copytree(trained.export, tmp_path / "1")
    texts = [in_english(number) for number in range(5, 1000, 83)] + ["", "secret 🙂"]
    direct = loaded.saved_model.signatures["serving_default"](text=tf.constant(texts))
    wanted = [text.decode() for text in direct["translation"].numpy()]
    command = command_line("serve", "--model", tmp_path, "--port", 0)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            greeting = process.stderr.readline()
            found = re.search(r"version 1 of 'translator' at http://127.0.0.1:(\d+)$", greeting)
            assert found, greeting
            client = client_for(int(found[1]))
            outputs = client.ask(client.PREDICT, {"inputs": texts})[1]["outputs"]
            assert outputs["translation"] == wanted
            assert outputs["score"] == pytest.approx(direct["score"].numpy(), abs=1e-4)
            check_metadata(client.ask("/v1/models/translator/metadata")[1], loaded)

            body = {"text": f"{texts[1]}\n{texts[2]}", "n_best": 3, "attention": True}
            answer = client.ask("/translate", body)[1]
            assert answer["translation"] == f"{wanted[1]}\n{wanted[2]}"
            assert answer["sentences"][0]["attention"] == loaded.attention(texts[1]).to_dict()

            done = Event()

            def keep_asking(index):
                while not done.wait(0.2):
                    assert client.predict(texts[index]) == [wanted[index]]

            with ThreadPoolExecutor(3) as pool:
                asking = pool.map(keep_asking, range(3))
                try:
                    change_versions(client, trained.export, tmp_path)
                finally:
                    done.set()
                list(asking)

            so_far = client.metric("batch_sentences_sum")
            last = client.start(*texts * 20)
            client.wait_for("batch_sentences_sum", so_far + len(texts) * 20, seconds=120)
            process.send_signal(signal.SIGTERM)
            assert client.finish(last) == wanted * 20
            log = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 0
    assert "Skipping version 2" in log and "Now serving version 2" in log
    assert "secret" not in log and "Traceback" not in log


def check_metadata(answer, loaded):
    signatures = answer["metadata"]["signature_def"]["signature_def"]
    assert set(signatures) == {*loaded.saved_model.signatures, "__saved_model_init_op"}
    assert signatures["serving_default"]["inputs"]["text"] == {
        "dtype": "DT_STRING",
        "tensor_shape": {"dim": [{"size": "-1", "name": ""}], "unknown_rank": False},
        "name": "serving_default_text:0",
    }


def change_versions(client, export, folder):
    """Version 2 arrives with half of its graph, and then the rest."""
    graph = (export / "saved_model.pb").read_bytes()
    shutil.copytree(export, folder / "draft")
    (folder / "draft/saved_model.pb").write_bytes(graph[: len(graph) // 2])
    (folder / "draft").rename(folder / "2")
    client.wait_for("broken_versions", 1, seconds=120)
    (folder / "2/saved_model.pb").write_bytes(graph)
    client.wait_for("model_version", 2, seconds=120)


def test_a_run_with_only_a_checkpoint_is_version_0(trained, loaded, tmp_path):
    shutil.copytree(trained.run, tmp_path / "run", ignore=shutil.ignore_patterns("export"))
    version = VersionWatcher(tmp_path / "run", load_to_serve).current
    assert version.number == 0
    assert version.translator.translate("twelve") == loaded.translate("twelve")
    outputs = version.signatures["serving_default"]["outputs"]
    dtypes = {name: each["dtype"] for name, each in outputs.items()}
    assert dtypes == {"translation": "DT_STRING", "score": "DT_FLOAT", "truncated": "DT_BOOL"}


def test_attention_writes_the_viewer(cli, trained, loaded, tmp_path):
    out = tmp_path / "new/twelve.html"
    result = cli("attention", "twelve", "--model", trained.run, "--out", out)
    assert (result.code, result.out) == (0, loaded.translate("twelve") + "\n")
    loaded.attention("twelve").save(tmp_path / "wanted.html")
    assert out.read_bytes() == (tmp_path / "wanted.html").read_bytes()


def test_mistakes_get_one_line_before_any_model_loads(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for args, words in [
            (["serve", "--port", port], f"Port {port} is in use"),
            (["serve", "--name", "a/b"], "Use letters"),
            (["serve", "--model", tmp_path], "Two models are called"),
            (["serve", "--engine", "onnx"], "tensorflow or ctranslate2"),
            (["serve", "--api-keys", tmp_path], "is a folder"),
            (["attention", "one", "--out", "one.pdf"], ".html, .png or .svg"),
            (["attention", " ", "--out", "one.png"], "blank"),
        ]:
            result = cli(*args, "--model", tmp_path)
            assert (result.code, words in result.error, "\n" in result.error) == (1, True, False)


def test_listening_beyond_loopback_warns(cli, monkeypatch, tmp_path):
    with listen("localhost", 0) as listener:
        assert is_loopback(listener)
    # An unbound socket's address is 0.0.0.0, yet it takes no connections.
    command = sys.modules["keras_transformer.cli.serve"]
    monkeypatch.setattr(command, "listen", lambda host, port: socket.socket())
    result = cli("serve", "--model", tmp_path, "--host", "0.0.0.0")
    assert "no authentication" in result.err


def test_the_commands_import_no_heavy_library():
    code = "import sys, keras_transformer.cli; print({'tensorflow', 'fastapi'} & set(sys.modules))"
    assert run_python(code) == "set()\n"
