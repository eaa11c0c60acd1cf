"""The server under load from this process: `python -m benchmarks.serving MODEL`."""

import argparse
import http.client
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle, takewhile
from pathlib import Path
from typing import Any

import keras_transformer as kt
from benchmarks.decoders import ctranslate2_function
from benchmarks.timing import machine
from keras_transformer.process import one_batch_on_each_core

CLIENTS = 32
ROUNDS = 5  # One client and many take turns, so that drift is fair.
WARM_UP_SECONDS = 30  # For the server to compile the search for single sentences.
FIRST = 20  # Requests, which it answers before it starts on that.
STAGES = 10  # Of the long run. Memory is read after each, and the version changes after the third.


class Client:
    """One connection, and one sentence a request."""

    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)

    def translate(self, sentence: str) -> str | None:
        """None stands for a failed request."""
        body = json.dumps({"instances": [sentence]}).encode()
        try:
            self.connection.request("POST", "/v1/models/translator:predict", body)
            return json.load(self.connection.getresponse())["predictions"][0]["translation"]
        except (OSError, http.client.HTTPException, ValueError, KeyError):
            self.close()
            return None

    def close(self) -> None:
        self.connection.close()


def metric(port: int, name: str) -> float:
    with closing(Client(port)) as client:
        client.connection.request("GET", "/metrics")
        found = re.search(rf"^{name} (.*)", client.connection.getresponse().read().decode(), re.M)
    return float(found[1]) if found else float("nan")


def load(port: int, sentences: list[str], clients: int) -> tuple[list[str | None], float]:
    """The answers, and the sentences a second. Each client asks again as soon as it is answered."""
    answers: list[str | None] = [None] * len(sentences)
    todo = iter(range(len(sentences)))

    def ask(_: int) -> None:
        with closing(Client(port)) as client:
            for index in todo:
                answers[index] = client.translate(sentences[index])

    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(ask, range(clients)))
    return answers, len(sentences) / (time.perf_counter() - began)


@contextmanager
def serving(folder: Path | str, *flags: str) -> Iterator[int]:
    command = [sys.executable, "-m", "keras_transformer", "serve", "--model", str(folder)]
    command += [*flags, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr or ():
                if found := re.search(r"Serving .*:(\d+)$", line):
                    yield int(found[1])
                    return
                print(line, end="", file=sys.stderr)
            sys.exit("The server did not start.")
        finally:
            server.terminate()


def lone_requests(port: int, peers: list[Callable], sentences: list[str]) -> list[tuple[str, str]]:
    """Beside CTranslate2 called directly, with the better of its numbers of threads."""

    def seconds(call: Callable, argument: object) -> float:
        began = time.perf_counter()
        call(argument)
        return time.perf_counter() - began

    with closing(Client(port)) as client:
        first = [seconds(client.translate, each) for each in sentences[:FIRST]]
        deadline = time.perf_counter() + WARM_UP_SECONDS
        for sentence in takewhile(lambda _: time.perf_counter() < deadline, cycle(sentences)):
            client.translate(sentence)
        times: list[list[float]] = [[] for _ in range(1 + len(peers))]
        for part in (sentences[start::ROUNDS] for start in range(ROUNDS)):
            times[0] += [seconds(client.translate, each) for each in part]
            for column, peer in zip(times[1:], peers, strict=True):
                column += [seconds(peer, [each]) for each in part]
            time.sleep(0.3)  # The peer's threads spin for a moment before they sleep.
    ours, peer = times[0], min(times[1:], key=statistics.median)
    ratio = statistics.median(a / b for a, b in zip(ours, peer, strict=True))
    return [
        ("A lone request to a new server, median ms", f"{1000 * statistics.median(first):.1f}"),
        (f"... after {WARM_UP_SECONDS} s of them", f"{1000 * statistics.median(ours):.1f}"),
        ("CTranslate2 with no server", f"{1000 * statistics.median(peer):.1f} ({ratio:.1f}x)"),
    ]


def many_clients(port: int, direct: Any, sentences: list[str]) -> list[tuple[str, str]]:
    """In each round one client sends a part of the sentences, and the many send them all."""
    rates, differing = [], 0
    for start in range(ROUNDS):
        alone, one = load(port, sentences[start::ROUNDS], 1)
        together, many = load(port, sentences, CLIENTS)
        began = time.perf_counter()
        direct.alternatives(sentences)  # As `:predict`, it splits and protects nothing.
        in_bulk = len(sentences) / (time.perf_counter() - began)
        rates.append((one, many, in_bulk, many / in_bulk))
        both = zip(alone, together[start::ROUNDS], strict=True)
        differing += sum(a != b or a is None for a, b in both)
    one, many, in_bulk, share = map(statistics.median, zip(*rates, strict=True))
    return [
        ("One client, sentences a second", f"{one:,.0f}"),
        (f"{CLIENTS} clients", f"{many:,.0f}"),
        ("A file, with no server", f"{in_bulk:,.0f} (the clients get {share:.2f} of it)"),
        ("Answers that differ from one client's", f"{differing} of {len(sentences):,}"),
    ]


def long_run(port: int, folder: Path, sentences: list[str], requests: int) -> list[tuple[str, str]]:
    stream = [sentences[index % len(sentences)] for index in range(requests)]
    failed, memory, versions = 0, [], []
    for stage in range(STAGES):
        print(f"Long run: part {stage + 1} of {STAGES}", file=sys.stderr)
        if stage == 3:
            shutil.copytree(folder / "1", folder / "draft").rename(folder / "2")
        part = stream[requests * stage // STAGES : requests * (stage + 1) // STAGES]
        failed += load(port, part, CLIENTS)[0].count(None)
        memory.append(metric(port, "process_resident_memory_bytes") / 2**20)
        versions.append(metric(port, "keras_transformer_model_version"))
    return [
        ("Failed requests in the long run", f"{failed} of {requests:,}"),
        ("... version after each tenth", " ".join(f"{each:.0f}" for each in versions)),
        ("... memory after each tenth, MB", " ".join(f"{each:.0f}" for each in memory)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="MODEL", help="An export, or a run that has one.")
    parser.add_argument("--requests", type=int, default=20_000, help="In the long run.")
    parser.add_argument("--engine", choices=["tensorflow", "ctranslate2"], default="tensorflow")
    options = parser.parse_args()
    if options.requests < 100:
        parser.error("--requests must be at least 100.")
    compare(**vars(options))


def compare(model: str, requests: int = 20_000, engine: str = "tensorflow") -> None:
    sentences = [source for source, _ in kt.read_corpus("multi30k-tok", split="test")]
    one_batch_on_each_core()
    direct = kt.load(model)
    if not hasattr(direct, "folder"):
        sys.exit(f"{model} has no export yet. Let it finish training.")
    with tempfile.TemporaryDirectory() as scratch:
        converted = str(kt.export(kt.load(model), Path(scratch, "peer"), "ctranslate2"))
        beam, folder = direct.settings.beam, Path(scratch, "served")
        peers = [ctranslate2_function(converted, beam, 1, n) for n in (1, os.cpu_count())]
        direct = kt.load(converted) if engine == "ctranslate2" else direct
        direct.translate(sentences[:2])
        shutil.copytree(direct.folder, folder / "1")
        with serving(folder) as port:
            rows = lone_requests(port, peers, sentences[:200])
            rows += many_clients(port, direct, sentences)
            rows += long_run(port, folder, sentences, requests)
    print(f"\n### Serving on {engine}, with beam {beam}\n\n| | |\n|---|--:|")
    for name, value in rows:
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    print(machine())
    main()
