"""From a video's frames to results whose faces have tracks and steady landmarks."""

from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, count, repeat
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mien.analysis.smoothing import REACH, steadied
from mien.analysis.tracking import Tracker
from mien.geometry import Array
from mien.media.picture import Picture
from mien.media.video import Frame
from mien.parallel import ordered_map
from mien.results import Face, Result

if TYPE_CHECKING:
    from mien.analysis.analyzer import Analyzer

# Frames take about as long as one another, and each that waits holds its pixels.
_AHEAD = 3
# A doubtful face must be borne out by the frames that lie within so many seconds.
_SURE_SCORE = 0.95
_WITNESS_SECONDS = 0.5


class _Tracked(NamedTuple):
    """`faces` and `landmarks` go by track, in the order of the result's faces."""

    frame: Frame
    result: Result
    faces: dict[int, Face]
    landmarks: dict[int, Array]


def follow(
    frames: Iterable[Frame], source: str, analyzer: "Analyzer"
) -> Generator[tuple[Frame, Result], None, None]:
    """Each frame with its result. Frames are described side by side, and tracked in order."""

    def look(frame: Frame) -> tuple[Frame, Result]:
        with Picture(frame.image()) as picture:
            return frame, analyzer.describe(picture)

    # A flicker must not use up a number.
    numbers: dict[int, int] = defaultdict(count(1).__next__)
    with closing(ordered_map(look, frames, analyzer.threads, _AHEAD)) as described:
        for (frame, result, found, _), near in _with_neighbours(_tracked(described)):
            faces = tuple(
                replace(face, landmarks=_steady(face, track, frame, near), track=numbers[track])
                for track, face in found.items()
                if analyzer.settings.cropped or not _is_flicker(track, frame, near)
            )
            time = round(frame.time, 6)
            yield frame, replace(result, source=source, faces=faces, frame=frame.number, time=time)


def _tracked(described: Iterable[tuple[Frame, Result]]) -> Iterator[_Tracked]:
    tracker = Tracker()
    for frame, result in described:
        boxes = np.reshape([face.box for face in result.faces], (-1, 4))
        tracks = tracker.follow(boxes, frame.time, frame.shot)
        faces = dict(zip(tracks, result.faces, strict=True))
        landmarks = {track: np.array(face.landmarks) for track, face in faces.items()}
        yield _Tracked(frame, result, faces, landmarks)


def _with_neighbours(items: Iterable[_Tracked]) -> Iterator[tuple[_Tracked, list[_Tracked]]]:
    window: deque[_Tracked | None] = deque(repeat(None, 2 * REACH + 1), 2 * REACH + 1)
    for item in chain(items, repeat(None, REACH)):
        window.append(item)
        if middle := window[REACH]:
            yield middle, [near for near in window if near]


def _is_flicker(track: int, frame: Frame, near: list[_Tracked]) -> bool:
    """Among thousands of frames, noise alone makes some scrap of background look like a face."""
    witnesses = [
        other.faces.get(track)
        for other in near
        if other.frame.shot == frame.shot and abs(other.frame.time - frame.time) <= _WITNESS_SECONDS
    ]
    scores = [face.score for face in witnesses if face]
    return max(scores) < _SURE_SCORE and 2 * len(scores) < len(witnesses)


def _steady(
    face: Face, track: int, frame: Frame, near: list[_Tracked]
) -> tuple[tuple[float, float], ...]:
    seen = [other for other in near if track in other.landmarks]
    x1, y1, x2, y2 = face.box
    landmarks = steadied(
        np.array([other.landmarks[track] for other in seen]),
        np.array([other.frame.time for other in seen]),
        now=sum(other.frame.number < frame.number for other in seen),
        size=max(x2 - x1, y2 - y1),
    )
    return tuple(map(tuple, landmarks.round(1).tolist()))
