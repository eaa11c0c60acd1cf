"""The `generate` command: a language model goes on with a text, or replies to it."""

import re
import sys
import warnings
from typing import Annotated

import typer

from keras_transformer import shipped
from keras_transformer.decoding.sampling_checks import check_sampling
from keras_transformer.errors import InputError, printable
from keras_transformer.exporting.loading import is_language_model, load
from keras_transformer.translation.notices import EXAMPLE, cannot_generate

_MODEL_HELP = f"A Generator's export, or a Llama or GPT-2 checkpoint such as {EXAMPLE}."


def generate(
    prompt: Annotated[str, typer.Argument(metavar="PROMPT", show_default=False)],
    model: Annotated[str | None, typer.Option(metavar="MODEL", help=_MODEL_HELP)] = None,
    chat: Annotated[
        bool, typer.Option("--chat", help="Reply to PROMPT, in place of going on with it.")
    ] = False,
    temperature: Annotated[
        float, typer.Option(metavar="T", help="0 is greedy, and 1 samples by the probabilities.")
    ] = 0.0,
    top_p: Annotated[
        float, typer.Option(metavar="P", help="Sample only the likeliest tokens that add up to P.")
    ] = 1.0,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The same seed samples the same text.")
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(metavar="N", help="Stop after N new tokens. By default 256.")
    ] = None,
) -> None:
    """Continue a text with a language model, or chat with one. The text shows as it is written."""
    check_sampling(temperature, top_p, seed, max_tokens)
    if not prompt:
        raise InputError("PROMPT is empty. Give a text to continue or, with --chat, to reply to.")
    if model is None:
        raise InputError(f"Name a language model with --model, such as {EXAMPLE}.")
    place = shipped.locate(model)
    if not is_language_model(place):
        raise cannot_generate(model)
    if temperature == 0 and (top_p < 1 or seed is not None):
        print("Warning: --top-p and --seed need a --temperature above 0.", file=sys.stderr)
    print(f"Loading {place}...", file=sys.stderr)
    pieces = load(place).stream(prompt, chat, temperature, top_p, seed, max_tokens)
    with warnings.catch_warnings(record=True) as noticed:  # Not in the middle of a line.
        for piece in pieces:
            print(shown(piece), end="", flush=True)
    print(flush=True)
    for warning in noticed:
        print(f"Warning: {warning.message}", file=sys.stderr)


def shown(text: str) -> str:
    """Lines and tabs stay, and anything else that a terminal would obey is spelled out."""
    return re.sub("[^\n\t]+", lambda line: printable(line[0]), text)
