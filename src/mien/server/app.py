"""The HTTP API, and the page that uses it."""

import asyncio
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import python_multipart  # noqa: F401  Starlette would miss it only at the first upload.
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

import mien
from mien.analysis.analyzer import Analyzer
from mien.errors import PictureError
from mien.media.formats import RAW_REFUSAL, RAW_SUFFIXES
from mien.server import schema
from mien.server.intake import MAX_MEGABYTES, Intake
from mien.server.memory import release_freed_memory
from mien.tables.writing import json_line
from mien.web.page import page_halves

log = logging.getLogger(__name__)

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
    page = "".join(page_halves("Mien", __package__, "page", may_fetch=True))

    @app.post(
        "/analyze",
        response_model=schema.Result,
        responses={
            status: {"model": schema.Refusal, "description": description}
            for status, description in _REFUSALS.items()
        },
        openapi_extra={"requestBody": schema.UPLOAD},
    )
    async def analyze(request: Request) -> Response:
        """Describe every face in one picture."""
        async with intake.upload(request) as upload:
            return await asyncio.wrap_future(pool.submit(_answer, analyzer, *upload))

    @app.get("/health")
    async def health() -> schema.Health:
        """Say that the server is up. It answers even while the queue is full."""
        models = [model.name for model in analyzer.custom]
        return {"status": "ok", "version": mien.__version__, "models": models}

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page, headers=_PAGE_HEADERS)

    return app


def _answer(analyzer: Analyzer, name: str | None, content: bytes) -> Response:
    """A refusal is returned, since an exception would keep the upload alive in its traceback."""
    may_be_huge = True
    try:
        if os.path.splitext(name or "")[1].lower() in RAW_SUFFIXES:
            raise PictureError(RAW_REFUSAL)
        result = replace(analyzer.analyze(content), source=name)
        may_be_huge = (result.width or 0) * (result.height or 0) > _HUGE_PIXELS
        return Response(json_line(result), media_type="application/json")
    except PictureError as error:
        return JSONResponse({"detail": str(error)}, 422)
    except Exception as error:
        log.error("a picture could not be analyzed: %r", error)
        return JSONResponse({"detail": "the picture could not be analyzed"}, 500)
    finally:
        if may_be_huge:
            release_freed_memory()
