"""A closer look at the eyes of which the face network is unsure."""

import numpy as np

from mien.analysis.alignment import run_on
from mien.geometry import Array, face_frames, five_points, to_complex
from mien.media.picture import Picture
from mien.models.model import Model

# The eye network's log-odds are added to this share of the face network's.
FACE_SHARE = 0.5
# From these log-odds on, the eye network is spared.
_SURELY_OPEN = 4.5
# The sines of the yaws at which its say ends, since it has learnt from no profile.
_TURNED = np.sin(np.radians([50, 60]))
# The width of an eye's crop, in face widths.
_SPAN = 0.42


def eye_frames(landmarks: Array) -> Array:
    """(faces, 2, 2): the frames of each face's own left and right eye."""
    points = five_points(landmarks)
    centres, axes = to_complex(points[:, 1::-1]), _SPAN * face_frames(points)[:, 1:]
    return np.stack(np.broadcast_arrays(centres, axes), axis=-1)


def open_eye_logits(
    network: Model, picture: Picture, landmarks: Array, rough: Array, axes: Array
) -> Array:
    """The face network's `rough` log-odds (faces, 2), corrected where either eye may be shut."""
    least = rough.min(axis=1)
    # The correction fades in, or a video's answers would jump as a face passes a limit.
    shares = (_SURELY_OPEN - least).clip(0, 1) * np.interp(abs(axes[:, 2, 0]), _TURNED, (1, 0))
    if not len(rows := np.flatnonzero(shares)):
        return rough
    outputs = run_on(network, picture, eye_frames(landmarks[rows]).reshape(-1, 2))
    # It learnt from labels of whole faces, so only the face network tells one eye from the other.
    closer = network.calibrate(outputs)["open"].reshape(-1, 2).mean(axis=1)
    logits = rough.copy()
    logits[rows] += (shares[rows] * (closer - (1 - FACE_SHARE) * least[rows]))[:, None]
    return logits
