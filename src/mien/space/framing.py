"""Where a face goes in its picture. Each frame, as `mien.geometry` means it, is the whole picture.

A face is framed by its own landmarks alone, so it lies the same way in every space and morph.
"""

import numpy as np

from mien.geometry import MIRRORED_68, Array, five_points, to_complex

POINTS = len(MIRRORED_68)

# As shares of the picture's side.
_OUTLINE = 0.85
_EYE_DISTANCE = 0.22
_EYE_HEIGHT = 0.46
_PORTRAIT_OUTLINE = 0.5
_PORTRAIT_MIDDLE = 0.61
# Eyes to mouth over eye to eye. Beyond this the head is turned, which brings the eyes together.
_LONGEST_FACE = 1.3


def outline_frame(landmarks: Array) -> Array:
    """Closely around the landmarks. Only among the 68 are the eyes known, and so levelled."""
    turn = np.exp(1j * np.angle(_eyes(landmarks)[1])) if len(landmarks) == POINTS else 1
    level = to_complex(landmarks.astype(float)) / turn
    low, high = (complex(end(level.real), end(level.imag)) for end in (np.min, np.max))
    side = max((high - low).real, (high - low).imag) / _OUTLINE
    return turn * np.array([(low + high) / 2, side])


def portrait_frame(landmarks: Array) -> Array:
    """Around the whole head, with the eyes always in the same places."""
    if len(landmarks) != POINTS:
        centre, axis = outline_frame(landmarks)
        axis *= _OUTLINE / _PORTRAIT_OUTLINE
        return np.array([centre + 1j * axis * (0.5 - _PORTRAIT_MIDDLE), axis])
    between, across, down = _eyes(landmarks)
    distance = max(abs(across), abs(down) / _LONGEST_FACE, 1.0)
    axis = np.exp(1j * np.angle(across)) * distance / _EYE_DISTANCE
    return np.array([between + 1j * axis * (0.5 - _EYE_HEIGHT), axis])


def _eyes(landmarks: Array) -> tuple[complex, complex, complex]:
    """The point between the eyes, the way from one to the other, and the way down to the mouth."""
    left, right, _, left_lip, right_lip = to_complex(five_points(landmarks.astype(float)))
    return (left + right) / 2, right - left, (left_lip + right_lip - left - right) / 2
