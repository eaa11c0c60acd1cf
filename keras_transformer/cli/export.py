"""The `export` command."""

from pathlib import Path
from typing import Annotated

import typer

import keras_transformer as kt


def export(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A run folder, an export or a shipped model.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets the next numbered version.")],
    format: Annotated[str, typer.Option(help="savedmodel or ctranslate2.")] = "savedmodel",
    quantization: Annotated[
        str, typer.Option(help="float32 or, for ctranslate2, int8.")
    ] = "float32",
) -> None:
    """Write a model as a SavedModel that turns text into text, or for CTranslate2."""
    print(kt.export(kt.load(model), out, format, quantization))
