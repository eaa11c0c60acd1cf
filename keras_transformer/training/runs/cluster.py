"""The machines of one run, as TF_CONFIG names them.

TensorFlow waits for ever for a worker that is missing, and trains happily with one that has other
data. So the workers first meet on the chief's port, before TensorFlow takes it, and compare what
they were asked to do. They keep those connections, and so learn at once when one of them dies.
"""

import json
import os
import queue
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import Any, Self

from keras_transformer.errors import InputError
from keras_transformer.training.runs.progress import say
from keras_transformer.training.runs.request import differences

EXAMPLE = (
    '{"cluster": {"worker": ["one:2222", "two:2222"]}, "task": {"type": "worker", "index": 0}}'
)
_MAX_MESSAGE = 1 << 26  # A request has a line for each file of its corpus.


def read_tf_config() -> tuple[list[tuple[str, int]], int]:
    """Every worker's host and port, the chief's first, and this worker's place among them."""
    text = os.environ.get("TF_CONFIG", "").strip()
    try:
        config = json.loads(text or "{}")
        if config == {}:
            return [], 0
        cluster, task = config["cluster"], config["task"]
        if others := set(cluster) - {"chief", "worker"}:
            raise ValueError(
                f"it has {', '.join(sorted(others))}, but only chief and worker can run"
            )
        jobs = [(job, n) for job in ("chief", "worker") for n in range(len(cluster.get(job, [])))]
        if (task["type"], task["index"]) not in jobs:
            raise ValueError(f"its cluster has no {task['type']} with the index {task['index']!r}")
        addresses = []
        for job, number in jobs:
            host, _, port = cluster[job][number].rpartition(":")
            if not (host and port.isdecimal() and 0 < int(port) < 65536):
                raise ValueError(f"{cluster[job][number]!r} is not HOST:PORT")
            addresses.append((host.strip("[]"), int(port)))
        if len(set(addresses)) < len(addresses):
            raise ValueError("two workers have the same address")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"TF_CONFIG is malformed: {cause}. Write it like {EXAMPLE}") from None
    return addresses, jobs.index((task["type"], task["index"]))


class Cluster:
    """A context in which all workers are present and have the same `request`.

    Without a request, or without TF_CONFIG, this process is the only worker.
    """

    def __init__(self, request: dict[str, Any] | None = None, wait_seconds: float = 120) -> None:
        self.addresses, self.rank = read_tf_config() if request else ([], 0)
        self.is_chief = self.rank == 0
        self.alone = len(self.addresses) < 2
        self._request, self._wait_seconds = request or {}, wait_seconds
        self._links: dict[int, _Link] = {}
        self._inbox: queue.Queue = queue.Queue()
        self._leaving = False

    def __enter__(self) -> Self:
        if not self.alone:
            say(f"This is {self._name(self.rank)}. Waiting for the others...")
            deadline = time.monotonic() + self._wait_seconds
            if problem := self._gather(deadline) if self.is_chief else self._report(deadline):
                raise InputError(problem)
            for rank in self._links:
                threading.Thread(target=self._listen, args=(rank,), daemon=True).start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        if not self.alone and error is not None and not isinstance(error, InputError | OSError):
            time.sleep(2)  # If TensorFlow failed because a worker died, `_listen` says it better.
        if error is None and not self.is_chief:
            self._inbox.get()  # The chief still has to export.
        self._leaving = True
        for link in self._links.values():
            if error is None and self.is_chief:
                link.send({"done": True})
            link.close()

    def share(self, value: Any) -> Any:
        """The chief's `value`, on every worker."""
        if not self.is_chief:
            return self._inbox.get()["value"]
        for link in self._links.values():
            link.send({"value": value})
        return value

    def _name(self, rank: int) -> str:
        return "worker {} ({}:{})".format(rank, *self.addresses[rank])

    def _late(self, ranks: list[int]) -> str:
        names = ", ".join(map(self._name, ranks))
        return (
            f"After {self._wait_seconds:g} s there is no word from {names}. "
            "Start the same command on every worker, check TF_CONFIG, or raise --worker-timeout."
        )

    def _gather(self, deadline: float) -> str | None:
        """The chief's side of the meeting. Returns what is wrong, and tells the others."""
        host, port = self.addresses[0]
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        local = host in ("localhost", "127.0.0.1", "::1")
        problem, missing = None, list(range(1, len(self.addresses)))
        with socket.create_server((host if local else "", port), family=family) as server:
            while missing and (left := deadline - time.monotonic()) > 0:
                server.settimeout(left)
                with suppress(OSError, ValueError, KeyError, TypeError):  # Late, or not a worker.
                    link = _Link(server.accept()[0])
                    hello = link.receive(timeout=5)
                    missing.remove(hello["rank"])
                    self._links[hello["rank"]] = link
                    if found := differences(
                        self._request, hello["request"], "on the chief", "there"
                    ):
                        problem = (
                            f"The chief and {self._name(hello['rank'])} differ: {found}. "
                            "Give every worker the same command and the same files."
                        )
        problem = problem or (self._late(missing) if missing else None)
        for link in self._links.values():
            link.send({"problem": problem})
        return problem

    def _report(self, deadline: float) -> str | None:
        """A worker's side of the meeting."""
        while (left := deadline - time.monotonic()) > 0:
            with suppress(OSError, ValueError, KeyError, TypeError):
                link = self._links[0] = _Link(socket.create_connection(self.addresses[0], left))
                link.send({"rank": self.rank, "request": self._request})
                return link.receive(timeout=self._wait_seconds + 5)["problem"]
            time.sleep(0.2)
        return self._late([0])

    def _listen(self, rank: int) -> None:
        with suppress(OSError, ValueError):
            while True:
                message = self._links[rank].receive(timeout=None)
                self._inbox.put(message)
                if "done" in message:
                    return
        if not self._leaving:
            advice = "Start the same command on every worker again to resume."
            print(f"\nError: {self._name(rank)} has stopped. {advice}", file=sys.stderr, flush=True)
            os._exit(1)  # The main thread is inside TensorFlow, waiting for that worker.


class _Link:
    """Lines of JSON over one connection."""

    def __init__(self, connection: socket.socket) -> None:
        # A machine that loses power says no goodbye. Probes find that out in about half a minute.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in (("TCP_KEEPIDLE", 10), ("TCP_KEEPINTVL", 5), ("TCP_KEEPCNT", 4)):
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
        self._connection, self._lines = connection, connection.makefile("rb")

    def send(self, message: dict[str, Any]) -> None:
        with suppress(OSError):  # Whoever listens to this link reports that it broke.
            self._connection.sendall(json.dumps(message).encode() + b"\n")

    def receive(self, timeout: float | None) -> dict[str, Any]:
        self._connection.settimeout(timeout)
        return json.loads(self._lines.readline(_MAX_MESSAGE))

    def close(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)
        self._connection.close()
