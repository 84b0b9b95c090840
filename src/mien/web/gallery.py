"""`-o faces.html`: one page that holds its thumbnails, and links to the originals."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from mien.results import EXPRESSIONS, Face, Result
from mien.results.face import ANSWERS, DEFAULT_ANSWERS
from mien.web.page import PAGE_ANSWERS, data_block, page_halves
from mien.web.timeline import Timeline

MAX_FACES = 50_000

# The page parses a block of thumbnails only when it shows one of them.
_BLOCK = 100
_MAX_ERRORS = 200


def write_gallery(
    entries: Iterable[tuple[Result | None, Sequence[str | None]]],
    title: str,
    path: Path,
    answers: Collection[str] = DEFAULT_ANSWERS,
) -> int:
    """Write results with their thumbnails, and return the number of faces past the limit.

    A video's frames are followed by its error, or by None.
    """
    start, end = page_halves(title, "mien", "gallery")
    with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(start)
        gallery = _Gallery(file, os.path.abspath(path.parent), answers)
        for result, thumbnails in entries:
            gallery.add(result, thumbnails)
        gallery.finish()
        file.write(end)
    return max(gallery.faces - MAX_FACES, 0)


class _Gallery:
    """Writes the page's data as it comes, so that memory stays flat."""

    def __init__(self, file: IO[str], folder: str, answers: Collection[str]) -> None:
        self._answers = [name for name in PAGE_ANSWERS if name in answers]
        self.faces = 0
        self._file = file
        self._folder = folder
        self._rows: list[list[Any]] = []
        self._thumbnails: list[str] = []
        self._video = ""
        self._timelines: dict[int | None, Timeline] = defaultdict(Timeline)
        self._models: list[tuple[str, list[str]]] = []
        self._errors: list[tuple[str | None, str]] = []
        self._failed = self._faceless = 0

    def add(self, result: Result | None, thumbnails: Sequence[str | None]) -> None:
        if result and result.error:
            self._failed += 1
            if self._failed <= _MAX_ERRORS:
                self._errors.append((result.source, result.error))
        elif result and result.time is not None:
            self._video = result.source or ""
            thumbnails = thumbnails or [None] * len(result.faces)
            for face, thumbnail in zip(result.faces, thumbnails, strict=True):
                self._timelines[face.track].add(result.time, face, thumbnail)
        elif result:
            self._faceless += not result.faces
            for face, thumbnail in zip(result.faces, thumbnails, strict=True):
                self._add_face(result.source or "", None, face, thumbnail or "")
        if not result or result.time is None:
            self._add_tracks()

    def finish(self) -> None:
        self._flush()
        about = {
            "expressions": EXPRESSIONS,
            "answers": self._answers,
            "models": self._models,
            "block": _BLOCK,
            "limit": MAX_FACES,
            "faces": self.faces,
            "faceless": self._faceless,
            "failed": self._failed,
            "errors": self._errors,
        }
        self._file.write(data_block("about", about))

    def _add_tracks(self) -> None:
        for timeline in self._timelines.values():
            if self.faces < MAX_FACES and "expression" in self._answers:
                track = {"first": self.faces, "points": timeline.points()}
                self._file.write(data_block("track", track))
            for moment in timeline.moments():
                self._add_face(self._video, *moment)
        self._timelines.clear()

    def _add_face(self, source: str, time: float | None, face: Face, thumbnail: str) -> None:
        self.faces += 1
        if self.faces > MAX_FACES:
            return
        self._models = self._models or [(name, [*labels]) for name, labels in face.custom.items()]
        x1, y1, x2, y2 = face.box
        # gallery.js reads the row in this order.
        row = [source, self._link(source), time, face.track, round(max(x2 - x1, y2 - y1))]
        for name in self._answers:
            row += ANSWERS[name].numbers(getattr(face, name))
        row += [face.custom[model][label] for model, labels in self._models for label in labels]
        self._rows.append(row)
        self._thumbnails.append(thumbnail)
        if len(self._rows) == _BLOCK:
            self._flush()

    def _flush(self) -> None:
        self._file.write(
            data_block("rows", self._rows) + data_block("thumbnails", self._thumbnails)
        )
        self._rows, self._thumbnails = [], []

    def _link(self, source: str) -> str:
        """Relative, so that the page and its pictures can move together."""
        try:
            relative = os.path.relpath(source, self._folder)
        except ValueError:
            # On Windows, another drive.
            return Path(source).absolute().as_uri()
        return quote(os.fsencode(relative.replace(os.sep, "/")))
