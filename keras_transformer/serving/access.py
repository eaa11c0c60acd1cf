"""Who is let in: a caller with a key, if there are keys, who keeps to the rate.

No key, nor a part of one, is ever shown. With no keys, other sites' pages are kept away.
"""

import asyncio
import codecs
import hashlib
import hmac
import ipaddress
import logging
import math
import re
from collections import OrderedDict, deque
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from keras_transformer.errors import InputError
from keras_transformer.serving.limits import Refusal

_MINUTE = 60


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._most = per_minute
        self._times: OrderedDict[Hashable, deque[float]] = OrderedDict()  # The idlest first.

    def count(self, caller: Hashable) -> None:
        """A request that is refused is not counted, so waiting as told always works."""
        now = monotonic()
        while self._times and next(iter(self._times.values()))[-1] <= now - _MINUTE:
            self._times.popitem(last=False)
        times = self._times.setdefault(caller, deque(maxlen=self._most))
        if len(times) == self._most and (wait := math.ceil(times[0] + _MINUTE - now)) > 0:
            raise Refusal(
                429,
                f"Too many requests: the limit is {self._most:,} a minute. Try again in {wait} s.",
                {"Retry-After": str(wait)},
            )
        times.append(now)
        self._times.move_to_end(caller)


SAVE_SECONDS = 2.0  # For an editor to put the file back.

_POLL_SECONDS = 0.05
_MOST_BYTES = 2**20
_COMMENT = re.compile(r"(^|\s)#.*")
_KEY = re.compile(r"[!-~]+")  # What a header can carry.

log = logging.getLogger(__name__)


class Keys:
    def __init__(self, path: Path) -> None:
        self._path = path.expanduser()
        self._stamp = self._stamp_now()
        self._digests, problems = self._read()
        if problems:
            raise InputError(problems[0])
        self._is_readable = True
        self._awaited: dict[bytes, float] = {}  # Keys that have gone, and until when to wait.

    def holder(self, key: str) -> bytes | None:
        """What stands for a key that is in the file. The time taken says nothing about any."""
        self._refresh()
        digest = _digest(key)
        matches = sum(hmac.compare_digest(digest, each) for each in self._digests)
        return digest if matches else None

    async def settled_holder(self, keys: Sequence[str]) -> bytes | None:
        """The same for the first good key of these, once a save that may be under way has ended.

        While an editor saves, the file may be missing, empty or cut short. So a key that has only
        just gone is neither let in nor refused: its request waits to see if it comes back.
        """
        while not (holder := next(filter(None, map(self.holder, keys)), None)):
            if all(self._awaited.get(_digest(key), 0) <= monotonic() for key in keys):
                break
            await asyncio.sleep(_POLL_SECONDS)
        return holder

    def _refresh(self) -> None:
        # What made the file unreadable may pass without a change to it.
        if (stamp := self._stamp_now()) == self._stamp and self._is_readable:
            return
        self._stamp, before = stamp, self._digests
        try:
            # A slip on one line must not keep a key alive that was taken off another.
            self._digests, problems = self._read()
        except InputError as error:
            if self._is_readable:
                log.warning("%s Until then, nobody can get in.", error)
            self._digests, self._is_readable = set(), False
        else:
            self._is_readable = True
            log.info("Read the key file again. Keys: %d.", len(self._digests))
            for problem in problems[:5]:
                log.warning("%s", problem)
        self._awaited |= dict.fromkeys(before - self._digests, monotonic() + SAVE_SECONDS)

    def _stamp_now(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _read(self) -> tuple[set[bytes], list[str]]:
        digests, problems = set(), []
        for number, line in enumerate(self._text().splitlines(), start=1):
            key = _COMMENT.sub("", line.replace("\ufeff", "")).strip()
            if _KEY.fullmatch(key):
                digests.add(_digest(key))
            elif key:
                problems.append(
                    f"Line {number} of {self._path} is not a key. Write one on each line, in "
                    "ASCII and with no spaces. A note may follow it, after ' #'."
                )
        if not digests:
            problems.append(f"{self._path} has no key, so nobody can get in. Write one a line.")
        return digests, problems

    def _text(self) -> str:
        try:
            # The name is not quoted unless it is a file's: it may be a key, given by mistake.
            if not self._path.is_file():
                raise InputError(
                    "The file of --api-keys does not exist, or is a folder. Give a file with a "
                    "key on each line."
                )
            with self._path.open("rb") as file:
                data = file.read(_MOST_BYTES + 1)
        except OSError as error:
            raise InputError(
                f"Cannot read the file of --api-keys: {error.strerror}. Check its permissions."
            ) from None
        if len(data) > _MOST_BYTES:
            raise InputError(f"{self._path} is over 1 MiB. Give a file with a key on each line.")
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if is_wide else "utf-8", "replace")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()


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
