"""Learning curves: loss and the validation score against the training step."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from keras_transformer.errors import InputError
from keras_transformer.plots.panels import open_panels

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

History = Sequence[Mapping[str, Any]]
METRICS = {"valid_bleu": "BLEU", "valid_rouge1": "ROUGE-1", "valid_f1": "F1"}  # One for each task.


def metric_of(history: History) -> str | None:
    """The key of its validation scores, if it has any."""
    return next((key for row in history for key in METRICS if row.get(key) is not None), None)


def plot_curves(
    history: History, *, axes: Axes | Sequence[Axes] | np.ndarray | None = None
) -> Figure:
    """Draw the losses and, in a second panel if the history has any, the validation scores.

    Each row has "step" and "loss". A row that was validated adds "valid_loss" and "valid_bleu",
    "valid_rouge1" or "valid_f1".
    Label smoothing keeps the training loss high, so the validation loss may well lie below it.
    """
    if not history:
        raise InputError("The history is empty. Train for at least one step first.")
    for row in history:
        if not isinstance(row, Mapping) or "step" not in row or "loss" not in row:
            raise InputError(f'The history holds {row!r}. Give dicts with "step" and "loss".')

    key = metric_of(history)
    count = 2 if key else 1
    figure, panels = open_panels(axes, (1 + 4.5 * count, 3.6), count, columns=count)

    _curve(panels[0], history, "loss", "Training (label-smoothed)", "#2171b5")
    _curve(panels[0], history, "valid_loss", "Validation (plain cross-entropy)", "#d95f02")
    panels[0].set(title="Loss", ylabel="Loss per token")
    panels[0].legend(frameon=False)
    if key:
        _curve(panels[1], history, key, "Validation", "#d95f02")
        panels[1].set(title=f"Validation {METRICS[key]}", ylabel=METRICS[key])
        panels[1].set_ylim(0, max(1, 1.05 * panels[1].get_ylim()[1]))

    last_step = max(row["step"] for row in history)
    for ax in panels:
        ax.set(xlabel="Training step", xlim=(0, 1.04 * max(last_step, 1)))
        ax.locator_params("x", integer=True, nbins=6)
        ax.grid(True, alpha=0.3)
        ax.spines[["top", "right"]].set_visible(False)
    return figure


def _curve(ax: Axes, history: History, key: str, label: str, color: str) -> None:
    rows = [row for row in history if row.get(key) is not None]
    if rows:
        steps, values = [row["step"] for row in rows], [row[key] for row in rows]
        marker = "o" if len(rows) <= 40 else None  # A line through one point is invisible.
        ax.plot(steps, values, label=label, color=color, marker=marker, markersize=4, clip_on=False)
