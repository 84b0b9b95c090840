"""Running the face and portrait networks on the faces of a picture."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mien.analysis.alignment import Portrait, run_on, with_alignment
from mien.analysis.detections import Detections
from mien.analysis.eyes import open_eye_logits
from mien.analysis.picture_quality import sharpness_and_brightness
from mien.geometry import Array
from mien.media.picture import Picture
from mien.models.model import Model, shipped
from mien.models.probability import age_estimates, sigmoid, softmax
from mien.pose import pose_of, turned
from mien.results.values import ATTRIBUTES, BLENDSHAPES

MALE, BLURRY = ATTRIBUTES.index("male"), ATTRIBUTES.index("blurry")
# Chosen on validation faces.
_FACE_NETWORK_SHARES = {"expression": 0.7, "age": 0.5, "age_interval": 0.5}
# They add up to more than 1, since two networks that agree are surer than either.
_SEX_SHARES = {"close": 0.46, "wide": 0.64}
# Calibration sharpens the annotators' split votes, but must not sharpen the doubt that blur leaves.
_BLUR_DOUBT = 0.35


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """The networks' calibrated logits, from which each answer is worked out when it is asked for.

    An answer has one row a face, in the order of its keys. `frames` and `features` serve other
    models: the first by the name of the points that it comes from, and the second by its network.
    """

    picture: Picture
    landmarks: Array
    close: dict[str, Array]
    wide: dict[str, Array]
    frames: dict[str, Array]
    features: dict[Model, Array]

    @cached_property
    def attributes(self) -> Array:
        logits = self.wide["attributes"].copy()
        logits[:, MALE] *= _SEX_SHARES["wide"]
        logits[:, MALE] += _SEX_SHARES["close"] * self.close["sex"][:, 0]
        return sigmoid(logits)

    @property
    def expression(self) -> Array:
        blurry = sigmoid(self.wide["attributes"][:, BLURRY, None])
        return softmax(self._joint("expression") * (1 - _BLUR_DOUBT * blurry**2))

    @property
    def age(self) -> Array:
        both = np.vstack([self._joint("age"), self._joint("age_interval")])
        estimate, interval = np.split(age_estimates(softmax(both)), 2)
        years, low, high = estimate[:, 0], interval[:, 1], interval[:, 2]
        return np.c_[years, np.minimum(low, years), np.maximum(high, years)]

    @property
    def pose(self) -> Array:
        axes = self.close["axes"].reshape(-1, 3, 2)
        return pose_of(turned(axes, self.frames["detector"][:, 1, None].conj()))

    @property
    def eyes(self) -> Array:
        rough, axes = self.close["eyes"], self.close["axes"].reshape(-1, 3, 2)
        each = sigmoid(open_eye_logits(shipped("eye"), self.picture, self.landmarks, rough, axes))
        # Eyes nearly always shut together, so a product would count one doubt twice.
        return np.c_[each.min(axis=1), each]

    @property
    def quality(self) -> Array:
        measured = sharpness_and_brightness(self.picture, self.landmarks)
        judged = [self.close[name] for name in ("occluded", "wearing_mask", "landmark_score")]
        return np.hstack([measured, sigmoid(np.hstack(judged))])

    @property
    def blendshapes(self) -> Array:
        return sigmoid(self.close["blendshapes"])

    def _joint(self, name: str) -> Array:
        """One network sees more detail and the other the hair, so their mean beats either."""
        share = _FACE_NETWORK_SHARES[name]
        return share * self.close[name] + (1 - share) * self.wide[name]


class Describer:
    """Without the portrait network, it gives no `attributes`, `expression` or `age`."""

    def __init__(self, face: Model, portrait: Model | None) -> None:
        self.face = face
        self.portrait = portrait
        (head,) = (head for head in face.card.heads if head.name == "blendshapes")
        self._blendshapes = [head.labels.index(name) for name in BLENDSHAPES]

    def read(self, picture: Picture, detections: Detections) -> Detections:
        """With the networks' outputs for every face. What a face holds already is kept."""
        detections = with_alignment(detections, self.face, picture)
        if not self.portrait or detections.aligned is None:
            return detections
        faces = detections.aligned.copy()
        if unread := [row for row, face in enumerate(faces) if face.portrait is None]:
            outputs = run_on(self.portrait, picture, np.array([faces[row].frame for row in unread]))
            for index, row in enumerate(unread):
                own = {name: values[index] for name, values in outputs.items()}
                faces[row] = replace(faces[row], portrait=Portrait(own, faces[row].blendshapes))
        return replace(detections, aligned=faces)

    def describe(self, picture: Picture, detections: Detections) -> Description:
        faces = self.read(picture, detections).aligned
        assert faces is not None
        landmarks, level, rough, face_features = (
            np.array([getattr(face, name) for face in faces])
            for name in ("landmarks", "frame", "crop_frame", "features")
        )
        close = _stacked([face.logits for face in faces])
        close["blendshapes"] = close["blendshapes"][:, self._blendshapes]
        wide, features = {}, {self.face: face_features}
        if self.portrait:
            outputs = _stacked([face.portrait.outputs for face in faces])
            wide, features[self.portrait] = self.portrait.calibrate(outputs), outputs["features"]
        frames = {"detector": rough, "landmarks": level}
        return Description(picture, landmarks, close, wide, frames, features)


def _stacked(rows: list[dict[str, Array]]) -> dict[str, Array]:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
