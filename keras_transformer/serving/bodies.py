"""A request's body, within the limits, and its fields: in JSON, in a form or in the address."""

import asyncio
import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl

import pydantic_core
from python_multipart import FormParser
from python_multipart.multipart import parse_options_header
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from keras_transformer.serving import limits
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.service import Service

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


def too_large_a_file() -> Refusal:
    """It names both limits, since a large body is refused before its file's kind is known."""
    return Refusal(
        413,
        f"The file is over the limit of {limits.TEXT_FILE_BYTES / 10**6:g} MB, or "
        f"{limits.UPLOAD_BYTES / 10**6:g} MB for a Word file. Send it in parts.",
    )


def _encoding(request: Request) -> str:
    return request.headers.get("content-encoding", "").strip().lower()


def _most_bytes(is_upload: bool) -> int:
    return limits.UPLOAD_BYTES + _AROUND_A_FILE if is_upload else limits.BODY_BYTES


def _check_size(size: int, is_upload: bool) -> None:
    if size > (most := _most_bytes(is_upload)):
        if is_upload:
            raise too_large_a_file()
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


_FORM = re.compile(rb"[\w.%\[\]-]+=")  # `curl -d` calls JSON a form too, so the body decides.
_SHORT_FORM = 2**14  # Bytes. Less than this is quicker to read than to pass to a thread.
_CHUNK = 2**16
# A key that comes before the file. It only gives priority: the whole form is checked later.
_EARLY_KEY = re.compile(rb'name="?api_key"?\r\n(?:[^\r\n]+\r\n){0,3}\r\n([!-~]+)\r\n')
_EARLY = 2**12  # Bytes.

logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # It would quote a bad form.


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes


class Fields(NamedTuple):
    address: dict[str, Any]
    body: dict[str, Any]
    is_json: bool

    @property
    def all(self) -> dict[str, Any]:
        return self.address | self.body


async def read_fields(
    service: Service, request: Request, example: str, is_upload: bool = False
) -> Fields:
    """Of a field that is repeated, the first counts. The caller is not yet known to have a key."""
    access, arrivals = service.access, service.arrivals
    address = _urlencoded(request.scope["query_string"])
    kind, options = parse_options_header(request.headers.get("content-type"))

    def parsed(body: bytes) -> Fields:
        body = unpacked(body, is_upload) if is_packed(request) else body
        if kind.lower() == b"multipart/form-data":
            found = _multipart(body, options.get(b"boundary"))
        elif is_upload:
            raise Refusal(400, f"Send the file in a multipart form, as with: {example}")
        elif address and not body:
            found = {}
        elif _FORM.match(body) and kind.lower() != b"application/json":
            found = _urlencoded(body)
        else:
            return Fields(address, as_object(body, example), is_json=True)
        return Fields(address, found, is_json=False)

    def watch(body: bytearray) -> None:
        if not arrival.is_trusted and (key := _EARLY_KEY.search(body, 0, _EARLY)):
            arrival.is_trusted = access.trusts(request, key[1].decode())
        arrivals.grow(arrival, len(body))

    async with arrivals.place(access.trusts(request, address.get("api_key"))) as arrival:
        body = await read_body(request, is_upload, watch)
        if len(body) < _SHORT_FORM and not is_packed(request):
            return parsed(body)
        async with arrivals.turn(arrival):
            return await asyncio.to_thread(parsed, body)


def _urlencoded(data: bytes) -> dict[str, Any]:
    try:
        pairs = parse_qsl(data.decode(), True, errors="strict", max_num_fields=limits.FIELDS)
    except UnicodeDecodeError:
        raise _not_utf_8() from None
    except ValueError:
        raise _too_many() from None
    return {name: _with_lf(value) for name, value in reversed(pairs)}


def _multipart(body: bytes, boundary: bytes | None) -> dict[str, Any]:
    parts: list[Any] = []
    ended: list[bool] = []
    try:
        parser = FormParser(
            "multipart/form-data",
            parts.append,
            parts.append,
            lambda: ended.append(True),
            boundary,
            config={"MAX_MEMORY_FILE_SIZE": len(body)},  # So none of it goes to disk.
        )
        for start in range(0, len(body), _CHUNK):
            parser.write(body[start : start + _CHUNK])
            if len(parts) > limits.FIELDS:
                raise _too_many()
    except ValueError:
        ended.clear()
    if not ended:
        raise Refusal(400, "The multipart form is damaged or cut short. Send it again.")
    return {part.field_name.decode(errors="replace"): _value(part) for part in reversed(parts)}


def _value(part: Any) -> str | Upload:
    if hasattr(part, "file_object"):
        return Upload(part.file_name.decode(errors="replace"), part.file_object.getvalue())
    try:
        return _with_lf((part.value or b"").decode())
    except UnicodeDecodeError:
        raise _not_utf_8() from None


def _with_lf(text: str) -> str:
    """A browser sends each line end of a form as CR LF."""
    return text.replace("\r\n", "\n")


def _not_utf_8() -> Refusal:
    return Refusal(400, "A field is not UTF-8. Encode the text as UTF-8.")


def _too_many() -> Refusal:
    return Refusal(400, f"The form has over {limits.FIELDS:,} fields. Send a list as JSON.")
