"""Describing a camera's frames as they come."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from math import isfinite
from threading import Lock
from time import monotonic
from typing import NamedTuple

import numpy as np
from PIL import Image

from mien.analysis.detections import Detections
from mien.analysis.landmark_tracking import SEARCH_FRAMES, SEARCH_SECONDS, LandmarkTracker
from mien.analysis.tracking import Tracker
from mien.errors import UsageError
from mien.geometry import Array
from mien.media.cuts import GLIMPSE_SIZE, Shots
from mien.media.picture import Picture
from mien.media.sources import Source
from mien.results import Result

# Each cell of a glimpse is the mean of so many pixels across and down.
_SAMPLES = 8


class _Frame(NamedTuple):
    number: int
    time: float
    shot: int
    size: tuple[int, int]


class LiveTracker:
    """Follows the faces of one camera or stream. `Analyzer.tracker` makes it."""

    def __init__(
        self,
        opened: Callable[[Source], AbstractContextManager[Picture]],
        landmark_tracker: LandmarkTracker,
    ) -> None:
        self._opened, self._landmark_tracker = opened, landmark_tracker
        # Only later frames could tell a flicker from a face that has just come into view.
        self._tracker: Tracker[_Frame] = Tracker(keep_flickers=True, ahead=0)
        self._shots = Shots()
        self._last: _Frame | None = None
        self._searched: _Frame | None = None
        self._detections: Detections | None = None
        self._started = monotonic()
        self._lock = Lock()

    def update(self, frame: Source, time: float | None = None) -> Result:
        """Describe the next frame at once. Each face has a `track`, and no pixels are kept.

        Args:
            frame: a picture, of any kind that `Analyzer.analyze` takes.
            time: when it was taken, in seconds. Default: the time since the tracker was made.

        Raises:
            PictureError: the frame cannot be read. The tracks go on with the next.
            UsageError: the time is before the last frame's.
        """
        with self._lock:
            time, last = float(monotonic() - self._started if time is None else time), self._last
            if not isfinite(time):
                raise UsageError(f"time must be a number of seconds, not {time}")
            if last and time < last.time:
                raise UsageError(
                    f"time went back from {last.time} to {time}; each stream needs its own tracker"
                )
            with self._opened(frame) as picture:
                shot = self._shots.see(_glimpse(picture))
                now = _Frame(last.number + 1 if last else 0, time, shot, picture.size)
                detections = self._followed(picture, now)
                if detections is None:
                    detections, self._searched = self._landmark_tracker.search(picture), now
                described = self._landmark_tracker.describe(picture, detections)
            self._last, self._detections = now, detections
            ((_, result),) = self._tracker.add(now, described)
            return result

    def _followed(self, picture: Picture, now: _Frame) -> Detections | None:
        """The last frame's faces, or None if it is time to search."""
        tracker, searched, faces = self._landmark_tracker, self._searched, self._detections
        if (
            searched
            and faces
            and (searched.shot, searched.size) == (now.shot, now.size)
            and now.number - searched.number < SEARCH_FRAMES
            and now.time - searched.time < SEARCH_SECONDS
            and tracker.can_follow(faces)
        ):
            return tracker.follow(picture, faces)
        return None


def _glimpse(picture: Picture) -> Array:
    width, height = GLIMPSE_SIZE
    image, _ = picture.stored_view(picture.size[0] / width)
    samples = image.resize((_SAMPLES * width, _SAMPLES * height), Image.Resampling.NEAREST)
    return np.asarray(samples.reduce(_SAMPLES))
