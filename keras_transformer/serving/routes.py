"""What the routes that take a JSON object and give one have in common."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

from keras_transformer.serving.exchange import read_object, while_connected
from keras_transformer.serving.limits import Refusal

Body = TypeVar("Body", bound=BaseModel)


class Problem(BaseModel):
    error: str


def strictly(**example: Any) -> ConfigDict:
    """The `model_config` of a request's body."""
    return ConfigDict(strict=True, extra="forbid", json_schema_extra={"example": example})


def add_route(
    app: FastAPI,
    name: str,
    body: type[Body],
    response: type[BaseModel],
    respond: Callable[[Body], Coroutine[Any, Any, str]],
) -> None:
    """`POST /name`. It is described by the docstring of `respond`, which returns JSON."""
    # FastAPI would read a body of any size, and only under a JSON Content-Type. So the route reads
    # its own, and describes it to OpenAPI here.
    schema = body.model_json_schema()
    content, example = {"application/json": {"schema": schema}}, to_json(schema["example"]).decode()
    problems = {400: "Bad input", 413: "Over a limit of size", 503: "The queue is full"}

    @app.post(
        f"/{name}",
        name=name,
        description=respond.__doc__,
        response_model=response,
        responses={code: {"model": Problem, "description": why} for code, why in problems.items()},
        openapi_extra={"requestBody": {"required": True, "content": content}},
    )
    async def route(request: Request) -> Response:
        try:
            asked = body.model_validate(await read_object(request, example))
        except ValidationError as error:
            first = error.errors()[0]
            raise Refusal(
                400,
                f'"{str(first["loc"][0])[:40]}": {first["msg"]}. The fields are '
                f"{', '.join(body.model_fields)}, as in {example}",
            ) from None
        answer = await while_connected(request, respond(asked))
        return Response(answer, media_type="application/json")
