"""The plot in docs/performance.md."""

from pathlib import Path

from matplotlib.figure import Figure


def draw(ratios: dict[str, float], machine: str, path: Path) -> None:
    figure = Figure(figsize=(8, 0.36 * len(ratios) + 1.2), layout="constrained")
    ax = figure.subplots()
    colours = ["#1f63d0" if ratio >= 1 else "#c9772b" for ratio in ratios.values()]
    bars = ax.barh(list(ratios), [ratio - 1 for ratio in ratios.values()], left=1, color=colours)
    ax.bar_label(bars, [f"{ratio:.3g}x" for ratio in ratios.values()], padding=3)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.set(xscale="log", xlabel="Our speed over the peer's (log scale)", title=machine)
    ax.set_xlim(min(1, *ratios.values()) / 2.5, max(ratios.values()) * 2.5)
    ax.xaxis.set_major_formatter("{x:g}x")
    ax.invert_yaxis()
    figure.savefig(path, dpi=100)
