"""Attention heads as heat maps: a row for each query and a column for each key."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from keras_transformer.errors import InputError
from keras_transformer.plots.attention_weights import AttentionWeights
from keras_transformer.plots.panels import HIDDEN_COLOR, grid_size, label_tokens, open_panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.image import AxesImage

# For each kind of attention: its name, what its rows are and what its columns are.
_WORDING = {
    "encoder": ("Encoder self-attention", "Query: source token", "Key: source token"),
    "decoder": ("Masked decoder self-attention", "Query: token produced", "Key: decoder input"),
    "cross": ("Cross-attention", "Query: token produced", "Key: source token"),
}
_WIDEST_ROW_INCHES = 16


def plot_head(
    attention: AttentionWeights,
    kind: str = "cross",
    layer: int = -1,
    head: int | None = 0,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Draw one head of "encoder", "decoder" or "cross" attention; `head=None` draws the mean.

    Layers and heads count from 0, and from the end when negative, like any Python index.
    """
    weights, queries, keys = attention.select(kind)
    layer = _index("layer", layer, len(weights))
    heads = weights[layer]  # (heads, queries, keys)
    if head is None:
        matrix, which = heads.mean(axis=0), "mean of the heads"
    else:
        head = _index("head", head, len(heads))
        matrix, which = heads[head], f"head {head}"

    width, height = grid_size(queries, keys)
    figure, [ax] = open_panels(ax, (width + 1.6, height + 1.0))
    image = _heat_map(ax, attention, kind, matrix, darkest=matrix.max())
    ax.set_title(f"{_WORDING[kind][0]}\nlayer {layer}, {which}", fontsize="medium")
    ax.figure.colorbar(image, ax=ax, label="Attention weight")
    return figure


def plot_heads(
    attention: AttentionWeights,
    kind: str = "cross",
    layer: int = -1,
    *,
    axes: Sequence[Axes] | np.ndarray | None = None,
) -> Figure:
    """Draw all the heads of a layer on one colour scale. `axes` needs one entry for each head."""
    weights, queries, keys = attention.select(kind)
    layer = _index("layer", layer, len(weights))
    heads = weights[layer]  # (heads, queries, keys)

    width, height = (inches + 0.7 for inches in grid_size(queries, keys))
    columns = min(len(heads), 4 if 4 * width <= _WIDEST_ROW_INCHES else 2)
    size = (columns * width + 1.0, math.ceil(len(heads) / columns) * height + 0.4)
    figure, panels = open_panels(axes, size, len(heads), columns)
    for head, ax in enumerate(panels):
        image = _heat_map(ax, attention, kind, heads[head], darkest=heads.max())
        ax.set_title(f"Head {head}", fontsize="medium")
    panels[0].figure.colorbar(image, ax=panels, label="Attention weight", aspect=5 * size[1])
    if axes is None:  # The title of a caller's figure is the caller's.
        figure.suptitle(f"{_WORDING[kind][0]}, layer {layer}")
    return figure


def _heat_map(
    ax: Axes, attention: AttentionWeights, kind: str, matrix: np.ndarray, darkest: float
) -> AxesImage:
    _, queries, keys = attention.select(kind)
    if kind == "decoder":
        # Grey out the future, unless it has weight: a mask that leaks should be seen to leak.
        matrix = np.ma.masked_where(np.triu(matrix == 0, k=1), matrix)
    image = ax.imshow(
        matrix,
        cmap="Blues",
        vmin=0,
        vmax=darkest or 1,
        aspect="auto",
        interpolation="nearest",
        origin="upper",
    )
    ax.set_facecolor(HIDDEN_COLOR)
    ax.grid(False)
    label_tokens(ax.yaxis, queries)
    label_tokens(ax.xaxis, keys)
    ax.set(ylabel=_WORDING[kind][1], xlabel=_WORDING[kind][2])
    return image


def _index(what: str, index: int, count: int) -> int:
    if not isinstance(index, int | np.integer) or not -count <= index < count:
        raise InputError(f"There is no {what} {index!r}. Choose from 0 to {count - 1}.")
    return int(index) % count
