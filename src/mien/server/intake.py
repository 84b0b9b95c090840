"""Taking uploads in, within bounds, and never onto a disk."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

MAX_MEGABYTES = 64
MAX_WAITING = 64
MAX_HELD_BYTES = 2**30

# A picture of just the limit's size still fits, with the form around it.
_MAX_BYTES = MAX_MEGABYTES * 2**20 + 2**14
_STALL_SECONDS = 30
_HOW = "send one picture as the multipart field 'file', as in curl -F file=@photo.jpg"


class _InMemory(MultiPartParser):
    spool_max_size = _MAX_BYTES


class Intake:
    """Bounds the pictures that wait, and the bytes held. Only the event loop uses it.

    An upload takes a place in the queue once it is whole, so slow senders keep no one out.
    """

    def __init__(self, threads: int) -> None:
        self._free_places = threads + MAX_WAITING
        self._held_bytes = 0

    @asynccontextmanager
    async def upload(self, request: Request) -> AsyncIterator[tuple[str | None, bytes]]:
        """The name and content of a request's file, which counts until the block ends."""
        size = 0

        async def body() -> AsyncGenerator[bytes]:
            nonlocal size
            chunks = request.stream()
            while True:
                async with asyncio.timeout(_STALL_SECONDS):
                    chunk = await anext(chunks, b"")
                if not chunk:
                    return
                size += len(chunk)
                self._held_bytes += len(chunk)
                self._check(size)
                yield chunk

        self._check(int(request.headers.get("content-length", 0)))
        try:
            upload = await _read_file(request, body())
            self._check(size)
            self._free_places -= 1
            try:
                yield upload
            finally:
                self._free_places += 1
        finally:
            self._held_bytes -= size

    def _check(self, size: int) -> None:
        if size > _MAX_BYTES:
            raise HTTPException(413, f"the upload is over the limit of {MAX_MEGABYTES} MB")
        if not self._free_places or self._held_bytes > MAX_HELD_BYTES:
            raise HTTPException(503, "the server is busy; try again", {"Retry-After": "1"})


async def _read_file(request: Request, body: AsyncGenerator[bytes]) -> tuple[str | None, bytes]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(422, _HOW)
    try:
        form = await _InMemory(request.headers, body, max_files=1, max_fields=16).parse()
    except MultiPartException as error:
        raise HTTPException(400, f"{error.message.rstrip('.')}; {_HOW}") from error
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, "the upload stopped before its end") from error
    try:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise HTTPException(422, _HOW)
        await file.seek(0)
        return file.filename or None, await file.read()
    finally:
        await form.close()
