"""The `export` command."""

from pathlib import Path
from typing import Annotated

import typer

import keras_transformer as kt
from keras_transformer.cli.options import MODEL_HELP, Prefix, chosen


def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets the next numbered version.")],
    format: Annotated[str, typer.Option(help="savedmodel or ctranslate2.")] = "savedmodel",
    quantization: Annotated[
        str, typer.Option(help="float32 or, for ctranslate2, int8.")
    ] = "float32",
    prefix: Prefix = None,
) -> None:
    """Write a model as a SavedModel that turns text into text, or for CTranslate2."""
    place = chosen(model)
    print(kt.export(kt.load(place, prefix=prefix), out, format, quantization))
