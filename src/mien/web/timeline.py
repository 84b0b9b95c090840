"""What a gallery shows of one track: a few thumbnails, and its expressions over time."""

from dataclasses import dataclass, field

import numpy as np

from mien.geometry import Array
from mien.results import EXPRESSIONS, Face

THUMBNAILS = 4
MAX_POINTS = 600


@dataclass(slots=True)
class Timeline:
    """Each of `_sums` adds up the count, time and expressions of `_stride` frames in a row."""

    _sums: list[Array] = field(default_factory=list)
    _stride: int = 1
    _moments: list[tuple[float, Face, str]] = field(default_factory=list)

    def add(self, time: float, face: Face, thumbnail: str | None) -> None:
        if thumbnail:
            self._moments.append((time, face, thumbnail))
        expressions = [face.expression[name] for name in EXPRESSIONS] if face.expression else []
        values = np.array([1, time, *expressions])
        if self._sums and self._sums[-1][0] < self._stride:
            self._sums[-1] += values
            return
        if len(self._sums) == MAX_POINTS:
            self._sums = list(np.add(self._sums[::2], self._sums[1::2]))
            self._stride *= 2
        self._sums.append(values)

    def points(self) -> list[list[float]]:
        """Rows of the time and the expressions. A long track's are means of several frames."""
        sums = np.array(self._sums)
        return (sums[:, 1:] / sums[:, :1]).round(3).tolist()

    def moments(self) -> list[tuple[float, Face, str]]:
        """The time, face and thumbnail of a few frames, spread from end to end."""
        times = np.array([time for time, *_ in self._moments])
        wanted = np.linspace(times[0], times[-1], THUMBNAILS)
        nearest = abs(times - wanted[:, None]).argmin(axis=1)
        return [self._moments[index] for index in sorted(set(nearest.tolist()))]
