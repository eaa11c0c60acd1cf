"""Reading a request's JSON within the limits, and noticing when its client has gone."""

import asyncio
import codecs
from collections.abc import Coroutine
from typing import Any, TypeVar

import pydantic_core
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from keras_transformer.serving import limits
from keras_transformer.serving.limits import Refusal

T = TypeVar("T")


async def read_object(request: Request, example: str) -> dict[str, Any]:
    """The body as a JSON object, whatever its Content-Type says, so that `curl -d` works."""
    body = (await _read_body(request)).removeprefix(codecs.BOM_UTF8)
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in body[:2]:
        raise Refusal(400, "The body looks like UTF-16. Send JSON encoded as UTF-8.")
    try:
        # Unlike the standard library's, this parser refuses lone surrogates and deep nesting.
        value = pydantic_core.from_json(body.decode(), cache_strings=False)
    except UnicodeDecodeError as error:
        raise Refusal(
            400, f"Byte {error.start} of the body is not UTF-8. Send JSON encoded as UTF-8."
        ) from None
    except ValueError as error:
        raise Refusal(400, f"The body is not valid JSON: {error}. Send like {example}") from None
    if not isinstance(value, dict):
        raise Refusal(400, f"The body must be a JSON object, like {example}")
    return value


async def _read_body(request: Request) -> bytes:
    def check(size: int) -> None:
        if size > limits.BODY_BYTES:
            raise Refusal(
                413,
                f"The body is over the limit of {limits.BODY_BYTES:,} bytes. "
                "Send the text in several requests.",
            )

    check(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                check(len(body))  # A chunked body declares no length.
    except TimeoutError:
        raise Refusal(
            408, f"The body did not arrive within {limits.BODY_SECONDS} seconds. Send it again."
        ) from None
    return bytes(body)


async def while_connected(request: Request, work: Coroutine[Any, Any, T]) -> T:
    """Await `work`, but cancel it if the client hangs up. The body must have been read."""
    working, hang_up = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, hang_up], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        hang_up.cancel()


def json_response(value: Any, status: int = 200) -> Response:
    return Response(pydantic_core.to_json(value), status, media_type="application/json")
