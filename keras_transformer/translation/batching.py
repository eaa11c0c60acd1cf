"""Cutting many texts into batches, and keeping every core busy with them."""

import bisect
import math
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import Any, TypeVar

T = TypeVar("T")
Report = Callable[[int, int], None]  # So many are done, of so many.


def in_batches(
    run: Callable[[list[T]], Iterable[Any]],
    items: Sequence[T],
    sizes: Sequence[int],
    budget: int,
    one_core_each: bool,
    report: Report | None = None,
    in_turn: bool = False,
) -> list[Any]:
    """Run items of like size together, several batches at a time, and answer in the given order."""
    cores = min(os.cpu_count() or 1, 16)
    batches = cut(sizes, budget, cores if one_core_each else 1)
    results = [None] * len(items)

    def answer(batch: list[int]) -> int:
        for index, result in zip(batch, run([items[i] for i in batch]), strict=True):
            results[index] = result
        return len(batch)

    # A decoding step is many small operations, so one batch alone leaves cores idle.
    with ThreadPoolExecutor(cores if one_core_each else 2) as pool:
        apply: Any = pool.map if len(batches) > 1 and not in_turn else map
        for done in accumulate(apply(answer, batches)):
            if report:
                report(done, len(items))
    return results


def cut(sizes: Sequence[int], budget: int, workers: int) -> list[list[int]]:
    """Batches of indices. Padded to its largest, each fits the budget or has a single item.

    They are as even as can be, and as many for each worker, so that none waits for the last.
    """
    order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)

    def within(limit: int) -> list[list[int]]:
        batches, start = [], 0
        while start < len(order):
            batches.append(order[start : start + max(limit // sizes[order[start]], 1)])
            start += len(batches[-1])
        return batches

    count = math.ceil(len(within(budget)) / workers) * workers
    return within(bisect.bisect(range(budget), False, key=lambda n: len(within(n)) <= count))
