"""Running the application on uvicorn until a signal ends it."""

import logging
import signal
import socket
import warnings

import uvicorn

from keras_transformer.serving import limits
from keras_transformer.serving.app import create_app
from keras_transformer.serving.listening import url_of
from keras_transformer.serving.watcher import VersionWatcher
from keras_transformer.translation.aids import Aids

log = logging.getLogger(__name__)


def make_server(name: str, versions: VersionWatcher, aids: Aids | None = None) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(name, versions, aids),
        access_log=False,  # An address can hold a user's text.
        log_config=None,
        log_level="warning",
        server_header=False,
        timeout_keep_alive=75,  # Longer than load balancers keep an idle connection.
        timeout_graceful_shutdown=limits.SHUTDOWN_SECONDS,
        ws="none",
    )
    return uvicorn.Server(config)


def run(name: str, versions: VersionWatcher, listener: socket.socket, aids: Aids) -> None:
    """SIGTERM and Ctrl-C finish the open requests, and then this returns."""
    warnings.filterwarnings("ignore", "Truncated:")  # The answer says so, to whom it concerns.
    server = make_server(name, versions, aids)
    for number in (signal.SIGTERM, signal.SIGINT):
        # uvicorn raises the signal again when it is done, which by default would kill the process.
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    log.info("Serving version %d of '%s' at %s", versions.current.number, name, url_of(listener))
    server.run([listener])
    log.info("Stopped.")
