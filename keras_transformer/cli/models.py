"""The `models` command."""

import sys
from typing import Annotated

import typer

from keras_transformer import choosing, shipped
from keras_transformer.exporting.loading import load_step


def models(
    download: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE-TARGET",
            help="Fetch OPUS-MT's model for a pair, such as en-zh. It is then the default for it.",
        ),
    ] = None,
) -> None:
    """List the models on this machine, and say which the languages choose."""
    if download is not None:
        route = choosing.route(*choosing.read_pair(download), ask_again=True)
        for step in route.steps:
            load_step(step, None, quickest=True)  # Which fetches it, checks it and converts it.
        print(f"Ready, with no need of a network: {route}.", file=sys.stderr)
    for name in shipped.installed():
        used = choosing.on_this_machine(*name.split("-")[-2:])
        print(f"{name}{_use([used] if used and used.name == name else [])}")
        print(f"  {shipped.ABOUT[name]}")
        print(f"  Model card: {shipped.FOLDER / name / 'README.md'}")
    steps = list(choosing.downloaded())
    for name in dict.fromkeys(step.name for step in steps):
        print(f"{name}{_use([step for step in steps if step.name == name])}")
        print(f"  Model card: https://huggingface.co/{name.removeprefix(shipped.HUB)}")


def _use(steps: list[choosing.Step]) -> str:
    pairs = ", ".join(f"{step.source} to {step.target}" for step in steps)
    return f" (the default for {pairs})" if steps else " (only with --model)"
