"""The server's socket, and Uvicorn on it."""

import asyncio
import errno
import logging
import socket
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from mien.errors import UsageError
from mien.server.hosts import OwnHostsOnly

log = logging.getLogger(__name__)

_IDLE_SECONDS = 10
_QUIET_SECONDS = 60
_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)


class Listener:
    """It listens from the start, so its `url` can be used as soon as it is known."""

    def __init__(self, host: str, port: int) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
            raise UsageError(f"cannot listen on {host}, port {port}: {cause}") from error
        # Without it, each answer's body waits for the client to acknowledge its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address, port = self._socket.getsockname()[:2]
        self.url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        self.is_loopback = ip_address(address).is_loopback
        self._host = host
        self._quiet_until = 0.0

    def run(self, app: ASGIApp, allowed_hosts: Collection[str] = ()) -> None:
        """Serve until Ctrl-C or SIGTERM, and then finish the requests that are under way."""
        if self.is_loopback or allowed_hosts:
            app = OwnHostsOnly(app, [self._host, *allowed_hosts])
        config = uvicorn.Config(
            app, http=_Connection, log_level="error", access_log=False, ws="none", lifespan="off"
        )
        with suppress(KeyboardInterrupt):
            asyncio.run(self._serve(uvicorn.Server(config)))

    async def _serve(self, server: uvicorn.Server) -> None:
        asyncio.get_running_loop().set_exception_handler(self._report)
        await server.serve([self._socket])

    def _report(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """Out of handles, asyncio would write thousands of tracebacks a second while it retries."""
        error = context.get("exception")
        if not isinstance(error, OSError) or error.errno not in _SHORTAGES:
            loop.default_exception_handler(context)
        elif loop.time() >= self._quiet_until:
            self._quiet_until = loop.time() + _QUIET_SECONDS
            log.warning("new connections must wait: %s", error.strerror)


class _Connection(H11Protocol):
    """Uvicorn waits for ever for a request's head, and each connection holds a file handle."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._deadline = self.loop.call_later(_IDLE_SECONDS, self._drop_if_idle)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._deadline.cancel()
        self._deadline = self.loop.call_later(_IDLE_SECONDS, self._drop_if_idle)

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        super().connection_lost(exc)

    def _drop_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()
