"""Running the application on uvicorn until a signal ends it."""

import logging
import signal
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext

import uvicorn
from fastapi import FastAPI

from keras_transformer.serving import libre_languages, limits
from keras_transformer.serving.access import Access
from keras_transformer.serving.app import create_app
from keras_transformer.serving.libre_languages import language, targets_by_source
from keras_transformer.serving.models import Models, Served
from keras_transformer.serving.options import address_of
from keras_transformer.serving.service import Service
from keras_transformer.serving.watcher import settle_memory

# How long one thread's Python may keep the others waiting. A request waits so dozens of times.
_TURN_SECONDS = 0.0005

log = logging.getLogger(__name__)


def make_server(
    served: Sequence[Served],
    access: Access,
    listener: socket.socket,
    grpc_listener: socket.socket | None = None,
) -> uvicorn.Server:
    service = Service(Models(served), access)
    languages = list(targets_by_source(service.models))
    for code in languages:
        language(code)  # The table of names loads now, so that no request waits for it.
    libre_languages.prepare(languages)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        grpc_address = grpc_listener and address_of(grpc_listener)
        grpc = _grpc(service, grpc_listener)
        async with service.running(), grpc:
            for each in served:
                number, address = each.versions.current.number, address_of(listener)
                log.info("Serving version %d of '%s' at http://%s", number, each.name, address)
            if grpc_address:
                log.info("gRPC is at %s", grpc_address)
            yield

    config = uvicorn.Config(
        create_app(service, lifespan),
        access_log=False,  # An address can hold a user's text, or a key.
        lifespan="on",
        log_config=None,
        log_level="warning",
        server_header=False,
        timeout_keep_alive=75,  # Longer than load balancers keep an idle connection.
        timeout_graceful_shutdown=limits.SHUTDOWN_SECONDS,
        ws="none",
    )
    return uvicorn.Server(config)


def _grpc(service: Service, listener: socket.socket | None) -> AbstractAsyncContextManager:
    if listener is None:
        return nullcontext()
    from keras_transformer.serving.grpc_api import serving_grpc  # It needs an extra.

    return serving_grpc(service, listener)


def run(server: uvicorn.Server, listener: socket.socket) -> None:
    """SIGTERM and Ctrl-C finish the open requests, and then this returns."""
    sys.setswitchinterval(_TURN_SECONDS)
    settle_memory()
    for number in (signal.SIGTERM, signal.SIGINT):
        # uvicorn raises the signal again when it is done, which by default would kill the process.
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    server.run([listener])
    log.info("Stopped.")
