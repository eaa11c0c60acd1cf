"""Options of the commands that use a model."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from keras_transformer import shipped

_MODEL = "A run folder, a SavedModel, a folder of numbered versions, or a name that `models` lists."
Model = Annotated[str, typer.Option(metavar="MODEL", show_default=False, help=_MODEL)]
ModelOrDefault = Annotated[
    str | None, typer.Option(metavar="MODEL", help=f"{_MODEL} By default {shipped.DEFAULT}.")
]
Beam = Annotated[
    int | None, typer.Option(help="How many hypotheses to keep; 1 is greedy. By default 4.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def model_folder(model: str | None) -> Path:
    if model is not None:
        return shipped.locate(model)
    about = shipped.ABOUT[shipped.DEFAULT]
    print(f"Using {shipped.DEFAULT} ({about}). --model chooses another.", file=sys.stderr)
    return shipped.FOLDER / shipped.DEFAULT
