"""The `keras-transformer` command: thin wrappers over the Python API.

A command imports TensorFlow only once it has checked what it can without, so mistakes show fast.
"""

import errno
import os
import sys
import warnings

import typer

from keras_transformer.cli.attention import attention
from keras_transformer.cli.corpus import corpus
from keras_transformer.cli.demo import demo
from keras_transformer.cli.evaluate import evaluate, score
from keras_transformer.cli.explain import explain
from keras_transformer.cli.export import export
from keras_transformer.cli.generate import generate
from keras_transformer.cli.models import models
from keras_transformer.cli.serve import serve
from keras_transformer.cli.summarize import answer, summarize
from keras_transformer.cli.train import train
from keras_transformer.cli.translate import translate
from keras_transformer.errors import InputError
from keras_transformer.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    *(translate, summarize, answer, generate, models, demo, corpus),
    *(train, evaluate, score, export, attention, explain, serve),
):
    app.command()(command)


def _version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _about(
    version: bool = typer.Option(False, "--version", callback=_version, help="Show the version."),
) -> None:
    """Train a Transformer translator, test it and ship it."""


def main() -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="keras-transformer")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = ". Free some space, then run the same command again." if full else ""
        sys.exit(f"Error: {error}{advice}")
