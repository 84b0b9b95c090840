"""`-o faces.html`: one page that holds its thumbnails, and links to the originals."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import IO
from urllib.parse import quote

from mien.results import Result
from mien.results.face import DEFAULT_ANSWERS
from mien.web.measures import PAGE_ANSWERS, measures
from mien.web.page import data_block, page_halves
from mien.web.timeline import SCALE, Timeline

# Each thumbnail of a track counts as a face, and each face in a frame as a frame.
MAX_FACES = 50_000
MAX_FRAMES = 500_000
MAX_PREVIEW_BYTES = 100_000_000

_BLOCK = 100
_MAX_ERRORS = 200
_SCRIPTS = ("data", "query", "selection", "plot", "details", "cards", "main")
_POLICY = "img-src data: file: 'self'; media-src file: 'self'"


def write_gallery(
    entries: Iterable[tuple[Result | None, Sequence[str | None], str | None]],
    title: str,
    path: Path,
    answers: Collection[str] = DEFAULT_ANSWERS,
    where: str | None = None,
) -> int:
    """Write results with their thumbnails and previews, and count the faces past the limit.

    A video's frames are followed by its error, or by None. `where` is what chose the faces.
    """
    start, end = page_halves(title, "web/gallery_page", _SCRIPTS, _POLICY)
    with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(start)
        gallery = _Gallery(file, os.path.abspath(path.parent))
        for entry in entries:
            gallery.add(*entry)
        gallery.finish([name for name in PAGE_ANSWERS if name in answers], where)
        file.write(end)
    return gallery.tally["leftOut"]


class _Blocks:
    """A long list in pieces, so that memory stays flat and the page parses only what it shows."""

    def __init__(self, file: IO[str], kind: str) -> None:
        self._file, self._kind = file, kind
        self._items: list[object] = []
        self._count = 0

    def add(self, item: object) -> int:
        """Return its place in the list."""
        self._items.append(item)
        self._count += 1
        if len(self._items) == _BLOCK:
            self.flush()
        return self._count - 1

    def flush(self) -> None:
        self._file.write(data_block(self._kind, self._items))
        self._items = []


class _Gallery:
    """Writes the page's data as it comes, in the layout that `data.js` reads."""

    def __init__(self, file: IO[str], folder: str) -> None:
        self.tally = Counter(dict.fromkeys(("faces", "leftOut", "faceless", "failed"), 0))
        self._used: Counter[str] = Counter()
        self._file, self._folder = file, folder
        self._lists = [_Blocks(file, kind) for kind in ("files", "rows", "tracks", "pictures")]
        self._files, self._rows, self._tracks, self._pictures = self._lists
        self._video: Result | None = None
        self._timelines: dict[int | None, Timeline] = {}
        self._models: list[tuple[str, list[str]]] = []
        self._errors: list[tuple[str | None, str]] = []

    def add(
        self, result: Result | None, thumbnails: Sequence[str | None], preview: str | None
    ) -> None:
        if result and result.faces:
            self.tally["faces"] += len(result.faces)
            custom = result.faces[0].custom
            self._models = self._models or [(name, [*labels]) for name, labels in custom.items()]
        if result and result.time is not None:
            self._add_frame(result, result.time, thumbnails or [None] * len(result.faces))
            return
        self._end_video()
        if result and result.error:
            self.tally["failed"] += 1
            if len(self._errors) < _MAX_ERRORS:
                self._errors.append((result.source, result.error))
        elif result and result.faces:
            self._add_photo(result, thumbnails, preview)
        elif result:
            self.tally["faceless"] += 1

    def finish(self, answers: Sequence[str], where: str | None) -> None:
        for blocks in self._lists:
            blocks.flush()
        about = {
            "answers": answers,
            "models": self._models,
            "where": where,
            "errors": self._errors,
            "block": _BLOCK,
            "scale": SCALE,
            "maxFaces": MAX_FACES,
            "maxFrames": MAX_FRAMES,
            **self.tally,
        }
        self._file.write(data_block("about", about))

    def _fits(self, kind: str, amount: int, limit: int) -> bool:
        """Once something has not fitted, nothing later of its kind does."""
        self._used[kind] += amount
        return self._used[kind] <= limit

    def _add_photo(
        self, result: Result, thumbnails: Sequence[str | None], preview: str | None
    ) -> None:
        if not self._fits("faces", len(result.faces), MAX_FACES):
            self.tally["leftOut"] += len(result.faces)
            return
        has_preview = preview and self._fits("previews", len(preview), MAX_PREVIEW_BYTES)
        file = self._add_file(result, self._pictures.add(preview) if has_preview else None)
        for face, thumbnail in zip(result.faces, thumbnails, strict=True):
            box = [round(edge) for edge in face.box]
            self._rows.add([file, self._pictures.add(thumbnail), box, *measures(face)])

    def _add_frame(self, result: Result, time: float, thumbnails: Sequence[str | None]) -> None:
        if result.faces or not self._video:
            self._video = result
        if not self._fits("frames", len(result.faces), MAX_FRAMES):
            self.tally["leftOut"] += len(result.faces)
            return
        for face, thumbnail in zip(result.faces, thumbnails, strict=True):
            if face.track not in self._timelines:
                self._timelines[face.track] = Timeline(face)
            self._timelines[face.track].add(time, face, thumbnail)

    def _end_video(self) -> None:
        if not self._video:
            return
        self.tally["faceless"] += not self._video.faces
        file = self._add_file(self._video, None) if self._timelines else None
        for number, timeline in self._timelines.items():
            stills = timeline.stills()
            if self._fits("faces", len(stills), MAX_FACES):
                placed = [(frame, self._pictures.add(still)) for frame, still in stills.items()]
                self._tracks.add([file, number, len(timeline), placed])
                self._file.write(data_block("frames", timeline.columns()))
            else:
                self.tally["leftOut"] += len(timeline)
        self._video, self._timelines = None, {}

    def _add_file(self, result: Result, preview: int | None) -> int:
        source = result.source or ""
        return self._files.add([source, self._link(source), result.width, result.height, preview])

    def _link(self, source: str) -> str:
        """Relative, so that the page and its pictures can move together."""
        try:
            relative = os.path.relpath(source, self._folder)
        except ValueError:
            # On Windows, another drive.
            return Path(source).absolute().as_uri()
        return quote(os.fsencode(relative.replace(os.sep, "/")))
