"""Running the face and portrait networks on the faces of a picture."""

from dataclasses import dataclass

import numpy as np

from mien.geometry import Array, face_frames, five_points
from mien.media.crop import fine_enough
from mien.media.picture import Picture
from mien.models.model import Model
from mien.models.probability import age_estimates, sigmoid, softmax
from mien.results import ATTRIBUTES

MALE = ATTRIBUTES.index("male")
# Chosen on validation faces.
_FACE_NETWORK_SHARES = {"expression": 0.7, "age": 0.5}


@dataclass(frozen=True, slots=True)
class Description:
    """One row a face. `age` is years, low and high.

    `frames` and `features` serve other models: the first by the name of the points that it comes
    from, and the second by its network.
    """

    landmarks: Array
    attributes: Array
    expression: Array
    age: Array
    frames: dict[str, Array]
    features: dict[Model, Array]


class Describer:
    """Without the portrait network, it leaves `attributes`, `expression` and `age` empty."""

    def __init__(self, face: Model, portrait: Model | None) -> None:
        self.face = face
        self.portrait = portrait

    def describe(self, picture: Picture, points: Array) -> Description:
        """Describe the faces that have these five points."""
        rough, crop = face_frames(points), self.face.crop
        face = run_on(self.face, picture, rough)
        landmarks = crop.to_picture(face["landmarks"] * (crop.width, crop.height), rough)
        level = face_frames(five_points(landmarks))
        frames, features = {"detector": rough, "landmarks": level}, {self.face: face["features"]}
        if self.portrait is None:
            empty = np.empty((len(points), 0))
            return Description(landmarks, empty, empty, empty, frames, features)
        portrait = run_on(self.portrait, picture, level)
        close, wide = self.face.calibrate(face), self.portrait.calibrate(portrait)
        # One network sees more detail and the other the hair, so their mean beats either.
        attributes = wide["attributes"]
        attributes[:, MALE] = (attributes[:, MALE] + close["sex"][:, 0]) / 2
        expression, age = (
            softmax(share * close[name] + (1 - share) * wide[name])
            for name, share in _FACE_NETWORK_SHARES.items()
        )
        return Description(
            landmarks=landmarks,
            attributes=sigmoid(attributes),
            expression=expression,
            age=age_estimates(age),
            frames=frames,
            features=features | {self.portrait: portrait["features"]},
        )


def run_on(model: Model, picture: Picture, frames: Array) -> dict[str, Array]:
    return model.run_on(*fine_enough(picture, frames, model.crop))
