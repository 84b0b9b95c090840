"""Matching faces from frame to frame by where they are, and never by how they look."""

from dataclasses import dataclass
from itertools import count
from math import exp

import numpy as np

from mien.geometry import Array, box_centres, box_sizes, to_complex

MAX_GAP = 2.0

# How far a face may be from where it is expected, in face sizes: at once, more for each second
# that has passed, and at most.
_REACH, _REACH_A_SECOND, _MOST_REACH = 0.75, 2.5, 1.5
_MOST_GROWTH = 2.0
# These add to a pair's distance: a face is likelier to have kept moving than to have stopped, and
# to be one that was just seen than one that has been missing for a second.
_STOPPING_COST = 0.25
_MISSING_COST = 0.25
_VELOCITY_SECONDS = 0.2
# Times are rounded, and a gap of exactly `MAX_GAP` still counts.
_ROUNDING = 0.01


@dataclass(slots=True)
class _Track:
    number: int
    time: float
    centre: complex
    size: float
    velocity: complex = 0j

    def move(self, time: float, centre: complex, size: float) -> None:
        if (seconds := time - self.time) > 0:
            velocity = (centre - self.centre) / seconds
            self.velocity += (velocity - self.velocity) * (1 - exp(-seconds / _VELOCITY_SECONDS))
        self.time, self.centre, self.size = time, centre, size


class Matcher:
    """Numbers the faces of one video, from 1. No number is used twice."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._numbers = count(1)
        self._shot = 0

    def match(self, boxes: Array, time: float, shot: int = 0) -> list[int]:
        """The track of each box in the next frame."""
        if shot != self._shot:
            self._tracks, self._shot = [], shot
        centres, sizes = to_complex(box_centres(boxes)), np.maximum(box_sizes(boxes), 1)
        matches = self._pairs(centres, sizes, time) if self._tracks and len(boxes) else {}
        for face, (centre, size) in enumerate(zip(centres.tolist(), sizes.tolist(), strict=True)):
            if face in matches:
                matches[face].move(time, centre, size)
            else:
                matches[face] = _Track(next(self._numbers), time, centre, size)
                self._tracks.append(matches[face])
        self._tracks = [track for track in self._tracks if time - track.time <= MAX_GAP + _ROUNDING]
        return [matches[face].number for face in range(len(boxes))]

    def _pairs(self, centres: Array, sizes: Array, time: float) -> dict[int, _Track]:
        """The track of each face that has one, taking the closest pairs first."""
        tracks = self._tracks
        seconds, size = np.array([(time - track.time, track.size) for track in tracks]).T[..., None]
        centre, velocity = np.array([(t.centre, t.velocity) for t in tracks]).T[..., None]
        unit = (size + sizes) / 2
        if_stopped = abs(centres - centre) / unit
        if_moving = abs(centres - centre - velocity * seconds) / unit
        growth = abs(np.log(sizes / size))
        reach = np.minimum(_REACH + _REACH_A_SECOND * seconds, _MOST_REACH)
        possible = (np.minimum(if_moving, if_stopped) < reach) & (growth < np.log(_MOST_GROWTH))
        costs = (
            np.minimum(if_moving, if_stopped + _STOPPING_COST) + growth + _MISSING_COST * seconds
        )
        matches: dict[int, _Track] = {}
        taken = set()
        for row, face in np.argwhere(possible)[costs[possible].argsort(kind="stable")].tolist():
            if face not in matches and row not in taken:
                matches[face] = tracks[row]
                taken.add(row)
        return matches
