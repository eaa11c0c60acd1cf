"""Reading a request's body within the limits, and noticing when its client has gone."""

import asyncio
import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import pydantic_core
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from keras_transformer.serving import limits
from keras_transformer.serving.limits import Refusal

T = TypeVar("T")
_GZIP = ("gzip", "x-gzip")
_AROUND_A_FILE = 2**16  # Bytes, for the rest of its form.


async def read_object(request: Request, example: str) -> dict[str, Any]:
    """The body as a JSON object, whatever its Content-Type says, so that `curl -d` works."""
    body = await read_body(request)
    if is_packed(request):
        body = await asyncio.to_thread(unpacked, body)
    return as_object(body, example)


def as_object(body: bytes, example: str) -> dict[str, Any]:
    body = body.removeprefix(codecs.BOM_UTF8)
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


async def read_body(
    request: Request, is_upload: bool = False, watch: Callable[[bytearray], None] | None = None
) -> bytes:
    """As it was sent, so perhaps packed. `watch` sees it each time that it grows."""
    seconds = limits.UPLOAD_SECONDS if is_upload else limits.BODY_SECONDS
    if _encoding(request) not in ("", "identity", *_GZIP):
        raise Refusal(415, "The body's Content-Encoding is not known. Send it plain, or as gzip.")
    _check_size(int(request.headers.get("content-length", 0)), is_upload)
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body), is_upload)  # A chunked body declares no length.
                if watch:
                    watch(body)
    except TimeoutError:
        raise Refusal(
            408, f"The body did not arrive within {seconds} seconds. Send it again."
        ) from None
    return bytes(body)


def is_packed(request: Request) -> bool:
    return _encoding(request) in _GZIP


def unpacked(body: bytes, is_upload: bool = False) -> bytes:
    try:
        with gzip.open(io.BytesIO(body)) as stream:
            body = stream.read(_most_bytes(is_upload) + 1)
    except (OSError, EOFError, zlib.error):
        raise Refusal(
            400, "The body is not whole gzip, as its Content-Encoding says. Pack it again."
        ) from None
    _check_size(len(body), is_upload)
    return body


def too_large_a_file(most: int) -> Refusal:
    return Refusal(413, f"The file is over the limit of {most / 10**6:g} MB. Send it in parts.")


def _encoding(request: Request) -> str:
    return request.headers.get("content-encoding", "").strip().lower()


def _most_bytes(is_upload: bool) -> int:
    return limits.UPLOAD_BYTES + _AROUND_A_FILE if is_upload else limits.BODY_BYTES


def _check_size(size: int, is_upload: bool) -> None:
    if size > (most := _most_bytes(is_upload)):
        if is_upload:
            raise too_large_a_file(limits.UPLOAD_BYTES)
        raise Refusal(
            413, f"The body is over the limit of {most:,} bytes. Send the text in several requests."
        )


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
