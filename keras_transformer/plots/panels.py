"""What the figures share: axes to draw on, and tokens along their edges."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from keras_transformer.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

HIDDEN_COLOR = "#d9d9d9"  # For a key that the mask hides.

_CELL_INCHES = 0.3
_GRID_INCHES = (1.5, 9.0)  # Few tokens get larger cells, and many get smaller ones.


def open_panels(
    given: Axes | Sequence[Axes] | np.ndarray | None,
    size: tuple[float, float],
    count: int = 1,
    columns: int = 1,
) -> tuple[Figure, list[Axes]]:
    """Give `count` axes and their figure: the caller's if `given`, or else new ones."""
    if given is None:
        from keras_transformer.plots.notebook_figure import NotebookFigure

        figure = NotebookFigure(figsize=size, layout="constrained")
        rows = math.ceil(count / columns)
        return figure, [figure.add_subplot(rows, columns, n + 1) for n in range(count)]
    panels = list(np.asarray(given, dtype=object).flat)
    if len(panels) < count:
        raise InputError(
            f"This figure needs {count} axes but got {len(panels)}. Pass {count}, or none at all."
        )
    return cast("Figure", panels[0].get_figure(root=True)), panels[:count]


def as_matrix(values: Any, what: str, axes: str) -> np.ndarray:
    """Give `values` as a 2-D array, without any leading axes of length one (a batch, say)."""
    array = np.asarray(values)
    if array.ndim < 2 or array.size == 0 or math.prod(array.shape[:-2]) != 1:
        raise InputError(f"The {what} has shape {array.shape}. Give one array of shape {axes}.")
    return array.reshape(array.shape[-2:])


def grid_size(queries: Sequence[str], keys: Sequence[str]) -> tuple[float, float]:
    """Give the width and height, in inches, of a grid of tokens with room for its labels."""
    from keras_transformer.plots.fonts import label_inches

    width, height = np.clip(_CELL_INCHES * np.array([len(keys), len(queries)]), *_GRID_INCHES)
    return width + label_inches(queries), height + label_inches(keys)


def label_tokens(axis: Axis, tokens: Sequence[str]) -> None:
    """Write one token at each row or column, exactly as it is spelled."""
    from keras_transformer.plots.fonts import drawable

    labels, families = drawable(tokens)
    points_for_each = 72 * _GRID_INCHES[1] / len(tokens)
    axis.set_ticks(
        range(len(tokens)),
        labels,
        fontfamily=families,
        fontsize=min(9, 0.75 * points_for_each),
        parse_math=False,  # A dollar sign in a sentence is money.
        usetex=False,
    )
    axis.set_tick_params(length=0)
    if axis is axis.axes.xaxis:
        # Words go on their side. Where most labels fit a column, as in Chinese, those stay upright.
        fits = [len(label) <= (2 if points_for_each > 20 else 1) for label in labels]
        for text, is_short in zip(axis.get_ticklabels(), fits, strict=False):
            text.set_rotation(0 if is_short and 2 * sum(fits) >= len(fits) else 90)
