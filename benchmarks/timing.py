"""Contenders take turns, each in a process of its own, so that a drifting machine is fair."""

import importlib
import multiprocessing
import os
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

Turn = Callable[[], float]  # Does some work, and says how much: tokens, sentences or FLOPs.
Entry = tuple[str, dict[str, Any]]  # "module.function", which makes a Turn, and its arguments.


@dataclass
class Result:
    start_seconds: float  # Importing, loading, compiling, and a first turn or training step.
    rates: list[float] = field(default_factory=list)
    peak_mb: float = 0

    @property
    def rate(self) -> float:
        return statistics.median(self.rates)

    def over(self, other: "Result") -> float:
        """The median ratio between turns of the same round."""
        return statistics.median(a / b for a, b in zip(self.rates, other.rates, strict=True))


def machine() -> str:
    info = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    found = [re.search(rf"{key}\s*: (.*)", info) for key in ("model name", "cpu family")]
    name = f"{found[0][1]} (family {found[1][1]})" if found[0] and found[1] else platform.machine()
    return f"{name}, {os.cpu_count()} cores"


def peak_mb() -> float:
    """This process's own. `getrusage` would include what the parent held when it was started."""
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(found[1]) / 1024 if found else float("nan")


def _contend(entry: Entry, pipe: Connection) -> None:
    module, function = entry[0].rsplit(".", 1)
    if module == "keras_peer" or entry[0] == "ours.matmul":
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"  # These two are faster with it.
    make_turn = getattr(importlib.import_module(f"benchmarks.{module}"), function)
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(True)  # As TensorFlow does. Threads that start later inherit it.
    turn: Turn = make_turn(**entry[1])
    if not function.endswith("train"):  # Those have taken a step already.
        turn()
    pipe.send("started")
    while True:
        pipe.recv()
        began = time.perf_counter()
        work = turn()
        pipe.send((work / (time.perf_counter() - began), peak_mb()))


def has_bfloat16() -> bool:
    info = Path("/proc/cpuinfo")
    return info.exists() and bool(re.search("avx512_bf16|amx_bf16", info.read_text()))


def keep_freed_memory() -> None:
    """TensorFlow's allocator does so for us. Now glibc's does, in each process that starts next."""
    os.environ.update(MALLOC_MMAP_THRESHOLD_="4000000000", MALLOC_TRIM_THRESHOLD_="4000000000")


def take_turns(entries: dict[str, Entry], rounds: int) -> dict[str, Result]:
    keep_freed_memory()
    context = multiprocessing.get_context("spawn")
    pipes, results, processes = {}, {}, []
    try:
        for name, entry in entries.items():
            print(f"Starting: {name}", file=sys.stderr)
            began = time.perf_counter()
            pipes[name], theirs = context.Pipe()
            processes.append(context.Process(target=_contend, args=(entry, theirs)))
            processes[-1].start()
            theirs.close()
            pipes[name].recv()
            results[name] = Result(time.perf_counter() - began)
        for _ in range(rounds):
            for name, pipe in pipes.items():
                time.sleep(0.3)  # The last contender's threads spin for a moment before they sleep.
                pipe.send("go")
                rate, results[name].peak_mb = pipe.recv()
                results[name].rates.append(rate)
    finally:
        for process in processes:
            process.kill()
    return results


def print_table(title: str, unit: str, results: dict[str, Result]) -> None:
    """The first result is ours, and the others are compared with it."""
    ours = next(iter(results.values()))
    print(f"\n### {title}\n\n| | {unit} | Ours is | Start-up, s | Peak memory, MB |")
    print("|---|--:|--:|--:|--:|")
    for name, result in results.items():
        ratio = "" if result is ours else f"{ours.over(result):.2f}x"
        cells = f"{result.start_seconds:.1f} | {result.peak_mb:,.0f}"
        print(
            f"| {name} | {result.rate:,.{int(result.rate < 100)}f} | {ratio} | {cells} |",
            flush=True,
        )
