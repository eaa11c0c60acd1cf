"""The `serve` command."""

import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from keras_transformer.cli.options import ModelOrDefault, Prefix, chosen
from keras_transformer.errors import InputError
from keras_transformer.serving.listening import is_loopback, listen
from keras_transformer.startup import import_tensorflow

if TYPE_CHECKING:
    from keras_transformer.translation.text_translator import TextTranslator


def serve(
    model: ModelOrDefault = None,
    prefix: Prefix = None,
    name: Annotated[str, typer.Option(help="The NAME in /v1/models/NAME.")] = "translator",
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8501,
) -> None:
    """Serve a model over HTTP: TensorFlow Serving's REST API, /translate, and a page."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(
            f"The name {name!r} does not suit a URL. Use letters, digits, '_', '.' and '-'."
        )
    place = chosen(model)
    with listen(host, port) as listener:
        log = _start_log()
        if not is_loopback(listener):
            log.warning(
                "Warning: there is no authentication, so anyone who can reach %s can use the "
                "model. Put a proxy that checks callers in front of it.",
                host,
            )
        import_tensorflow()
        from keras_transformer.saving.finding import find_folder
        from keras_transformer.serving.server import run
        from keras_transformer.serving.watcher import VersionWatcher

        run(name, VersionWatcher(find_folder(place, prefix), load_to_serve), listener)


def load_to_serve(folder: Path) -> tuple["TextTranslator", dict[str, Any]]:
    from keras_transformer.saving import load
    from keras_transformer.saving.signatures import describe_signatures
    from keras_transformer.serving.watcher import warmed

    return warmed(load(folder)), describe_signatures(folder)


def _start_log() -> logging.Logger:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    for name in ("uvicorn", "keras_transformer.serving"):
        log = logging.getLogger(name)
        log.handlers, log.propagate = [handler], False
        log.setLevel(logging.INFO)
    return log
