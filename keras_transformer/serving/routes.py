"""What routes have in common, and one form for every error. No log quotes a request."""

import logging
import traceback
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from keras_transformer.errors import InputError
from keras_transformer.serving.access import Access
from keras_transformer.serving.bodies import json_response, read_object, while_connected
from keras_transformer.serving.limits import Refusal

log = logging.getLogger(__name__)


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, InputError):
        return Refusal(400, str(error).replace("--target-lang", '"target_lang"'))
    if isinstance(error, HTTPException):
        message = f"{error.detail}. See /docs for the routes and their methods."
        return Refusal(error.status_code, message, dict(error.headers or {}))
    cause = type(error).__name__  # Its message might quote the text.
    log.error(
        "A request failed (%s).\n%s", cause, "".join(traceback.format_tb(error.__traceback__))
    )
    return Refusal(500, f"The server failed ({cause}). Its log says where.")


async def error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, ClientDisconnect):
        return Response(status_code=499)  # Only the metrics see it. The number is nginx's.
    refusal = as_refusal(error)
    response = json_response({"error": str(refusal)}, refusal.status)
    response.headers.update(refusal.headers)
    return response


class Answered:
    """Middleware that answers every error. uvicorn would log an unforeseen one's message."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self.app(scope, receive, send)
        except Exception as error:
            if scope["type"] != "http":
                raise
            await (await error_response(Request(scope), error))(scope, receive, send)


Body = TypeVar("Body", bound=BaseModel)
Respond = Callable[[Body], Coroutine[Any, Any, str | bytes]]  # It returns JSON.

_PROBLEMS = {
    400: "Bad input",
    401: "A missing or wrong key",
    413: "Over a limit of size",
    429: "Over the limit of rate",
    503: "The queue is full",
}


class Problem(BaseModel):
    error: str


def strictly(**example: Any) -> ConfigDict:
    """The `model_config` of a request's body."""
    return ConfigDict(strict=True, extra="forbid", json_schema_extra={"example": example})


def model_field() -> Any:
    return Field(None, description="A name from /health. By default the first model that suits.")


def example_of(body: type[BaseModel]) -> str:
    extra: Any = body.model_config["json_schema_extra"]
    return to_json(extra["example"]).decode()


def described(
    body: type[BaseModel],
    response: type[BaseModel],
    media_type: str = "application/json",
    example: dict[str, str] | None = None,
) -> dict[str, Any]:
    """FastAPI would read a body of any size, and only under its own Content-Type.

    So a route reads its own, and these arguments describe it to OpenAPI.
    """
    schema = body.model_json_schema()
    for name, value in (example or {}).items():  # A form's fields are filled in one by one.
        schema["properties"][name]["example"] = value
    content = {media_type: {"schema": schema}}
    return {
        "response_model": response,
        "responses": {n: {"model": Problem, "description": why} for n, why in _PROBLEMS.items()},
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
    }


def validated(body: type[Body], fields: dict[str, Any]) -> Body:
    try:
        return body.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise Refusal(
            400,
            f'"{str(first["loc"][0])[:40]}": {first["msg"]}. The fields are '
            f"{', '.join(body.model_fields)}, as in {example_of(body)}",
        ) from None


async def answered(request: Request, work: Coroutine[Any, Any, str | bytes]) -> Response:
    return Response(await while_connected(request, work), media_type="application/json")


def add_route(
    app: FastAPI,
    access: Access,
    name: str,
    body: type[Body],
    response: type[BaseModel],
    respond: Respond[Body],
) -> None:
    """`POST /name`. It is described by the docstring of `respond`."""

    @app.post(f"/{name}", name=name, description=respond.__doc__, **described(body, response))
    async def route(request: Request) -> Response:
        await access.admit_request(request)
        asked = validated(body, await read_object(request, example_of(body)))
        return await answered(request, respond(asked))
