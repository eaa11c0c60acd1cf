"""What the command line says of models, origins and ports, checked before anything loads."""

import errno
import ipaddress
import re
import socket
from collections.abc import Sequence
from pathlib import Path

from keras_transformer import shipped
from keras_transformer.errors import InputError

DEFAULT_NAME = "translator"
_NAME = re.compile(r"\w[\w.-]*")
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/?#*\s]+")


def named(models: Sequence[str], first_name: str) -> dict[str, str]:
    """From each name to its MODEL. `first_name` is that of --name."""
    _check_name(first_name)
    found: dict[str, str] = {}
    for given in models:
        name, model = _split(given)
        if name is None:
            takes_it = not found and (len(models) == 1 or first_name != DEFAULT_NAME)
            name = first_name if takes_it else _own_name(model)
        _check_name(name)
        if name in found:
            raise InputError(
                f"Two models are called {name!r}. Give one another name: --model NAME={model}"
            )
        found[name] = model
    return found


def checked_origins(origins: Sequence[str]) -> list[str]:
    """As a browser spells them."""
    found = [each.lower().removesuffix("/") for each in origins]
    for each in found:
        if not _ORIGIN.fullmatch(each):
            raise InputError(
                f"{each!r} is not an origin. Give --allow-origin one with no path, such as "
                "https://wiki.example.org, or '*' for all."
            )
    return [re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", each) for each in found]


def _split(given: str) -> tuple[str | None, str]:
    name, sign, model = given.partition("=")
    if not sign or "/" in name or Path(given).is_dir():  # Such as runs/lr=0.1.
        return None, given
    if not model:
        raise InputError(f"--model {given} names no model. Write it as NAME=MODEL.")
    return name, model


def _own_name(model: str) -> str:
    """The last part of its place, made fit for a URL."""
    last = Path(model.removeprefix(shipped.HUB)).expanduser().absolute().name
    return re.sub(r"[^\w.-]+", "-", last).lstrip(".-")


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"The name {name!r} does not suit a URL. Use letters, digits, '_', '.' and '-'."
        )


def listen(host: str, port: int, flag: str = "--port") -> socket.socket:
    try:
        addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise InputError(
            f"Cannot find the host {host!r}. Give --host an address, such as 127.0.0.1."
        ) from None
    family, kind, protocol, _, address = min(addresses, key=lambda each: each[0])  # IPv4 first.
    # asyncio turns off Nagle's delay, 40 ms on each answer, only if the protocol is named.
    listener = socket.socket(family, kind, protocol)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            message = f"Port {port} is in use. Stop what is using it, or choose another {flag}."
        else:
            message = (
                f"Cannot listen on {host}, port {port}: {error.strerror}. "
                f"Choose another --host or {flag}."
            )
        raise InputError(message) from None
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
