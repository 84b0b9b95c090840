"""The HTTP API, and the page that uses it."""

import asyncio
import json
import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

import python_multipart  # noqa: F401  Starlette would miss it only at the first upload.
from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

import mien
from mien.analysis.analyzer import Analyzer
from mien.errors import PictureError
from mien.media.formats import PICTURE_SUFFIXES, RAW_REFUSAL, RAW_SUFFIXES
from mien.server import schema
from mien.server.cameras import Cameras
from mien.server.intake import MAX_MEGABYTES, Intake
from mien.server.memory import release_freed_memory
from mien.web.page import data_block, page_halves
from mien.web.thumbnails import preview

log = logging.getLogger(__name__)

_Describe = Callable[[bytes], dict[str, Any]]

# The next picture can reuse a smaller one's memory, which is quicker than asking for it anew.
_HUGE_PIXELS = 25_000_000
_REFUSALS = {
    400: "The form is malformed, or holds more than one file, or the Host is not allowed.",
    408: "The upload stalled.",
    413: f"The upload is over {MAX_MEGABYTES} MB.",
    422: "There is no `file`, or it cannot be read as a picture.",
    503: "The queue is full. Try again after `Retry-After` seconds.",
}
# Another site must not frame the page, and so borrow its webcam button.
_PAGE_HEADERS = {"Content-Security-Policy": "frame-ancestors 'none'"}
_PREVIEW_SIDE, _PREVIEW_QUALITY = 1600, 85


def create_app(analyzer: Analyzer) -> FastAPI:
    app = FastAPI(
        title="Mien",
        version=mien.__version__,
        # These two pages load their scripts from an outside host.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    intake = Intake(analyzer.threads)
    pool = ThreadPoolExecutor(analyzer.threads, thread_name_prefix="mien")
    cameras, page = Cameras(analyzer), _page()

    async def answer(request: Request, describe: _Describe) -> Response:
        async with intake.upload(request) as upload:
            return await asyncio.wrap_future(pool.submit(_answer, describe, *upload))

    @app.post(
        "/analyze",
        response_model=schema.result(analyzer.answers),
        responses={
            status: {"model": schema.Refusal, "description": description}
            for status, description in _REFUSALS.items()
        },
        openapi_extra={"requestBody": schema.UPLOAD},
    )
    async def analyze(request: Request) -> Response:
        """Describe every face in one picture."""
        return await answer(request, lambda content: analyzer.analyze(content).to_dict())

    @app.get("/health")
    async def health() -> schema.Health:
        """Say that the server is up. It answers even while the queue is full."""
        models = [model.name for model in analyzer.custom]
        return {"status": "ok", "version": mien.__version__, "models": models}

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page, headers=_PAGE_HEADERS)

    @app.post("/page/photo", include_in_schema=False)
    async def photo(request: Request) -> Response:
        return await answer(request, lambda content: _with_preview(analyzer, content))

    @app.post("/page/frame", include_in_schema=False)
    async def frame(request: Request, camera: Annotated[str, Query(max_length=64)]) -> Response:
        tracker = cameras.tracker(camera)
        return await answer(request, lambda content: tracker.update(content).to_dict())

    return app


def _page() -> str:
    scripts = ("server", "viewer", "photos", "webcam", "main")
    start, end = page_halves("Mien", "server/page", scripts, "img-src data:; connect-src 'self'")
    limits = {"suffixes": sorted(PICTURE_SUFFIXES), "megabytes": MAX_MEGABYTES}
    return start + data_block("limits", limits) + end


def _with_preview(analyzer: Analyzer, content: bytes) -> dict[str, Any]:
    """Browsers cannot show every format, and turn some otherwise than we do."""
    with analyzer.opened(content) as picture:
        result = analyzer.describe(picture).to_dict()
        return result | {"preview": preview(picture, _PREVIEW_SIDE, _PREVIEW_QUALITY)}


def _answer(describe: _Describe, name: str | None, content: bytes) -> Response:
    """A refusal is returned, since an exception would keep the upload alive in its traceback."""
    may_be_huge = True
    try:
        if os.path.splitext(name or "")[1].lower() in RAW_SUFFIXES:
            raise PictureError(RAW_REFUSAL)
        result: dict[str, Any] = describe(content) | {"source": name}
        may_be_huge = result["width"] * result["height"] > _HUGE_PIXELS
        line = json.dumps(result, separators=(",", ":")) + "\n"
        return Response(line, media_type="application/json")
    except PictureError as error:
        return JSONResponse({"detail": str(error)}, 422)
    except Exception as error:
        log.error("a picture could not be analyzed: %r", error)
        return JSONResponse({"detail": "the picture could not be analyzed"}, 500)
    finally:
        if may_be_huge:
            release_freed_memory()
