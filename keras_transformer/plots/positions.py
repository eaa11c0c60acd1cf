"""A picture of the position encodings (paper, section 3.5)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from keras_transformer.plots.panels import as_matrix, open_panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike


def plot_positions(table: ArrayLike, *, ax: Axes | None = None) -> Figure:
    """Draw a (length, d_model) table. Each row is the vector that is added at one position."""
    values = as_matrix(table, "position table", "(length, d_model)").astype(float)
    reach = np.abs(values).max() or 1  # The same on both sides, so that zero is white.

    figure, [ax] = open_panels(ax, (8, 4.5))
    image = ax.imshow(
        values, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest"
    )
    ax.grid(False)
    ax.locator_params(integer=True, min_n_ticks=1)
    ax.set(title="Position encodings", xlabel="Dimension", ylabel="Position")
    ax.figure.colorbar(image, ax=ax, label="Value")
    return figure
