"""Keeping other sites' pages away from a server that has no keys."""

import ipaddress
import re
from collections.abc import Sequence
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from keras_transformer.serving.limits import Refusal

# No site can have a name with no dot, or under these, in the public DNS.
_PRIVATE = re.compile(r"[^.]+|.+\.(local|internal|home\.arpa)")


def other_site() -> Refusal:
    return Refusal(403, "Other sites' pages are not let in. Name this one in --allow-origin.")


class OwnSiteOnly:
    """Middleware that checks Host and Origin.

    A site can point its own name at this machine (DNS rebinding). Its page is then of the same
    origin as the server, and only the name gives it away.
    """

    def __init__(self, app: ASGIApp, origins: Sequence[str], host: str, on_loopback: bool) -> None:
        self.app = app
        self._origins = origins
        self._names = {"", "localhost", _name(host), *map(_name, origins)}
        self._on_loopback = on_loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and "*" not in self._origins:
            headers = Headers(scope=scope)
            self._check(headers.get("host", "").lower(), headers.get("origin", "").lower())
        await self.app(scope, receive, send)

    def _check(self, host: str, origin: str) -> None:
        is_ours = self._is_ours(_name(host))
        # On a network, programs call by names that we cannot know. A page that posts has an Origin.
        if self._on_loopback and not is_ours:
            raise Refusal(
                403,
                "The server has no API keys, so it does not answer to this Host. Call it as "
                "localhost, name the site in --allow-origin, or give --api-keys.",
            )
        is_own_page = is_ours and origin in (f"http://{host}", f"https://{host}")
        if origin and not is_own_page and origin not in self._origins:
            raise other_site()

    def _is_ours(self, name: str) -> bool:
        with suppress(ValueError):
            ipaddress.ip_address(name)
            return True  # An address cannot be pointed elsewhere.
        is_private = not self._on_loopback and bool(_PRIVATE.fullmatch(name))
        return name in self._names or name.endswith(".localhost") or is_private


def _name(site: str) -> str:
    """Without scheme and port."""
    return re.sub(r"^[a-z0-9+.-]+://|:\d+$", "", site.lower()).strip("[]").removesuffix(".")
