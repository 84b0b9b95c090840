"""Methods that learn from a face's pixels."""

from abc import abstractmethod

from mien.analysis.describer import Description
from mien.geometry import Array, Crop
from mien.media.crop import cut_all, fine_enough
from mien.media.picture import Picture
from mien.methods.method import Method

# The span and drop of a square crop.
FRAMINGS = {"head": (1.8, -0.12), "face": (1.1, -0.03)}


def square_crop(side: int, framing: str) -> Crop:
    return Crop(side, side, *FRAMINGS[framing])


def cut_face(picture: Picture, frames: Array, crop: Crop) -> Array:
    """The face in the one frame, exactly as an analysis would cut it."""
    return cut_all(*fine_enough(picture, frames, crop), crop)[0]


class CropMethod(Method):
    """It needs only a face's frame, so many variants can share one pass of the detector."""

    @abstractmethod
    def patch(self) -> Crop:
        """What is kept of each face."""

    def read_at(self, picture: Picture, frames: Array) -> Array:
        """What the method needs of the face in the one frame."""
        return cut_face(picture, frames, self.patch())

    def _read_as(self) -> tuple[object, ...]:
        return *super()._read_as(), type(self).read_at.__qualname__, self.patch()

    def _read(self, picture: Picture, description: Description) -> Array:
        return self.read_at(picture, description.frames["landmarks"])
