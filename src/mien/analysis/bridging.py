"""Where a video's faces may be in the frames in which they were not detected."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from mien.geometry import Array, box_centres
from mien.results import Result

# A face that turns away or comes into view is missed for about so many seconds.
EXTENSION = 0.3
# What looks like a cut may be a flash, or something that passes the lens.
EXTENSION_PAST_A_CUT = 0.09
# A face's speed is taken over so many detections.
_STRETCH = 5


class Bridges:
    """Give it every frame of a video, and then ask for the boxes."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self._shots: list[int] = []
        self._frames: dict[int | None, list[int]] = defaultdict(list)
        self._boxes: dict[int | None, list[tuple[float, ...]]] = defaultdict(list)

    def add(self, result: Result, time: float, shot: int) -> None:
        for face in result.faces:
            self._frames[face.track].append(len(self.times))
            self._boxes[face.track].append(face.box)
        self.times.append(time)
        self._shots.append(shot)

    def boxes(self) -> list[Array]:
        """For each frame: the detections, their tracks' gaps filled, and their ends extended."""
        parts = [(np.zeros(0, int), np.zeros((0, 4)))]
        times, shots = np.array(self.times), np.array(self._shots)
        for track, frames in self._frames.items():
            parts += _bridged(np.array(frames), np.array(self._boxes[track]), times, shots)
        numbers, boxes = (np.concatenate(column) for column in zip(*parts, strict=True))
        ends = np.bincount(numbers, minlength=len(times)).cumsum()
        return np.split(boxes[numbers.argsort(kind="stable")], ends)[:-1]


def _bridged(
    frames: Array, boxes: Array, times: Array, shots: Array
) -> Iterator[tuple[Array, Array]]:
    """Frames, and one track's box in each."""
    span = np.arange(frames[0], frames[-1] + 1)
    yield span, np.stack([np.interp(times[span], times[frames], edge) for edge in boxes.T], axis=1)
    # What takes a track up after a gap may be something else, so each stretch has its own ends.
    starts = [0, *(np.flatnonzero(np.diff(frames) > 1) + 1), len(frames)]
    for start, stop in pairwise(starts):
        for end, inner, way in (
            (start, min(start + _STRETCH, stop) - 1, -1),
            (stop - 1, max(stop - _STRETCH, start), 1),
        ):
            near = _frames_beyond(frames[end], way, times, shots)
            near = near[~np.isin(near, frames[max(end - len(near), 0) : end + len(near) + 1])]
            # The face may have stopped, or have kept moving.
            yield near, np.tile(boxes[end], (len(near), 1))
            if inner != end:
                shift = box_centres(boxes[end]) - box_centres(boxes[inner])
                shares = (times[near] - times[frames[end]]) / (
                    times[frames[end]] - times[frames[inner]]
                )
                yield near, boxes[end] + shares[:, None] * np.tile(shift, 2)


def _frames_beyond(frame: int, way: int, times: Array, shots: Array) -> Array:
    """Those within reach on one side. The next one always is, however slow the video."""
    limit = int(np.searchsorted(times, times[frame] + way * EXTENSION))
    if way > 0:
        near = np.arange(frame + 1, min(max(limit, frame + 2), len(times)))
    else:
        near = np.arange(max(min(limit, frame - 1), 0), frame)
    is_close = abs(times[near] - times[frame]) <= EXTENSION_PAST_A_CUT
    return near[(shots[near] == shots[frame]) | is_close]
