"""Steadying a track's answers. It fits a curve through time, so it does not lag."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mien.geometry import Array
from mien.results.answers import Answer, Points

# The frames on each side that a frame's answers are compared with.
REACH = 6

# The width of their weights, in frames.
_SPREAD = 2.5
# It keeps the fit solvable where few frames have any weight.
_RIDGE = np.diag([0, 1e-6, 1e-6])


def steadied(answer: Answer, seen: Array, seconds: Array, now: int, size: float) -> Array:
    """Row `now` of an answer's numbers (frames, keys), `seen` at `seconds` on a face of `size`."""
    if not answer.smoothing or len(seen) < 3:
        return seen[now]
    jitter, parts, period, kept_gaps = answer.smoothing
    if isinstance(answer, Points):
        points = seen.reshape(len(seen), -1, 2)
        fitted = _fitted(points, seconds, now, jitter * max(size, 1), parts)
        # A blink lasts a few frames, and any fit would make it shallower.
        pairs = np.array(kept_gaps, int).reshape(-1, 2)
        fitted[pairs] = points[now, pairs] + (fitted - points[now])[pairs].mean(1, keepdims=True)
        return fitted.ravel()
    seen = np.unwrap(seen, period=period, axis=0) if period else seen
    # A fit can overshoot, and a probability must not.
    fitted = _fitted(seen[..., None], seconds, now, jitter, parts).ravel()
    fitted = fitted.clip(seen.min(axis=0), seen.max(axis=0))
    return (fitted + period / 2) % period - period / 2 if period else fitted


def _fitted(
    points: Array, seconds: Array, now: int, jitter: float, parts: Sequence[int] | None
) -> Array:
    shares = _shares(tuple((seconds - seconds[now]).round(6).tolist()))
    curve = (shares @ points.reshape(len(shares), -1)).reshape(points.shape[1:])
    rest = points[now] - curve
    # A jerk of the head is kept whole.
    starts = np.array(parts or range(len(rest)))
    sizes = np.diff(starts, append=len(rest))
    energy = np.add.reduceat((rest**2).sum(axis=1), starts) / sizes
    movement = (energy / jitter**2) ** 2
    return curve + rest * np.repeat(movement / (1 + movement), sizes)[:, None]


@lru_cache(maxsize=64)
def _shares(seconds: tuple[float, ...]) -> Array:
    """How much each frame counts towards the curve at 0 seconds."""
    # Frames beyond a gap count for nothing.
    usual_step = max(np.sort(np.diff(seconds))[(len(seconds) - 1) // 2], 1e-6)
    steps = np.divide(seconds, _SPREAD * usual_step)
    # A weighted parabola through each coordinate is exact for movement that speeds up steadily.
    powers = np.vander(steps, 3, increasing=True)
    weighted = powers.T * np.exp(-0.5 * steps**2)
    return np.linalg.solve(weighted @ powers + _RIDGE, weighted)[0]
