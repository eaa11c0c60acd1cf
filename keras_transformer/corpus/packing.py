"""Fit sentences into rows of fixed length, so that almost no arithmetic is spent on padding.

This is bin packing in two dimensions: a pair takes room in a source row and in a target row. It
works on a table of how many pairs have each two lengths, so a larger corpus takes no longer.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

ROW_LENGTHS = (64, 128, 256)  # XLA compiles the training step once for each shape, so keep few.


@dataclass(frozen=True)
class Layout:
    """Where pairs go, as slots. Any pair with a slot's two lengths can fill it."""

    slot_lengths: np.ndarray  # (slots, 2): source and target
    row_starts: np.ndarray  # (rows + 1,): row r holds the slots from row_starts[r]
    row_lengths: np.ndarray  # (rows,)


def plan_rows(lengths: np.ndarray, batch_tokens: int, pack: bool = True) -> Layout:
    """Lay out pairs of these `lengths`, (pairs, 2). Without `pack`, each gets a row to itself."""
    size = ROW_LENGTHS[-1] + 1
    waiting = np.bincount(lengths[:, 0] * size + lengths[:, 1], minlength=size * size)
    waiting = waiting.reshape(size, size)
    widths = ROW_LENGTHS if pack else (16, 32, *ROW_LENGTHS)
    slots, sizes, row_lengths = [], [], []
    for width, narrower in reversed(list(zip(widths, (0, *widths), strict=False))):
        rows_in_batch = max(1, batch_tokens // width)
        for row, copies in _rows(waiting[: width + 1, : width + 1], narrower, rows_in_batch, pack):
            slots.append(np.tile(row, (copies, 1)))
            sizes.append(np.full(copies, len(row)))
            row_lengths.append(np.full(copies, width))
    starts = np.concatenate([[0], np.cumsum(np.concatenate(sizes))])
    return Layout(np.concatenate(slots), starts, np.concatenate(row_lengths))


def _rows(
    waiting: np.ndarray, narrower: int, rows_in_batch: int, pack: bool
) -> Iterator[tuple[np.ndarray, int]]:
    """Take rows out of `waiting`, each with its number of copies, until the rest fit `narrower`.

    Shorter pairs fill the gaps and the last batch: a lone long pair is no training step by itself.
    """
    made = 0
    while waiting.any():
        too_long = waiting[narrower + 1 :].any() or waiting[:, narrower + 1 :].any()
        to_fill_batch = -made % rows_in_batch
        if not too_long and not to_fill_batch:
            return
        row = _fill_row(waiting, pack)
        kinds, each = np.unique(row, axis=0, return_counts=True)
        more = int((waiting[*kinds.T] // each).min())
        more = more if too_long else min(more, to_fill_batch - 1)
        waiting[*kinds.T] -= more * each
        made += 1 + more
        yield row, 1 + more


def _fill_row(waiting: np.ndarray, pack: bool) -> np.ndarray:
    """Take the longest pair, then again and again the one that leaves the least room."""
    room = np.array(waiting.shape) - 1
    row: list[np.ndarray] = []
    while (pack or not row) and len(fitting := np.argwhere(waiting[: room[0] + 1, : room[1] + 1])):
        left = ((room - fitting) ** 2).sum(axis=1) if row else -fitting.max(axis=1)
        row.append(fitting[left.argmin()])
        waiting[*row[-1]] -= 1
        room -= row[-1]
    return np.array(row)
