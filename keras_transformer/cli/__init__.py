"""The `keras-transformer` command: thin wrappers over the Python API.

A command imports TensorFlow only once it has checked what it can without, so mistakes show fast.
"""

import errno
import os
import sys
import warnings
from collections.abc import Callable

import typer

from keras_transformer.errors import InputError
from keras_transformer.version import __version__


def _commands(asked: str | None) -> list[Callable]:
    """All of them, unless the one that is `asked` for is too quick to wait for the others."""
    from keras_transformer.cli.summarize import answer, summarize
    from keras_transformer.cli.translate import translate

    quick: list[Callable] = [translate, summarize, answer]
    if any(command.__name__ == asked for command in quick):
        return quick
    from keras_transformer.cli.attention import attention
    from keras_transformer.cli.corpus import corpus
    from keras_transformer.cli.demo import demo
    from keras_transformer.cli.evaluate import evaluate, score
    from keras_transformer.cli.explain import explain
    from keras_transformer.cli.export import export
    from keras_transformer.cli.generate import generate
    from keras_transformer.cli.models import models
    from keras_transformer.cli.serve import serve
    from keras_transformer.cli.train import train

    others = (generate, models, demo, corpus, train, evaluate, score, export, attention, explain)
    return [*quick, *others, serve]


def _app(asked: str | None = None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_about)
    for command in _commands(asked):
        app.command()(command)
    return app


def __getattr__(name: str) -> typer.Typer:
    """`app` has every command."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _app()


def _version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


def _about(
    version: bool = typer.Option(False, "--version", callback=_version, help="Show the version."),
) -> None:
    """Train a Transformer translator, test it and ship it."""


def main() -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        _app(next(iter(sys.argv[1:]), None))(prog_name="keras-transformer")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = ". Free some space, then run the same command again." if full else ""
        sys.exit(f"Error: {error}{advice}")
