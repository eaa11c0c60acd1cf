"""Hourly measurements, cut into a past to read and a future to forecast."""

from dataclasses import dataclass

import numpy as np

from keras_transformer.corpus.datasets.signals import etth1_text
from keras_transformer.errors import InputError

_MONTH = 30 * 24
# The Informer paper's: 12, 4 and 4 months, in that order. The rest of the file is not used.
SPLITS = {
    "train": (0, 12 * _MONTH),
    "valid": (12 * _MONTH, 16 * _MONTH),
    "test": (16 * _MONTH, 20 * _MONTH),
}
Windows = tuple[tuple[np.ndarray, np.ndarray], np.ndarray]  # (past, calendar), future


@dataclass(frozen=True)
class Series:
    names: list[str]
    hours: np.ndarray  # Of datetime64.
    values: np.ndarray  # (hours, series). In the training months each has mean 0 and variance 1.

    def windows(self, split: str, length: int, horizon: int) -> Windows:
        """`(past, calendar), future`, for each hour at which a future fits in the split.

        The past is (windows, length, series), and may reach back into the split before. The
        calendar covers the past and the future, since it is known ahead.
        """
        if split not in SPLITS:
            raise InputError(f"There is no split {split!r}. Choose one of: {', '.join(SPLITS)}.")
        first, end = SPLITS[split]
        starts = np.arange(max(first, length), end - horizon + 1)
        if min(length, horizon, len(starts)) < 1:
            raise InputError(
                f"The {split} split has no window of {length} + {horizon} hours. Give two numbers "
                f"above 0 that fit in its {end - first:,}."
            )
        rows = starts[:, None] + np.arange(-length, horizon)
        past, future = np.split(self.values[rows], [length], axis=1)
        return (past, self.calendar()[rows]), future

    def calendar(self) -> np.ndarray:
        """The time of day and of the week, each as the hand of a clock. -> (hours, 4)"""
        angles = 2 * np.pi * self.hours.astype("int64")[:, None] / [24, 7 * 24]
        return np.concatenate([np.sin(angles), np.cos(angles)], axis=1).astype("float32")


def etth1() -> Series:
    """Six loads and the oil temperature of an electrical transformer. Downloads 3 MB, once."""
    heading, *lines = etth1_text().splitlines()
    table = np.loadtxt(lines, str, delimiter=",")
    values = table[:, 1:].astype("float64")
    train = values[slice(*SPLITS["train"])]
    values = (values - train.mean(axis=0)) / train.std(axis=0)
    hours = table[:, 0].astype("datetime64[s]").astype("datetime64[h]")
    return Series(heading.split(",")[1:], hours, values.astype("float32"))
