"""The `serve` command."""

import importlib.util
import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from keras_transformer import choosing
from keras_transformer.cli.options import (
    MODEL_HELP,
    EngineName,
    GlossaryFile,
    Into,
    MemoryFiles,
    Prefix,
    SkipBadMemory,
    check_files,
    chosen,
    opened,
    resources_for,
)
from keras_transformer.errors import InputError
from keras_transformer.exporting.ctranslate2_engine import CTranslate2Translator
from keras_transformer.exporting.loading import check_engine, ctranslate2_export
from keras_transformer.exporting.versions import versions
from keras_transformer.process import expect_callers, is_large, one_batch_on_each_core
from keras_transformer.serving.access import Keys
from keras_transformer.serving.options import (
    DEFAULT_NAME,
    checked_origins,
    is_loopback,
    listen,
    named,
)
from keras_transformer.serving.predict import PLAIN_SIGNATURES
from keras_transformer.serving.watcher import Signatures, VersionWatcher, warmed
from keras_transformer.shipped import is_published
from keras_transformer.translation.text_translator import TextTranslator


def serve(
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]MODEL",
            help=f"{MODEL_HELP} Give it once for each. The first is the default, and takes "
            "--target-lang, --prefix, --glossary and --memory. By default the languages choose.",
        ),
    ] = None,
    target_lang: Into = None,
    prefix: Prefix = None,
    engine: EngineName = None,
    glossary: GlossaryFile = None,
    memory: MemoryFiles = None,
    skip_bad_files: SkipBadMemory = False,
    name: Annotated[
        str, typer.Option(help="A lone model's NAME in /v1/models/NAME.")
    ] = DEFAULT_NAME,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8501,
    grpc_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Also serve TensorFlow Serving's gRPC API, here."),
    ] = None,
    api_keys: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,  # `Keys` says so better.
            help="Let in only callers with a key from this file, which has one on each line.",
        ),
    ] = None,
    rate_limit: Annotated[
        int | None,
        typer.Option(
            min=1, max=10**9, metavar="N", help="Requests a minute, for each key or address."
        ),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ORIGIN", help="Let this site's pages call the server. Give it once for each."
        ),
    ] = None,
) -> None:
    """Serve models: TensorFlow Serving's and LibreTranslate's APIs, our own, and a page."""
    places = {key: chosen(each) for key, each in named(model or [], name).items()}
    check_engine(engine)
    check_files(glossary, memory)
    if not places:
        choosing.check_no_prefix(prefix)
        [step] = choosing.announced(choosing.route(None, target_lang)).steps
        places = {name: step.place}
        if not target_lang and (back := choosing.on_this_machine(step.target, step.source)):
            places.setdefault(f"{back.source}-{back.target}", back.place)
        if is_published(step.place):  # It may write several languages.
            target_lang = target_lang or step.target
    keys, origins = Keys(api_keys) if api_keys else None, checked_origins(allow_origin or [])
    if grpc_port is not None and not importlib.util.find_spec("grpc"):
        raise InputError("--grpc-port needs gRPC. Install it: pip install grpcio")
    with (
        listen(host, port) as listener,
        nullcontext() if grpc_port is None else listen(host, grpc_port, "--grpc-port") as for_grpc,
    ):
        log = _start_log()
        if not keys and not is_loopback(listener):
            log.warning(
                "Warning: there is no authentication, so anyone who can reach %s can use the "
                "model. Give --api-keys.",
                host,
            )
        from keras_transformer.cli.serve import watched
        from keras_transformer.serving.access import Access, RateLimit
        from keras_transformer.serving.models import Served
        from keras_transformer.serving.request_queue import THREADS
        from keras_transformer.serving.server import make_server, run

        expect_callers(THREADS)
        if not any(is_published(each) or is_large(Path(each)) for each in places.values()):
            one_batch_on_each_core()
        first, *others = places
        versions = watched(
            first, places[first], prefix=prefix, target_lang=target_lang, engine=engine
        )
        translator = versions.current.translator
        if glossary or memory:  # If it has several languages and none is chosen, this says so.
            translator.for_task("translate")
        served = [
            Served(
                first,
                versions,
                resources_for(translator.settings.languages, glossary, memory, skip_bad_files),
            )
        ]
        served += [Served(each, watched(each, places[each], engine=engine)) for each in others]
        rate = RateLimit(rate_limit) if rate_limit else None
        access = Access(keys, rate, origins, host, is_loopback(listener))
        run(make_server(served, access, listener, for_grpc), listener)


def _start_log() -> logging.Logger:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    for name in ("uvicorn", "keras_transformer.serving"):
        log = logging.getLogger(name)
        log.handlers, log.propagate = [handler], False
        log.setLevel(logging.INFO)
    return log


def watched(name: str, place: Path | str, **options: Any) -> VersionWatcher:
    """`options` are those of `load_to_serve`."""
    if is_published(place):  # It has no versions to follow.
        return VersionWatcher(None, lambda _: load_to_serve(place, **options), name)
    has_ctranslate2 = any(map(ctranslate2_export, versions(Path(place)).values()))

    def load(version: Path) -> tuple[TextTranslator, Signatures]:
        # TensorFlow is not to be imported only to find that a copy has hardly begun.
        if has_ctranslate2 and not (ctranslate2_export(version) or _has_graph(version)):
            raise InputError(f"{version} holds no whole export. Copy it again.")
        return load_to_serve(version, **options)

    return VersionWatcher(Path(place), load, name)


def load_to_serve(
    place: Path | str,
    prefix: str | None = None,
    target_lang: str | None = None,
    engine: str | None = None,
) -> tuple[TextTranslator, Signatures]:
    translator = warmed(opened(place, prefix, None, target_lang, engine))
    if isinstance(translator, CTranslate2Translator) or not _has_graph(Path(place)):
        return translator, PLAIN_SIGNATURES
    from keras_transformer.exporting.saved_model import describe_signatures

    return translator, describe_signatures(Path(place))


def _has_graph(folder: Path) -> bool:
    return (folder / "saved_model.pb").is_file()
