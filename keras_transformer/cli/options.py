"""Options of the commands that use a model."""

from typing import Annotated

import typer

Model = Annotated[
    str,
    typer.Option(
        metavar="MODEL",
        show_default=False,
        help="A run folder, a SavedModel, or a folder of numbered versions.",
    ),
]
Beam = Annotated[
    int | None, typer.Option(help="How many hypotheses to keep; 1 is greedy. By default 4.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
