"""Pictures of what the experiments found. Those of trials show every seed."""

from collections.abc import Callable, Mapping, Sequence

import keras
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from keras_transformer.plots import Attention
from keras_transformer.plots.panels import open_panels
from keras_transformer.study.experiments import Trial, translate
from keras_transformer.study.tasks import Task

Trials = Mapping[str, Sequence[Trial]]


def plot_trials(trials: Trials) -> Figure:
    """The training loss, and the share of the first test set that is exactly right."""
    figure, (curves, dots) = open_panels(None, (10, 3.4), count=2, columns=2)
    _lines(curves, trials, lambda trial: trial.curve)
    curves.set(xlabel="Training step", ylabel="Training loss", yscale="log")
    for row, each in enumerate(trials.values()):
        shares = [next(iter(trial.exact.values())) for trial in each]
        dots.plot(shares, [row] * len(shares), "o", color=f"C{row}", alpha=0.6, clip_on=False)
    dots.set_yticks(range(len(trials)), list(trials))
    dots.set(xlabel="Exactly right, one dot for each seed", ylabel="Model")
    dots.set(xlim=(0, 1), ylim=(len(trials) - 0.5, -0.5))
    dots.xaxis.set_major_formatter(PercentFormatter(1))
    dots.grid(alpha=0.3)
    return figure


def plot_by_length(trials: Trials, longest_trained: int | None = None) -> Figure:
    """For a task whose tests are named by their lengths."""
    figure, (ax,) = open_panels(None, (7.5, 3.6))
    if longest_trained:
        ax.axvline(longest_trained, color="grey", linestyle=":", label="longest in training")
    _lines(ax, trials, lambda trial: {int(name): share for name, share in trial.exact.items()})
    ax.set(xlabel="Digits in the number", ylabel="Exactly right", ylim=(-0.03, 1.03))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def plot_times(
    times: Mapping[str, Sequence[float]], lengths: Sequence[int], xlabel: str, ylabel: str
) -> Figure:
    """Print the milliseconds that each job took at each length, and draw them on log scales."""
    figure, (ax,) = open_panels(None, (7.5, 3.4))
    heading = "ms, at a length of"
    width = max(map(len, [heading, *times]))
    print(heading.ljust(width), *(f"{length:6}" for length in lengths))
    for name, each in times.items():
        print(name.ljust(width), *(f"{time:6.0f}" for time in each))
        ax.loglog(lengths, each, "o-", label=name)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.set_xticks(lengths, list(map(str, lengths)))
    ax.set_xticks([], minor=True)
    ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def _lines(ax: Axes, trials: Trials, points: Callable[[Trial], Mapping[int, float]]) -> None:
    """The median of the seeds as a line, in a band from the lowest to the highest."""
    for number, (name, each) in enumerate(trials.items()):
        x = sorted(points(each[0]))
        y = np.array([[points(trial)[at] for at in x] for trial in each])
        ax.plot(x, np.median(y, axis=0), color=f"C{number}", label=name)
        ax.fill_between(x, y.min(axis=0), y.max(axis=0), color=f"C{number}", alpha=0.2, lw=0)
    ax.locator_params("x", integer=True)
    ax.grid(alpha=0.3)
    ax.legend(frameon=False, fontsize="small")


def attention_of(model: keras.Model, task: Task, source: str) -> Attention:
    """Where a toy Transformer looks as it translates, for `keras_transformer.plots`."""
    [target] = translate(model, task, [source])
    inputs, labels = task.arrays([(source, target)])
    _, weights = model(inputs, return_attention=True)
    read, written = ([task.tokens[token] for token in ids[0]] for ids in (inputs[0], labels))
    return Attention(read, written, *(each[0].numpy() for each in weights))
