"""A request's fields, wherever a client of LibreTranslate puts them: JSON, a form, the address."""

import asyncio
import logging
import re
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from python_multipart import FormParser
from python_multipart.multipart import parse_options_header
from starlette.requests import Request

from keras_transformer.serving import limits
from keras_transformer.serving.exchange import as_object, is_packed, read_body, unpacked
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.service import Service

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
