"""The folders of `--draw` and `--crops`."""

import hashlib
import os
import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from mien.drawing.crop_styles import Cropping
from mien.drawing.crops import styled
from mien.drawing.marks import draw_faces
from mien.errors import UsageError
from mien.files import partial_target
from mien.media.outputs import output_folder
from mien.media.picture import Picture
from mien.media.saving import save_picture
from mien.results import Result
from mien.results.rows import places

if TYPE_CHECKING:
    from mien.media.video import Frame, Video

SaveFrame = Callable[["Frame", Result | None], None]

_DRAWING_SIDES = (512, 2048)
_STEM_BYTES = 120


class PictureFolder(ABC):
    """Names each file after its source and a hash of the source's path, so that none collide."""

    _ENDINGS: str

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path} is not a folder")
        self.path = path
        self._real = Path(os.path.realpath(path))
        self._own_ending = re.compile(rf"-([0-9a-f]{{12}})\.(?:{self._ENDINGS})$")

    @abstractmethod
    def save(self, source: str, picture: Picture, result: Result) -> None:
        """Save a picture's files."""

    @abstractmethod
    def for_video(self, video: "Video") -> AbstractContextManager[SaveFrame]:
        """The same for a video, whose frames go one by one to the function that this gives."""

    def owns(self, path: str) -> bool:
        """Whether a path leads to a file that a run could write here."""
        real = Path(os.path.realpath(path)).as_posix()
        folder = self._own_ending.search(real) and output_folder(real)
        return folder is not None and Path(folder) == self._real

    def earlier(self, sources: Iterable[str]) -> Iterator[Path]:
        """What earlier runs made here of these sources, whole or partial."""
        if not self.path.is_dir():
            return
        with closing(sqlite3.connect("")) as index, os.scandir(self.path) as entries:
            names = (entry.name for entry in entries)
            matches = ((self._own_ending.search(partial_target(n) or n), n) for n in names)
            index.execute("CREATE TABLE files (digest, name, PRIMARY KEY (digest, name))")
            index.executemany(
                "INSERT OR IGNORE INTO files VALUES (?, ?)",
                ((match[1], os.fsencode(name)) for match, name in matches if match),
            )
            for source in sources if index.total_changes else ():
                named = index.execute("SELECT name FROM files WHERE digest = ?", [_digest(source)])
                yield from (self.path / os.fsdecode(name) for (name,) in named)

    def remove_earlier(self, sources: Iterable[str]) -> None:
        """So that no picture outlives its face, whatever becomes of the source in this run."""
        for path in self.earlier(sources):
            if not path.is_dir():
                path.unlink(missing_ok=True)
                continue
            for crop in path.iterdir():
                if output_folder(str(crop)) or partial_target(crop.name):
                    crop.unlink()
            with suppress(OSError):
                path.rmdir()


class Drawings(PictureFolder):
    _ENDINGS = r"drawn\.jpg|drawn\.mp4"

    def save(self, source: str, picture: Picture, result: Result) -> None:
        longest = max(picture.size)
        # Captions need room on a small picture, and a huge one is slow to write.
        image, _ = picture.view(longest / _DRAWING_SIDES[1] * 1.5)
        scale = np.clip(max(image.size), *_DRAWING_SIDES) / longest
        width, height = (max(round(side * scale), 1) for side in picture.size)
        image = image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
        draw_faces(image, result.faces, scale)
        _save(image, self.path / f"{_start_of_names(source)}.drawn.jpg")

    @contextmanager
    def for_video(self, video: "Video") -> Iterator[SaveFrame]:
        from mien.drawing.video import drawn_video

        with drawn_video(video, self.path / f"{_start_of_names(video.path)}.drawn.mp4") as drawing:
            yield lambda frame, result: drawing.add(frame, result.faces if result else None)


class Crops(PictureFolder):
    _ENDINGS = r"face\d+\.(?:jpg|png)|faces(?:/[^/]*)?"

    def __init__(self, path: Path, cropping: Cropping) -> None:
        super().__init__(path)
        self._cropping = cropping

    def names(self, source: str, result: Result) -> list[Path]:
        """Each face's file within the folder. A face keeps its number whatever is left out."""
        if result.frame is None:
            endings = [
                f"face{cells['face']}" for cells in result.extra_cells or places(result.faces)
            ]
        else:
            endings = [f"faces/track{face.track}.frame{result.frame:06}" for face in result.faces]
        start = _start_of_names(source)
        return [Path(f"{start}.{ending}.{self._cropping.format}") for ending in endings]

    def save(self, source: str, picture: Picture, result: Result) -> None:
        crops = styled(picture, result.faces, self._cropping)
        for name, image in zip(self.names(source, result), crops, strict=True):
            _save(image, self.path / name)

    @contextmanager
    def for_video(self, video: "Video") -> Iterator[SaveFrame]:
        def save(frame: "Frame", result: Result | None) -> None:
            if result and result.faces:
                with frame.picture() as picture:
                    self.save(video.path, picture, result)

        yield save


def _start_of_names(source: str) -> str:
    stem = os.fsencode(Path(source).stem)[:_STEM_BYTES].decode(errors="ignore").lstrip(".")
    return f"{stem}-{_digest(source)}"


def _digest(source: str) -> str:
    return hashlib.sha256(os.fsencode(os.path.abspath(source))).hexdigest()[:12]


def _save(image: Image.Image, target: Path) -> None:
    save_picture(image, target, "PNG" if target.suffix == ".png" else "JPEG")
