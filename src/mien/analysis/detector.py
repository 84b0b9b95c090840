"""Finding the faces of a picture, from specks to one that fills the frame."""

from math import inf

import numpy as np
from PIL import Image

from mien.analysis.detections import Detections, decode
from mien.analysis.settings import Settings
from mien.geometry import Array, box_areas, box_sizes, cells
from mien.media.colour import in_srgb
from mien.media.picture import Picture
from mien.models.model import Model

WORKING_SIDE = 640

# The network knows faces up to about 260 pixels. Larger ones are found at a quarter of the size.
_LARGEST_FACE = 260
_LEAST_COARSE_FACE = 36
_SMALL_SIDE = 200
_LEAST_SIDE = 96
# Faces this small are at the edge of what it sees, so they hint at more that it missed.
_TINY_FACE = 20
# Each finer look costs four times the last, and so needs a surer hint.
_HINT_SCORES = (0.2, 0.6)
_LEAST_REDUCTION_TO_REFINE = 2.4
_CROPPED_SIDE = 160
_CROPPED_SCORE = 0.05
# The box and five points of a tight crop, as fractions of it.
_TIGHT_CROP = np.array(
    [[0, 0], [1, 1], [0.31, 0.36], [0.69, 0.36], [0.5, 0.57], [0.35, 0.76], [0.65, 0.76]]
)


class Detector:
    def __init__(self, model: Model) -> None:
        self.model = model
        (head,) = model.card.heads
        self._scale, self._bias = head.scale[0], head.bias[0]

    def detect(self, picture: Picture, settings: Settings) -> Detections:
        """The faces of a picture, largest first, with their boxes cut at its edges."""
        if settings.cropped:
            found = self._detect_one(picture)
        else:
            found = self._search(picture, settings.min_score, settings.max_side)
        found.shapes[:, :2] = found.shapes[:, :2].clip(0, picture.size)
        areas = box_areas(found.boxes)
        kept = ((box_sizes(found.boxes) >= settings.min_face) & (areas > 0)) | settings.cropped
        return found[kept][np.argsort(-areas[kept], kind="stable")]

    def _search(self, picture: Picture, min_score: float, max_side: int | None) -> Detections:
        """The faces, best first. With no `max_side`, it looks closer where faces are tiny."""
        longest = max(picture.size)
        side = max(min(longest, max_side or WORKING_SIDE), min(_LEAST_SIDE, max_side or inf))
        floor = min(min_score, *_HINT_SCORES)
        image = _resized(picture, side)
        found = self._look(image, picture.size, floor, most=_LARGEST_FACE)
        while min(image.size) > _SMALL_SIDE:
            image = image.reduce(4 if max(image.size) > 4 * _LEAST_SIDE else 2)
            coarse = self._look(image, picture.size, floor, _LEAST_COARSE_FACE, _LARGEST_FACE)
            found = Detections.join([found, coarse])
        for hint_score in () if max_side else _HINT_SCORES:
            tiny = box_sizes(found.boxes) < _TINY_FACE * longest / side
            hinted = (found.scores[tiny] > hint_score).any()
            if not hinted or longest < _LEAST_REDUCTION_TO_REFINE * side:
                break
            side *= 2
            fine = self._look(_resized(picture, side), picture.size, floor, most=4 * _TINY_FACE)
            found = Detections.join([found[~tiny], fine])
        return found.merged(min_score)

    def _detect_one(self, picture: Picture) -> Detections:
        """The face of a crop. Where none is seen, the whole crop, with a score of 0."""
        side = min(max(*picture.size, _LEAST_SIDE), _CROPPED_SIDE)
        found = self._look(_resized(picture, side), picture.size, _CROPPED_SCORE).merged()
        if not len(found):
            return Detections(np.zeros(1), _TIGHT_CROP[None] * picture.size)
        return found[found.prominence(*picture.size).argmax(axis=0, keepdims=True)]

    def _look(
        self,
        image: Image.Image,
        whole: tuple[int, int],
        min_score: float,
        least: float = 0,
        most: float = inf,
    ) -> Detections:
        """Candidates of `least` to `most` pixels in `image`, in the pixels of the whole picture."""
        # A face that fills a small picture needs room around it.
        margin = 8 if min(image.size) <= _SMALL_SIDE else 0
        width, height = ((side + 2 * margin + 31) // 32 * 32 for side in image.size)
        left, top = (width - image.width) // 2, (height - image.height) // 2
        canvas = in_srgb(image).crop((-left, -top, width - left, height - top))
        (outputs,) = self.model.run(as_rgbx(canvas))["cells"]
        outputs[0] = outputs[0] * self._scale + self._bias
        found = decode(outputs, cells(width, height), min_score)
        sizes = box_sizes(found.boxes)
        found = found[(sizes >= least) & (sizes <= most)]
        return found.moved(np.divide(whole, image.size), np.array([-left, -top]))


def _resized(picture: Picture, side: float) -> Image.Image:
    """The picture with its longer side at `side`, still in its own colours."""
    reduction = max(picture.size) / side
    width, height = (max(round(length / reduction), 1) for length in picture.size)
    # A JPEG decodes at a half nearly as fast as at a quarter, which often saves decoding it again.
    image, factor = picture.stored_view(max(reduction / 2, min(reduction, 2)))
    if (blocks := int(reduction / factor / 2)) > 1:
        image, factor = image.reduce(blocks), factor * blocks
    # A reduced picture's last row and column stand for fewer pixels than the others.
    box = (0, 0, picture.size[0] / factor, picture.size[1] / factor)
    if reduction <= factor:
        return image.resize((width, height), Image.Resampling.BILINEAR, box)
    # The mean of two or four samples a pixel takes a fraction of the time of Pillow's filters.
    if reduction >= 2 * factor:
        return image.resize((2 * width, 2 * height), Image.Resampling.NEAREST, box).reduce(2)
    across, down = box[2] / width, box[3] / height
    first, second = (
        image.transform(
            (width, height), Image.Transform.AFFINE, (across, 0, across * way, 0, down, down * way)
        )
        for way in (-0.25, 0.25)
    )
    return Image.blend(first, second, 0.5)


def as_rgbx(image: Image.Image) -> Array:
    """The detector's input: a batch of one picture, with a fourth channel that it ignores."""
    pixels = np.frombuffer(image.tobytes("raw", "RGBX"), np.uint8)
    return pixels.reshape(1, image.height, image.width, 4)
