"""The server's socket, and Uvicorn on it."""

import socket
from contextlib import suppress
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI

from mien.errors import UsageError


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

    def run(self, app: FastAPI) -> None:
        """Serve until Ctrl-C or SIGTERM, and then finish the requests that are under way."""
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, ws="none", lifespan="off"
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([self._socket])
