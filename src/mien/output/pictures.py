"""The folders of `--draw` and `--crops`."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from mien.errors import UsageError
from mien.files import replacing
from mien.geometry import Crop
from mien.media.picture import Picture
from mien.output.drawing import draw_faces
from mien.output.thumbnails import aligned
from mien.results import Result

if TYPE_CHECKING:
    from mien.media.video import Frame, Video

SaveFrame = Callable[["Frame", Result | None], None]

ALIGNED = Crop(256, 256, span=1.9, drop=-0.15)
_DRAWING_SIDES = (512, 2048)
_STEM_BYTES = 120


class PictureFolder:
    """Names each file after its source and a hash of the source's path, so that none collide."""

    _OWN_ENDINGS: str
    _VIDEO_ENDING: str

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path} is not a folder")
        self.path = path
        real = re.escape(Path(os.path.realpath(path)).as_posix().rstrip("/"))
        self._own_path = re.compile(rf"{real}/[^/]*-[0-9a-f]{{12}}\.(?:{self._OWN_ENDINGS})")

    def owns(self, path: str | Path) -> bool:
        """Whether a path leads to a file that a run could write here."""
        return self._own_path.fullmatch(os.path.realpath(path).replace(os.sep, "/")) is not None

    def existing(self, source: str, is_video: bool) -> Path | None:
        first = (
            self._target(source, self._VIDEO_ENDING) if is_video else next(self._targets(source))
        )
        return first if os.path.lexists(first) else None

    def replace(self, source: str, picture: Picture | None, result: Result | None) -> None:
        """Make the folder hold this result's pictures, and none left over from an earlier one."""
        targets = self._targets(source)
        if picture and result:
            for image, target in zip(self._render(picture, result), targets, strict=False):
                _save(image, target)
        for stale in takewhile(os.path.lexists, targets):
            stale.unlink(missing_ok=True)

    def for_video(self, video: "Video") -> AbstractContextManager[SaveFrame]:
        """The same for a video, whose frames go one by one to the function that this gives."""
        raise NotImplementedError

    def _target(self, source: str, ending: str) -> Path:
        digest = hashlib.sha256(os.fsencode(os.path.abspath(source))).hexdigest()[:12]
        stem = os.fsencode(Path(source).stem)[:_STEM_BYTES].decode(errors="ignore").lstrip(".")
        return self.path / f"{stem}-{digest}.{ending}"

    def _targets(self, source: str) -> Iterator[Path]:
        raise NotImplementedError

    def _render(self, picture: Picture, result: Result) -> Iterator[Image.Image]:
        raise NotImplementedError


class Drawings(PictureFolder):
    _OWN_ENDINGS = r"drawn\.jpg|drawn\.mp4"
    _VIDEO_ENDING = "drawn.mp4"

    @contextmanager
    def for_video(self, video: "Video") -> Iterator[SaveFrame]:
        from mien.output.drawn_video import drawn_video

        with drawn_video(video, self._target(video.path, self._VIDEO_ENDING)) as drawing:
            yield drawing.add

    def _targets(self, source: str) -> Iterator[Path]:
        yield self._target(source, "drawn.jpg")

    def _render(self, picture: Picture, result: Result) -> Iterator[Image.Image]:
        longest = max(picture.size)
        # Captions need room on a small picture, and a huge one is slow to write.
        image, _ = picture.view(longest / _DRAWING_SIDES[1] * 1.5)
        scale = np.clip(max(image.size), *_DRAWING_SIDES) / longest
        width, height = (max(round(side * scale), 1) for side in picture.size)
        image = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
        draw_faces(image, result.faces, scale)
        yield image


class Crops(PictureFolder):
    _OWN_ENDINGS = r"face\d+\.jpg|faces/track\d+\.frame\d+\.jpg"
    _VIDEO_ENDING = "faces"

    @contextmanager
    def for_video(self, video: "Video") -> Iterator[SaveFrame]:
        folder = self._target(video.path, self._VIDEO_ENDING)
        for stale in filter(self.owns, folder.glob("*.jpg")):
            stale.unlink()

        def save(frame: "Frame", result: Result | None) -> None:
            if result and result.faces:
                with Picture(frame.image()) as picture:
                    for face, image in zip(
                        result.faces, self._render(picture, result), strict=True
                    ):
                        _save(image, folder / f"track{face.track}.frame{frame.number:06}.jpg")

        yield save

    def _targets(self, source: str) -> Iterator[Path]:
        return (self._target(source, f"face{number}.jpg") for number in count(1))

    def _render(self, picture: Picture, result: Result) -> Iterator[Image.Image]:
        return aligned(picture, result.faces, ALIGNED)


def _save(image: Image.Image, target: Path) -> None:
    with replacing(target) as partial:
        image.save(partial, "JPEG", quality=92, comment=b"")
