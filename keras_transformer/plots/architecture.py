"""Our drawing of the paper's Figure 1, with one part lit."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from keras_transformer.errors import InputError
from keras_transformer.plots.panels import open_panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ENCODER, _DECODER = 2.4, 7.2  # The middle of each column.
_WIDTH, _HEIGHT = 3.0, 0.52  # Of a box.
_INK, _FADED = "#222222", "#8c8c8c"
_COLORS = {
    "embedding": "#f9c6cf",
    "attention": "#ffcf8f",
    "feed_forward": "#a9d8f5",
    "add_and_norm": "#f3ee9b",
    "output": "#bfe5bf",
}


class _Box(NamedTuple):
    x: float
    y: float
    label: str
    kind: str
    within: tuple[str, ...] = ()  # The other parts that light it.


def _column(x: float, stack: str, sublayers: list[tuple[str, ...]]) -> list[_Box]:
    boxes = [_Box(x, 0.9, "Embedding", "embedding"), _Box(x, 1.75, "+ Position", "embedding")]
    for number, (label, kind, *within) in enumerate(sublayers):
        y = 3.15 + 2 * number
        boxes.append(_Box(x, y, label, kind, (stack, *within)))
        boxes.append(_Box(x, y + 0.85, "Add & Norm", "add_and_norm", (stack,)))
    return boxes


_FEED_FORWARD = ("Feed-forward", "feed_forward")
_BOXES = [
    *_column(_ENCODER, "encoder", [("Self-attention", "attention"), _FEED_FORWARD]),
    *_column(
        _DECODER,
        "decoder",
        [
            ("Masked self-attention", "attention", "masked_attention"),
            ("Cross-attention", "attention"),
            _FEED_FORWARD,
        ],
    ),
    _Box(_DECODER, 9.2, "Linear", "output"),
    _Box(_DECODER, 10.05, "Softmax", "output"),
]
_PARTS = sorted({part for box in _BOXES for part in (box.kind, *box.within)})


def plot_architecture(*lit: str, ax: Axes | None = None) -> Figure:
    """Draw the Transformer, with the parts named in `lit` in colour. With none, all are.

    The parts are "embedding", "attention", "masked_attention", "feed_forward", "add_and_norm",
    "encoder", "decoder" and "output".
    """
    for part in lit:
        if part not in _PARTS:
            raise InputError(f"Figure 1 has no part {part!r}. Choose from: {', '.join(_PARTS)}.")
    figure, [ax] = open_panels(ax, (4.9, 4.9))
    ax.set(xlim=(-0.5, 10.1), ylim=(-0.3, 11.3))
    ax.set_axis_off()
    _draw_column(ax, _ENCODER, "Encoder", "Source tokens", side=-1)
    _draw_column(ax, _DECODER, "Decoder", "Target tokens so far", side=1)
    for box in _BOXES:
        _draw_box(ax, box, is_lit=not lit or not {box.kind, *box.within}.isdisjoint(lit))

    between, edge = (_ENCODER + _DECODER) / 2, _DECODER - _WIDTH / 2
    _arrow(ax, (_ENCODER, 6.25), (_ENCODER, 6.95), (between, 6.95), (between, 5.15), (edge, 5.15))
    ax.text(3.6, 7.05, "context", ha="center", va="bottom", fontsize=8, style="italic", color=_INK)
    _arrow(ax, (_DECODER, 10.3), (_DECODER, 10.7))
    ax.text(_DECODER, 10.95, "Probabilities of the next token", ha="center", va="center", size=9)
    return figure


def _draw_column(ax: Axes, x: float, name: str, reads: str, side: int) -> None:
    """The frame and the arrows. Residual connections go round the outer `side`."""
    from matplotlib.patches import Rectangle

    boxes = [box for box in _BOXES if box.x == x]
    ax.text(x, 0, reads, ha="center", va="center", size=9)
    below = 0.0
    for box in boxes:
        _arrow(ax, (x, below + _HEIGHT / 2), (x, box.y - _HEIGHT / 2))
        below = box.y
    sums = [box.y for box in boxes if box.kind == "add_and_norm"]
    edge, outside = x + side * _WIDTH / 2, x + side * (_WIDTH / 2 + 0.4)
    for y in sums:
        _arrow(ax, (x, y - 1.42), (outside, y - 1.42), (outside, y), (edge, y))
    corner, height = (x + side * 0.2 - 1.95, 2.35), sums[-1] - 1.9
    ax.add_patch(Rectangle(corner, 3.9, height, fc="#f6f6f6", ec="#c8c8c8", zorder=0))
    middle = (x + side * 2.5, corner[1] + height / 2)
    ax.text(*middle, f"{name} layer × N", ha="center", va="center", rotation=90, size=9)


def _draw_box(ax: Axes, box: _Box, is_lit: bool) -> None:
    from matplotlib.patches import Rectangle

    fill, ink = (_COLORS[box.kind], _INK) if is_lit else ("white", _FADED)
    corner = (box.x - _WIDTH / 2, box.y - _HEIGHT / 2)
    width = 1.3 if is_lit else 0.6
    ax.add_patch(Rectangle(corner, _WIDTH, _HEIGHT, fc=fill, ec=ink, lw=width, zorder=3))
    ax.text(box.x, box.y, box.label, ha="center", va="center", size=8, color=ink, zorder=4)


def _arrow(ax: Axes, *points: tuple[float, float]) -> None:
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    style = "-|>,head_length=3,head_width=1.8"
    ax.add_patch(FancyArrowPatch(path=Path(points), arrowstyle=style, color="#555555", lw=0.8))
