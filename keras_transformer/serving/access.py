"""Who is let in: a caller with a key, if there are keys, who keeps to the rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request

from keras_transformer.serving.keys import Keys
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.rates import RateLimit
from keras_transformer.serving.sites import other_site

_BEARER = "Send it in the header Authorization: Bearer KEY."


@dataclass(frozen=True)
class Access:
    keys: Keys | None = None
    rate: RateLimit | None = None
    origins: Sequence[str] = ()  # Of other sites, whose pages may call.
    host: str = "127.0.0.1"  # As --host gives it.
    on_loopback: bool = True

    def trusts(self, request: Request, field: Any) -> bool:
        """Whether what has come of a request would let it in. It counts against no rate."""
        return not self.keys or any(map(self.keys.holder, _keys_in(request, field)))

    async def admit(self, authorization: str, address: str) -> None:
        """A caller of our own API or of Serving's, over HTTP or gRPC."""
        key = _bearer(authorization)
        if not await self._is_let_in([key], address):
            cause = "The API key is not valid." if key else "This server needs an API key."
            raise Refusal(401, f"{cause} {_BEARER}", {"WWW-Authenticate": "Bearer"})

    async def admit_request(self, request: Request) -> None:
        self._check_origin(request)
        await self.admit(request.headers.get("authorization", ""), _address(request))

    async def admit_libre(self, request: Request, field: Any) -> None:
        """A client of LibreTranslate, which expects other statuses."""
        self._check_origin(request)
        keys = _keys_in(request, field)
        if await self._is_let_in(keys, _address(request)):
            return
        if any(keys):
            raise Refusal(403, "Invalid API key. Check it, or ask the server's owner for another.")
        raise Refusal(400, 'This server needs an API key. Send it in the field "api_key".')

    async def _is_let_in(self, given: list[str], address: str) -> bool:
        holder = await self.keys.settled_holder(given) if self.keys else None
        if self.rate:
            self.rate.count(holder or address)  # So wrong keys count against their address.
        return bool(holder) or not self.keys

    def _check_origin(self, request: Request) -> None:
        """CORS hides an answer from another site's page, which could still set the model work."""
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        if origin and site in ("cross-site", "same-site") and not {origin, "*"} & {*self.origins}:
            raise other_site()


def _keys_in(request: Request, field: Any) -> list[str]:
    return [_bearer(request.headers.get("authorization", "")), str(field or "").strip()]


def _bearer(authorization: str) -> str:
    scheme, _, key = authorization.strip().partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""


def _address(request: Request) -> str:
    return request.client.host if request.client else ""
