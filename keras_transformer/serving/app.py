"""The application: the APIs, the page, health and metrics."""

from collections.abc import Callable
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from keras_transformer.serving.access import OwnSiteOnly
from keras_transformer.serving.files import add_file_routes
from keras_transformer.serving.libretranslate import add_libre_routes
from keras_transformer.serving.long_texts import add_reading_routes
from keras_transformer.serving.metrics import Measured
from keras_transformer.serving.models import Served
from keras_transformer.serving.predict import add_predict_routes
from keras_transformer.serving.routes import Answered, error_response
from keras_transformer.serving.service import Service
from keras_transformer.serving.translate import add_attention_route, add_translate_route
from keras_transformer.version import __version__


def create_app(service: Service, lifespan: Callable[[FastAPI], Any]) -> FastAPI:
    access, default = service.access, service.models.default
    app = FastAPIOffline(
        title="keras-transformer",
        version=__version__,
        description="TensorFlow Serving's REST API is here too, under `/v1/models/NAME`.",
        redoc_url=None,
        static_url="/static/docs",
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
        # This only gives /docs a field for the key. Each route checks it in its protocol's way.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if access.keys else [],
    )
    app.add_exception_handler(HTTPException, error_response)
    if not access.keys:
        app.add_middleware(OwnSiteOnly, access.origins, access.host, access.on_loopback)
    app.add_middleware(Answered)
    if access.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Content-Type", "Content-Encoding"],
            expose_headers=["Retry-After", "Content-Disposition"],
        )
    app.add_middleware(Measured, metrics=service.metrics)
    add_translate_route(app, service)
    add_attention_route(app, service)
    add_reading_routes(app, service)
    add_libre_routes(app, service)
    add_file_routes(app, service)
    add_predict_routes(app, service)
    add_page(app)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Answers once the models are loaded and warm, and says which. The default one is first."""
        version = default.versions.current
        source, target = version.translator.settings.languages
        return {
            "status": "ok",
            "name": default.name,
            "version": version.number,
            "source_lang": source,
            "target_lang": target,
            "key_required": bool(access.keys),
            "models": list(map(_about, service.models.all)),
            "through_english": [
                {"source_lang": x.languages[0], "target_lang": x.languages[1], "model": x.name}
                for x in service.models.directions()
                if x.before
            ],
        }

    @app.get("/metrics", response_class=Response)
    async def prometheus_metrics(request: Request) -> Response:
        """Requests, batches, the queue and the process, in Prometheus's text format."""
        if access.keys:  # With none, watching a server uses up no rate.
            await access.admit_request(request)
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app


def _about(served: Served) -> dict[str, Any]:
    version = served.versions.current
    return {
        "name": served.name,
        "version": version.number,
        "tasks": version.tasks,
        "languages": [{"source_lang": x, "target_lang": y} for x, y in version.directions],
    }


_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:",
    "Cache-Control": "no-cache",
}


def add_page(app: FastAPI) -> None:
    package = resources.files("keras_transformer")
    own, plots = package / "serving" / "static", package / "plots"
    _add_file(app, "/", own / "page.html")
    for file in (*own.iterdir(), plots / "viewer.css", plots / "viewer.js"):
        if file.name.endswith((".css", ".js")):
            _add_file(app, f"/static/{file.name}", file)


def _add_file(app: FastAPI, path: str, file: Traversable) -> None:
    content, media_type = file.read_bytes(), _MEDIA_TYPES[file.name.rpartition(".")[2]]

    @app.get(path, include_in_schema=False)
    async def send() -> Response:
        return Response(content, headers=_HEADERS, media_type=media_type)
