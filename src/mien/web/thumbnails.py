"""Small pictures of faces, made while their picture is decoded."""

import base64
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mien.drawing.crops import aligned
from mien.geometry import Crop
from mien.media.picture import Picture
from mien.results import Face

if TYPE_CHECKING:
    from mien.media.video import Frame

_THUMBNAIL = Crop(112, 112, span=1.7, drop=-0.1)
_FIRST_WAIT = 0.5
_WAIT_SHARE = 0.3


def thumbnails(picture: Picture, faces: Sequence[Face]) -> list[str]:
    """A JPEG of each face, in base64."""
    encoded = []
    for image in aligned(picture, faces, _THUMBNAIL):
        file = io.BytesIO()
        image.save(file, "JPEG", quality=65, optimize=True, comment=b"")
        encoded.append(base64.b64encode(file.getvalue()).decode())
    return encoded


class TrackThumbnails:
    """Takes them ever more rarely, so that a track of any length has some from end to end."""

    def __init__(self) -> None:
        self._starts: dict[int | None, float] = {}
        self._due: dict[int | None, float] = {}

    def of(self, frame: "Frame", faces: Sequence[Face]) -> list[str | None]:
        """A thumbnail or None for each face, or nothing if none is due."""
        due = [face for face in faces if frame.time >= self._due.get(face.track, 0)]
        if not due:
            return []
        for face in due:
            age = frame.time - self._starts.setdefault(face.track, frame.time)
            self._due[face.track] = frame.time + max(_FIRST_WAIT, _WAIT_SHARE * age)
        with frame.picture() as picture:
            made = dict(zip((face.track for face in due), thumbnails(picture, due), strict=True))
        return [made.get(face.track) for face in faces]
