"""From a video's frames to results whose faces have tracks and steady landmarks."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from mien.analysis.smoothing import REACH, steadied
from mien.analysis.tracking import Tracker
from mien.geometry import Array
from mien.media.picture import Picture
from mien.media.video import Frame
from mien.parallel import ordered_map
from mien.results import Face, Result

# Frames take about as long as one another, and each that waits holds its pixels.
_AHEAD = 3


class _Tracked(NamedTuple):
    """`landmarks` goes by track, in the order of the result's faces."""

    frame: Frame
    result: Result
    landmarks: dict[int, Array]


def follow(
    frames: Iterable[Frame], source: str, describe: Callable[[Picture], Result], threads: int
) -> Generator[tuple[Frame, Result], None, None]:
    """Each frame with its result. Frames are described side by side, and tracked in order."""

    def look(frame: Frame) -> tuple[Frame, Result]:
        with Picture(frame.image()) as picture:
            return frame, describe(picture)

    with closing(ordered_map(look, frames, threads, _AHEAD)) as described:
        for (frame, result, landmarks), near in _with_neighbours(_tracked(described)):
            faces = tuple(
                _steady(face, track, frame, near)
                for face, track in zip(result.faces, landmarks, strict=True)
            )
            time = round(frame.time, 6)
            yield frame, replace(result, source=source, faces=faces, frame=frame.number, time=time)


def _tracked(described: Iterable[tuple[Frame, Result]]) -> Iterator[_Tracked]:
    tracker = Tracker()
    for frame, result in described:
        boxes = np.reshape([face.box for face in result.faces], (-1, 4))
        tracks = tracker.follow(boxes, frame.time, frame.shot)
        landmarks = (np.array(face.landmarks) for face in result.faces)
        yield _Tracked(frame, result, dict(zip(tracks, landmarks, strict=True)))


def _with_neighbours(items: Iterable[_Tracked]) -> Iterator[tuple[_Tracked, list[_Tracked]]]:
    window: deque[_Tracked | None] = deque(repeat(None, 2 * REACH + 1), 2 * REACH + 1)
    for item in chain(items, repeat(None, REACH)):
        window.append(item)
        if middle := window[REACH]:
            yield middle, [near for near in window if near]


def _steady(face: Face, track: int, frame: Frame, near: list[_Tracked]) -> Face:
    seen = [other for other in near if track in other.landmarks]
    x1, y1, x2, y2 = face.box
    landmarks = steadied(
        np.array([other.landmarks[track] for other in seen]),
        np.array([other.frame.time for other in seen]),
        now=sum(other.frame.number < frame.number for other in seen),
        size=max(x2 - x1, y2 - y1),
    )
    return replace(face, landmarks=tuple(map(tuple, landmarks.round(1).tolist())), track=track)
