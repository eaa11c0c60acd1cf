"""Names on the hub, against a local server that answers as the hub does."""

import hashlib
import http.server
import os
import subprocess
import sys
import threading

FILES = {
    "/owner/model/resolve/main/config.json": b"main",
    "/owner/model/resolve/refs%2Fpr%2F1/config.json": b"revision",
}
ASK = """
import sys
from keras_transformer.errors import InputError
from keras_transformer.pretrained.repository import Repository
for name, file in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        path = Repository(name).find(file)
        print(path and path.read_text())
    except InputError as error:
        print(error)
"""


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        content = FILES.get(self.path, b"")
        self.send_response(200 if content else 403 if "/blocked/" in self.path else 404)
        revision = self.path.rpartition("/")[0].encode()
        self.send_header("X-Repo-Commit", hashlib.sha1(revision).hexdigest())
        self.send_header("ETag", hashlib.sha1(content).hexdigest())
        self.send_header("Content-Length", len(content))
        if not content and "/blocked/" not in self.path:
            known = self.path.startswith("/owner/model/")
            self.send_header("X-Error-Code", "EntryNotFound" if known else "RepoNotFound")
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


def test_files_come_from_a_mirror_once_and_failures_say_what_to_do(tmp_path):
    once = ["hf:owner/model", "config.json", "hf:owner/model", "model.safetensors"]
    others = ["hf:owner/model@refs/pr/1", "hf:owner/other", "hf:a b", "hf:blocked/model"]
    questions = [*once, *once, *(word for name in others for word in (name, "config.json"))]
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        env |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-c", ASK, *questions]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
        server.shutdown()
    *found, unknown, misspelt, blocked = done.stdout.splitlines()
    assert found == ["main", "None", "main", "None", "revision"], done.stderr
    assert server.asked.count("/owner/model/resolve/main/model.safetensors") == 1
    assert unknown.startswith("The hub has no model hf:owner/other")
    assert misspelt.startswith("The hub has no model hf:a b")
    assert "Set HF_ENDPOINT to a mirror of the hub, or copy the model's files" in blocked
