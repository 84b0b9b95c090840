"""How likely a picture or video is to show a face that was missed."""

from collections.abc import Mapping
from typing import Any

from mien.batch.entry import Input
from mien.results import Result

# Where the detector is unsure of some faces, it has often missed others.
_SURE_SCORE = 0.5
_MOMENTS = 8


class Doubts:
    """Give it a picture's result, or those of a video's frames."""

    def __init__(self, item: Input) -> None:
        self._item = item
        self._faces = 0
        self._unsure: list[int] = []

    def add(self, result: Result) -> None:
        self._faces = max(self._faces, len(result.faces))
        self._unsure.append(sum(face.score < _SURE_SCORE for face in result.faces))

    def notes(self) -> dict[str, Any]:
        """The most in any one frame, and the most doubtful frame in each part of the video."""
        count = len(self._unsure)
        parts = (range(count * n // _MOMENTS, count * (n + 1) // _MOMENTS) for n in range(_MOMENTS))
        frames = [max(part, key=self._unsure.__getitem__) for part in parts if part]
        return {
            "source": self._item.source,
            "is_video": self._item.is_video,
            "faces": self._faces,
            "unsure": max(self._unsure),
            "frames": frames,
        }


def doubt_of(notes: Mapping[str, Any]) -> tuple[bool, int]:
    """It sorts highest where nothing was hidden, and then by the unsure detections."""
    return not notes["faces"], notes["unsure"]
