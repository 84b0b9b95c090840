"""Small pictures of faces and of whole photos, made while their picture is decoded."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from mien.drawing.crops import aligned
from mien.geometry import Array, Crop
from mien.media.picture import Picture
from mien.results import Face
from mien.web.measures import measures, units

if TYPE_CHECKING:
    from mien.media.video import Frame

# A track's thumbnails come within so many `units` of its highest and lowest measures.
PEAK_UNITS = 5

_THUMBNAIL = Crop(112, 112, span=1.7, drop=-0.1)
_QUALITY = 65
_PREVIEW_SIDE, _PREVIEW_QUALITY = 320, 50
# Most browsers cannot show these, so the preview must stand in for the original.
_UNSHOWN_SUFFIXES = (".heic", ".heif", ".hif", ".tif", ".tiff")
_STAND_IN_SIDE = 640
_FIRST_WAIT = 0.5
_WAIT_SHARE = 0.3


def thumbnails(picture: Picture, faces: Sequence[Face]) -> list[str]:
    """A JPEG of each face, in base64."""
    return [_encoded(image, _QUALITY) for image in aligned(picture, faces, _THUMBNAIL)]


def preview(picture: Picture, side: int, quality: int = _PREVIEW_QUALITY) -> str:
    """A JPEG in base64 of the whole upright picture, with no side longer than `side`."""
    reduction = max(max(picture.size) / side, 1)
    width, height = (max(round(length / reduction), 1) for length in picture.size)
    image, _ = picture.view(reduction)
    resized = image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=1)
    return _encoded(resized, quality)


def gallery_preview(picture: Picture, source: str) -> str | None:
    """A tiny picture gets none, since the thumbnail of its face shows nearly as much."""
    if source.lower().endswith(_UNSHOWN_SUFFIXES):
        return preview(picture, _STAND_IN_SIDE)
    return preview(picture, _PREVIEW_SIDE) if max(picture.size) >= _PREVIEW_SIDE else None


@dataclass(slots=True)
class _Covered:
    """What a track's thumbnails so far stand for: the time up to `until`, and these bounds."""

    start: float
    margins: Array
    until: float
    low: Array | float = np.inf
    high: Array | float = -np.inf

    def extend(self, time: float, values: Array) -> bool:
        """Whether this frame needs a thumbnail, which then counts as made."""
        if time >= self.until:
            self.until = time + max(_FIRST_WAIT, _WAIT_SHARE * (time - self.start))
        elif ((self.low <= values) & (values <= self.high)).all():
            return False
        self.low = np.minimum(self.low, values - self.margins)
        self.high = np.maximum(self.high, values + self.margins)
        return True


class TrackThumbnails:
    """Takes one at each new peak or trough, and ever more rarely by the clock."""

    def __init__(self) -> None:
        self._covered: dict[int | None, _Covered] = {}

    def of(self, frame: "Frame", faces: Sequence[Face]) -> list[str | None]:
        """A thumbnail or None for each face, or nothing if none is due."""
        due = [face for face in faces if self._is_due(frame.time, face)]
        if not due:
            return []
        with frame.picture() as picture:
            made = dict(zip((face.track for face in due), thumbnails(picture, due), strict=True))
        return [made.get(face.track) for face in faces]

    def _is_due(self, time: float, face: Face) -> bool:
        if face.track not in self._covered:
            self._covered[face.track] = _Covered(time, PEAK_UNITS * np.array(units(face)), time)
        return self._covered[face.track].extend(time, np.array(measures(face)))


def _encoded(image: Image.Image, quality: int) -> str:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality, optimize=True, comment=b"")
    return base64.b64encode(file.getvalue()).decode()
