"""A server on loopback that answers as the Hugging Face hub and its mirrors do."""

import hashlib
import http.server
import io
import itertools
import json
import threading
from contextlib import contextmanager
from urllib.parse import unquote

import numpy as np
import safetensors.numpy
import sentencepiece
from huggingface_hub import close_session, constants

# The status and the X-Error-Code for a model that is not there, by how its name starts.
REFUSALS = {
    "owner/gated": (401, "GatedRepo"),
    "mirrored/": (404, None),
    "blocked/": (403, None),
    "broken/": (500, None),
    "": (401, "RepoNotFound"),
}


class Hub(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.asked, self.refs, self.commits = [], {}, {}
        self._count = itertools.count()
        self.cut = None  # The name of a file of which only half is ever sent.
        self.refusal = None  # A status, for everything.

    def publish(self, model, files, revision="main"):
        commit = hashlib.sha1(f"{model}{next(self._count)}".encode()).hexdigest()
        self.refs[model, revision], self.commits[model, commit] = commit, files
        return commit

    def unplug(self):
        self.shutdown()
        self.server_close()

    def answer(self, model, revision, file):
        """The status, the X-Error-Code, the commit and the content."""
        if self.refusal:
            return self.refusal, None, None, b""
        if not any(name == model for name, _ in self.refs):
            return *next(v for k, v in REFUSALS.items() if model.startswith(k)), None, b""
        commit = self.refs.get((model, revision), revision)
        if (model, commit) not in self.commits:
            return 404, "RevisionNotFound", None, b""
        if file in (files := self.commits[model, commit]):
            return 200, None, commit, files[file]
        is_mirror = model.startswith("mirrored/")
        return (404, None, None, b"") if is_mirror else (404, "EntryNotFound", commit, b"")


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        model, _, rest = self.path[1:].partition("/resolve/")
        revision, _, file = rest.partition("/")
        status, code, commit, content = self.server.answer(model, unquote(revision), file)
        self.send_response(status)
        headers = {"X-Error-Code": code, "X-Repo-Commit": commit, "Content-Length": len(content)}
        for name, value in (headers | {"ETag": hashlib.sha1(content).hexdigest()}).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        return content[: len(content) // 2] if file == self.server.cut else content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *args):
        pass


def point_at(monkeypatch, endpoint, cache, is_offline=False):
    """huggingface_hub reads its environment when it is imported, so its constants are set too."""
    for name, value in {
        "ENDPOINT": endpoint,
        "HUGGINGFACE_CO_URL_TEMPLATE": endpoint + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(cache),
        "HF_HUB_OFFLINE": is_offline,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
        if name.startswith("HF_"):
            monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("HF_ENDPOINT", endpoint)


@contextmanager
def running(monkeypatch, cache):
    with Hub() as hub:
        point_at(monkeypatch, hub.endpoint, cache)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        close_session()
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()
            close_session()


def opus_mt(source, target, word, tokens=()):
    """The files of a tiny Marian checkpoint, which translates everything as one `word`."""
    proto, letters = (
        io.BytesIO(),
        "abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ .猫坐在垫子上。",
    )
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([letters]), model_writer=proto, model_type="char", minloglevel=2,
        vocab_size=99, hard_vocab_limit=False,
    )  # fmt: skip
    pieces = [
        "</s>",
        "<unk>",
        f"▁{word}",
        *dict.fromkeys(letters.replace(" ", "▁")),
        *tokens,
        "<pad>",
    ]
    size, d_model = len(pieces), 8
    bias = np.zeros((1, size))
    bias[0, [0, 2]] = 22, 20  # The end comes as soon as it may, which is after one token.
    arrays = {"model.shared.weight": np.zeros((size, d_model)), "final_logits_bias": bias}
    for stack in ("encoder", "decoder"):
        attentions = ["self_attn", "encoder_attn"][: 1 + (stack == "decoder")]
        dense = [
            "fc1",
            "fc2",
            *(f"{x}.{y}_proj" for x in attentions for y in ("q", "k", "v", "out")),
        ]
        for name in (*dense, *(f"{x}_layer_norm" for x in ("final", *attentions))):
            layer = f"model.{stack}.layers.0.{name}"
            arrays[f"{layer}.weight"] = np.zeros((d_model,) * (1 + (name in dense)))
            arrays[f"{layer}.bias"] = np.zeros(d_model)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": d_model}
    config = {f"{stack}_{k}": v for stack in ("encoder", "decoder") for k, v in sizes.items()}
    config |= {"model_type": "marian", "vocab_size": size, "d_model": d_model, "eos_token_id": 0}
    config |= {"pad_token_id": size - 1, "decoder_start_token_id": size - 1, "num_beams": 1}
    return {
        "README.md": b"---\ntags:\n- translation\nlicense: cc-by-4.0\n---\n# A model\n",
        "config.json": json.dumps(config).encode(),
        "tokenizer_config.json": json.dumps(
            {"source_lang": source, "target_lang": target}
        ).encode(),
        "vocab.json": json.dumps({piece: n for n, piece in enumerate(pieces)}).encode(),
        "source.spm": proto.getvalue(),
        "target.spm": proto.getvalue(),
        "model.safetensors": safetensors.numpy.save({k: v.astype("f") for k, v in arrays.items()}),
    }
