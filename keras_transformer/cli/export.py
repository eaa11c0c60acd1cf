"""The `export` command."""

from pathlib import Path
from typing import Annotated

import typer

import keras_transformer as kt


def export(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A run folder or an earlier export.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets the next numbered version.")],
) -> None:
    """Write a model as a SavedModel that turns text into text."""
    print(kt.export(kt.load(model), out))
