"""Options of the commands that use a model."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from keras_transformer import shipped

MODEL_HELP = (
    "A name that `models` lists, a run folder, an export, or a Marian checkpoint: its folder or "
    "hf:OWNER/NAME."
)
Model = Annotated[str, typer.Option(metavar="MODEL", show_default=False, help=MODEL_HELP)]
ModelOrDefault = Annotated[
    str | None, typer.Option(metavar="MODEL", help=f"{MODEL_HELP} By default {shipped.DEFAULT}.")
]
Prefix = Annotated[
    str | None,
    typer.Option(
        metavar="LANGUAGE", help="For a Marian checkpoint that writes several, such as cmn_Hans."
    ),
]
Beam = Annotated[
    int | None, typer.Option(help="How many hypotheses to keep; 1 is greedy. By default 4.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def chosen(model: str | None) -> Path | str:
    """A wrong name shows at once, before TensorFlow starts."""
    if model is not None:
        return shipped.locate(model)
    folder, about = shipped.folder_of(shipped.DEFAULT), shipped.ABOUT[shipped.DEFAULT]
    print(f"Using {shipped.DEFAULT} ({about}). --model chooses another.", file=sys.stderr)
    return folder
