"""A picture of an attention mask: which keys each query may look at."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from keras_transformer.errors import InputError
from keras_transformer.plots.panels import (
    HIDDEN_COLOR,
    as_matrix,
    grid_size,
    label_tokens,
    open_panels,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike

_ALLOWED_COLOR = "#2171b5"


def plot_mask(
    mask: ArrayLike,
    query_tokens: Sequence[str] | None = None,
    key_tokens: Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Draw a (queries, keys) mask, in which True means "may attend".

    A mask of one row, such as a padding mask, is repeated for each of `query_tokens`.
    """
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    allowed = as_matrix(mask, "mask", "(queries, keys)")
    if not np.isin(allowed, (0, 1)).all():
        raise InputError(
            "The mask holds values other than True and False. If it is one that is added to the "
            "scores, pass `mask == 0`."
        )
    if len(allowed) == 1 and query_tokens is not None and len(query_tokens) > 1:
        allowed = allowed.repeat(len(query_tokens), axis=0)
    queries = _labels("query_tokens", query_tokens, allowed.shape[0])
    keys = _labels("key_tokens", key_tokens, allowed.shape[1])

    width, height = grid_size(queries, keys)
    figure, [ax] = open_panels(ax, (width + 1.0, height + 1.0))
    colors = ListedColormap([HIDDEN_COLOR, _ALLOWED_COLOR])
    ax.imshow(
        allowed.astype(bool),
        cmap=colors,
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="nearest",
        origin="upper",
    )
    ax.grid(False)
    ax.hlines(np.arange(1, len(queries)) - 0.5, -0.5, len(keys) - 0.5, "white", linewidth=0.6)
    ax.vlines(np.arange(1, len(keys)) - 0.5, -0.5, len(queries) - 0.5, "white", linewidth=0.6)
    ax.locator_params(integer=True, min_n_ticks=1)
    if query_tokens is not None:
        label_tokens(ax.yaxis, queries)
    if key_tokens is not None:
        label_tokens(ax.xaxis, keys)
    ax.set_ylabel("Query position" if query_tokens is None else "Query")
    ax.set_xlabel("Key position" if key_tokens is None else "Key")
    ax.legend(
        [Patch(color=_ALLOWED_COLOR), Patch(color=HIDDEN_COLOR)],
        ["May attend", "Hidden"],
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
        frameon=False,
        fontsize="small",
        handlelength=1,
    )
    return figure


def _labels(name: str, tokens: Sequence[str] | None, count: int) -> list[str]:
    if tokens is not None and len(tokens) != count:
        raise InputError(f"{name} has {len(tokens)} labels for {count} positions. Give {count}.")
    return [str(label) for label in (range(count) if tokens is None else tokens)]
