"""The application: the two APIs, the page, health and metrics, and one form for every error."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import resources
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from keras_transformer import __version__
from keras_transformer.errors import InputError
from keras_transformer.serving.exchange import json_response
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.metrics import Measured, Metrics
from keras_transformer.serving.predict import add_predict_routes
from keras_transformer.serving.reading import add_reading_routes
from keras_transformer.serving.request_queue import RequestQueue
from keras_transformer.serving.translate import add_translate_route
from keras_transformer.serving.watcher import VersionWatcher
from keras_transformer.translation.aids import Aids

_PAGE_FILES = {
    "/": ("serving/page.html", "text/html"),
    "/static/page.css": ("serving/page.css", "text/css"),
    "/static/page.js": ("serving/page.js", "text/javascript"),
    "/static/viewer.css": ("plots/viewer.css", "text/css"),
    "/static/viewer.js": ("plots/viewer.js", "text/javascript"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:",
    "Cache-Control": "no-cache",
}


def create_app(name: str, versions: VersionWatcher, aids: Aids | None = None) -> FastAPI:
    metrics = Metrics()
    metrics.version.set_function(lambda: versions.current.number)
    metrics.broken_versions.set_function(lambda: len(versions.broken))
    queue = RequestQueue(metrics)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with versions.watching():
            async with queue.running():
                yield

    app = FastAPIOffline(
        title="keras-transformer",
        version=__version__,
        description=f"TensorFlow Serving's REST API is here too, under `/v1/models/{name}`.",
        redoc_url=None,
        static_url="/static/docs",
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
    )
    app.add_middleware(Measured, metrics=metrics)
    for kind in (Refusal, InputError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _error_response)
    add_translate_route(app, versions, queue, aids or Aids())
    add_reading_routes(app, versions, queue)
    add_predict_routes(app, name, versions, queue)
    for path, (file, media_type) in _PAGE_FILES.items():
        _add_file(app, path, file, media_type)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Answers once a model is loaded and warm, and says which."""
        version = versions.current
        settings = version.translator.settings
        languages = {"source_lang": settings.source_lang, "target_lang": settings.target_lang}
        return {"status": "ok", "name": name, "version": version.number, **languages}

    @app.get("/metrics", response_class=Response)
    async def prometheus_metrics() -> Response:
        """Requests, batches, the queue and the process, in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app


def _add_file(app: FastAPI, path: str, file: str, media_type: str) -> None:
    content = resources.files("keras_transformer").joinpath(file).read_bytes()

    @app.get(path, include_in_schema=False)
    async def send() -> Response:
        return Response(content, headers=_PAGE_HEADERS, media_type=media_type)


async def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, ClientDisconnect):
        return Response(status_code=499)  # Only the metrics see it. The number is nginx's.
    if isinstance(error, HTTPException):
        message = f"{error.detail}. See /docs for the routes and their methods."
        response = json_response({"error": message}, error.status_code)
        response.headers.update(error.headers or {})
        return response
    status = error.status if isinstance(error, Refusal) else 400
    response = json_response({"error": str(error)}, status)
    if status == 503:
        response.headers["Retry-After"] = "1"
    return response
