"""Refusing requests that are addressed to another host."""

from collections.abc import Collection
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_REFUSAL = "the Host header names another host; start mien serve with --allow-host NAME to take it"


class OwnHostsOnly:
    """Any web site can point its own name at 127.0.0.1, and then read the answers as its own."""

    def __init__(self, app: ASGIApp, allowed: Collection[str]) -> None:
        self._app = app
        self._allowed = {"localhost", *map(_name, allowed)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A browser always sends the header.
        name = _name(Headers(scope=scope).get("host", "localhost"))
        is_ours = name in self._allowed or name.endswith(".localhost") or _is_loopback(name)
        app = self._app if is_ours else JSONResponse({"detail": _REFUSAL}, 400)
        await app(scope, receive, send)


def _name(host: str) -> str:
    """The host without its port, or the brackets of an IPv6 address."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower().removesuffix(".")


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return False
