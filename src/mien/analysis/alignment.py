"""Running the face network until its crop holds the face upright and whole."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mien.analysis.detections import Detections
from mien.geometry import Array, face_frames, five_points
from mien.media.crop import TOLERATED_ENLARGEMENT, fine_enough
from mien.media.picture import Picture
from mien.models.model import Model
from mien.models.probability import sigmoid, softmax

# The network places landmarks on a face that is turned in its crop by up to so many radians.
_UPRIGHT = 0.5
# A crop is cut again if the landmarks' frame is moved, scaled or turned from it by more than this.
_MISFRAMED = 0.22
_FURTHER_TRIES = 2
_LEAST_PRESENCE = -1.0


class Portrait(NamedTuple):
    """The portrait network's `outputs` for a face, which then showed these `blendshapes`.

    In a video they serve the next few frames too, and `age` counts those.
    """

    outputs: dict[str, Array]
    blendshapes: Array
    age: int = 0


@dataclass(frozen=True, slots=True)
class AlignedFace:
    """`crop_frame` placed the network's crop, and `frame` is that of the `landmarks`.

    `logits` are the network's calibrated answers, and `upright` is the frame that it thinks right.
    """

    crop_frame: Array
    frame: Array
    upright: Array
    landmarks: Array
    logits: dict[str, Array]
    features: Array
    portrait: Portrait | None = None

    @property
    def misframed(self) -> bool:
        centre, axis = self.upright - self.crop_frame
        return bool(max(1.5 * abs(centre), abs(axis)) > _MISFRAMED * abs(self.crop_frame[1]))

    @property
    def blendshapes(self) -> Array:
        return sigmoid(self.logits["blendshapes"])

    @property
    def presence(self) -> float:
        """What the network adds to the log-odds that the crop shows a face."""
        return float(self.logits["presence"][0])

    @property
    def soundness(self) -> float:
        """The log-odds that the landmarks lie on the face's features."""
        return float(self.logits["landmark_score"][0])


def align(
    network: Model, picture: Picture, frames: Array, enlargement: float = TOLERATED_ENLARGEMENT
) -> list[AlignedFace]:
    """One for each of the detector's frames, which may be turned any way or be no face."""
    best = _run(network, picture, frames, enlargement)
    latest = dict(enumerate(best))
    for _ in range(_FURTHER_TRIES):
        again = {
            row: face.upright
            for row, face in latest.items()
            if face.misframed and face.presence > _LEAST_PRESENCE
        }
        if not again:
            break
        redone = _run(network, picture, np.array([*again.values()]), enlargement)
        latest = dict(zip(again, redone, strict=True))
        for row, face in latest.items():
            if face.soundness > best[row].soundness:
                best[row] = face
    return best


def with_alignment(detections: Detections, network: Model, picture: Picture) -> Detections:
    """With every face aligned. Those that the network has seen are not shown to it again."""
    known = [None] * len(detections) if detections.aligned is None else detections.aligned
    if not any(unseen := [face is None for face in known]):
        return detections
    fresh = iter(align(network, picture, detections[np.array(unseen)].frames))
    return replace(detections, aligned=np.array([face or next(fresh) for face in known]))


def run_on(model: Model, picture: Picture, frames: Array) -> dict[str, Array]:
    return model.run_on(*fine_enough(picture, frames, model.crop))


def _run(network: Model, picture: Picture, frames: Array, enlargement: float) -> list[AlignedFace]:
    if not len(frames):
        return []
    crop = network.crop
    outputs = network.run_on(*fine_enough(picture, frames, crop, enlargement))
    logits = network.calibrate(outputs)
    landmarks = crop.to_picture(logits.pop("landmarks") * (crop.width, crop.height), frames)
    level, turns = face_frames(five_points(landmarks)), _turns(logits["turn"])
    # The landmarks of a turned face mean nothing, so its crop only turns.
    turned = np.stack([frames[:, 0], frames[:, 1] * np.exp(1j * turns)], axis=1)
    upright = np.where(abs(turns[:, None]) > _UPRIGHT, turned, level)
    return [
        AlignedFace(
            frames[row],
            level[row],
            upright[row],
            landmarks[row],
            {name: values[row] for name, values in logits.items()},
            outputs["features"][row],
        )
        for row in range(len(frames))
    ]


def _turns(logits: Array) -> Array:
    """The radians by which each face is turned: the mean around the likeliest of the even steps."""
    directions = np.exp(2j * np.pi * np.arange(logits.shape[1]) / logits.shape[1])
    near = abs(directions - directions[logits.argmax(axis=1), None]) < 0.6
    return np.angle((softmax(logits) * near) @ directions)
