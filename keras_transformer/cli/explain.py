"""The `explain` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from keras_transformer.cli.options import Into, ModelOrDefault, Prefix, chosen, opened
from keras_transformer.errors import InputError
from keras_transformer.plots.explanation import MAX_TOKENS, check_file_name

_TEXT_HELP = f"One sentence of up to {MAX_TOKENS['sentence']} tokens, taken as it is."


def explain(
    text: Annotated[str, typer.Argument(metavar="TEXT", help=_TEXT_HELP)],
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")],
    model: ModelOrDefault = None,
    target_lang: Into = None,
    prefix: Prefix = None,
) -> None:
    """Translate a sentence, and write a page that follows it through the model."""
    check_file_name(out)
    if not text.strip():
        raise InputError("TEXT is blank. Give a sentence.")
    explanation = opened(chosen(model), prefix, None, target_lang).explain(text)
    explanation.save(out)
    print(explanation.translation)
    print(f"Wrote {out}", file=sys.stderr)
