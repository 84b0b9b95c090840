"""Steadying a track's landmarks. It looks both ways in time, so it does not lag."""

import numpy as np

from mien.geometry import Array

# The frames on each side that a frame's landmarks are compared with.
REACH = 6

# The width of their weights, in frames.
_SPREAD = 2.5
# It keeps the fit solvable where few frames have any weight.
_RIDGE = np.diag([0, 1e-6, 1e-6])
# What a part of the face does beyond this share of the face's size is movement, and not jitter.
_JITTER = 0.005
# The jaw, each brow, the nose, each eye and the mouth.
_PART_STARTS = np.array([0, 17, 22, 27, 36, 42, 48])
_PART_SIZES = np.diff(_PART_STARTS, append=68)


def steadied(landmarks: Array, seconds: Array, now: int, size: float) -> Array:
    """Row `now` of one face's `landmarks` (frames, 68, 2), which were seen at `seconds`."""
    if len(landmarks) < 3:
        return landmarks[now]
    seconds = seconds - seconds[now]
    # Frames beyond a gap count for nothing.
    usual_step = max(np.sort(np.diff(seconds))[(len(seconds) - 1) // 2], 1e-6)
    steps = seconds / (_SPREAD * usual_step)
    # A weighted parabola through each coordinate is exact for movement that speeds up steadily.
    powers = np.vander(steps, 3, increasing=True)
    weighted = powers.T * np.exp(-0.5 * steps**2)
    shares = np.linalg.solve(weighted @ powers + _RIDGE, weighted)[0]
    curve = (shares @ landmarks.reshape(len(shares), -1)).reshape(-1, 2)
    rest = landmarks[now] - curve
    # A blink or a jerk of the head is kept whole.
    energy = np.add.reduceat((rest**2).sum(axis=1), _PART_STARTS) / _PART_SIZES
    movement = (energy / (_JITTER * max(size, 1)) ** 2) ** 2
    return curve + rest * np.repeat(movement / (1 + movement), _PART_SIZES)[:, None]
