"""What a gallery holds of one track: the measures of every frame, and thumbnails of a few."""

from array import array

import numpy as np

from mien.geometry import Array
from mien.results import Face
from mien.web.measures import measures, units
from mien.web.thumbnails import PEAK_UNITS

# No answer has more than four decimals, and whole numbers take less room, in memory and as text.
SCALE = 10_000

_BY_THE_CLOCK = 4


class Timeline:
    def __init__(self, first: Face) -> None:
        self._margins = PEAK_UNITS * SCALE * np.array(units(first))
        self._times = array("q")
        self._measures = array("i")
        self._thumbnails: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self._times)

    def add(self, time: float, face: Face, thumbnail: str | None) -> None:
        if thumbnail:
            self._thumbnails[len(self)] = thumbnail
        self._times.append(round(time * SCALE))
        self._measures.extend([round(number * SCALE) for number in measures(face)])

    def columns(self) -> list[str]:
        """The times and then each measure, as text that the page parses only if it needs to."""
        return [",".join(map(str, one.tolist())) for one in (self._times, *self._table().T)]

    def stills(self) -> dict[int, str]:
        """Thumbnails by frame: each measure's peak and trough, and a few from end to end."""
        frames = np.array(list(self._thumbnails))
        times, values = np.asarray(self._times)[frames], self._table()[frames]
        spread = abs(times - np.linspace(times[0], times[-1], _BY_THE_CLOCK)[:, None])
        varying = values[:, np.ptp(values, axis=0) > self._margins]
        chosen = [*spread.argmin(axis=1), *varying.argmax(axis=0), *varying.argmin(axis=0)]
        return {frame: self._thumbnails[frame] for frame in np.unique(frames[chosen]).tolist()}

    def _table(self) -> Array:
        return np.asarray(self._measures).reshape(len(self), -1)
