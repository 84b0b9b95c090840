"""Telling a video's shots apart, from a tiny copy of each frame."""

from itertools import product

import numpy as np

from mien.geometry import Array

GLIMPSE_SIZE = (32, 24)

# In levels of 255.
_BLANK_RANGE = 8
_BLACK = 6
_CHANGE_BOUNDS = (4, 12)
_CHANGED_SHARE = 0.5
_SAME_SCENE = 0.9
# How far the camera may swing from one frame to the next, as a share of the picture.
_SWING = 1 / 8


class Shots:
    def __init__(self) -> None:
        self._shot = 0
        self._last: Array | None = None

    def see(self, glimpse: Array) -> int:
        """The number of the shot that the next frame belongs to."""
        # A blank frame is a dropout, a flash or a covered lens: what follows it decides.
        if np.ptp(glimpse.reshape(-1, 3).T.copy(), axis=1).max() > _BLANK_RANGE:
            glimpse = glimpse.astype(np.float32)
            self._shot += self._last is not None and is_cut(self._last, glimpse)
            self._last = glimpse
        return self._shot


def is_cut(before: Array, after: Array) -> bool:
    """Most of the picture changes, and neither the light nor the camera's swing explains it."""
    if abs(after - before).mean() < _CHANGE_BOUNDS[0] / 4:
        return False
    before, after = _without_bars(before, after)
    # A dim scene changes by fewer levels.
    least_change = np.clip(max(before.std(), after.std()) / 4, *_CHANGE_BOUNDS)
    if (abs(after - before).max(axis=2) > least_change).mean() < _CHANGED_SHARE:
        return False
    # Fine texture would not line up after a swing by part of a cell.
    before, after = _softened(before), _softened(after)
    down, across = (int(side * _SWING) for side in before.shape[:2])
    return all(
        _correlation(_trimmed(before, y, x), _trimmed(after, -y, -x)) < _SAME_SCENE
        for y, x in product(range(-down, down + 1), range(-across, across + 1))
    )


def _without_bars(before: Array, after: Array) -> tuple[Array, Array]:
    """Black bars on opposite sides stay the same across every cut."""
    lit = np.maximum(before, after).max(axis=2) > _BLACK
    inside = _between_bars(lit.any(axis=1)), _between_bars(lit.any(axis=0))
    return before[inside], after[inside]


def _between_bars(lit: Array) -> slice:
    bar = int((lit | lit[::-1]).argmax())
    # The cell at a bar's edge is partly bar.
    bar = min(bar + 1, len(lit) // 2 - 4) if bar else 0
    return slice(bar, len(lit) - bar)


def _softened(glimpse: Array) -> Array:
    rows = glimpse[:-2] + glimpse[1:-1] + glimpse[2:]
    return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]


def _trimmed(glimpse: Array, y: int, x: int) -> Array:
    height, width = glimpse.shape[:2]
    return glimpse[max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)]


def _correlation(first: Array, second: Array) -> float:
    """A change of brightness or contrast leaves it alone."""
    first, second = first - first.mean(), second - second.mean()
    spread = np.sqrt(np.vdot(first, first) * np.vdot(second, second))
    return float(np.vdot(first, second) / max(spread, 1e-6))
