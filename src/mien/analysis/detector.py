"""Detecting the faces of a picture, from specks to one that fills the frame."""

from math import inf

import numpy as np
from PIL import Image

from mien.analysis.detections import Detections, decode
from mien.analysis.settings import Settings
from mien.analysis.verification import least_promising_score, verified
from mien.analysis.working_size import LEAST_SIDE, Window, resized, tiles, working_side
from mien.geometry import Array, Crop, box_areas, box_centres, box_sizes, cells, to_complex
from mien.media.colour import in_srgb
from mien.media.crop import cut_all, fine_enough
from mien.media.picture import Picture
from mien.models.model import Model

# The network knows faces up to about 260 pixels. Larger ones are found at a quarter of the size.
_LARGEST_FACE = 260
_LEAST_COARSE_FACE = 36
_SMALL_SIDE = 200
# A tiny face, or a small one that is in doubt, hints at more that were missed.
_TINY_FACE, _SMALL_FACE = 14, 20
# A finer search can cost four times the last, so the best hints are first seen enlarged.
_FINER_SEARCHES = 2
_HINT_SCORE, _MOST_HINTS, _HINT_MARGIN = 0.02, 4, 96
_HINT_CROP = Crop(96, 96, span=3)
_CONFIRMING_SCORE, _SURE_SCORE = 0.4, 0.7
_LEAST_REDUCTION_TO_REFINE = 2.4
_CROPPED_SIDE = 160
_CROPPED_SCORE = 0.05
# The box and five points of a tight crop, as fractions of it.
_TIGHT_CROP = np.array(
    [[0, 0], [1, 1], [0.31, 0.36], [0.69, 0.36], [0.5, 0.57], [0.35, 0.76], [0.65, 0.76]]
)


class Detector:
    """With the face network as `verifier`, doubtful detections get a second opinion."""

    def __init__(self, model: Model, verifier: Model | None = None) -> None:
        self.model = model
        self.verifier = verifier
        (head,) = model.card.heads
        self._scale, self._bias = head.scale[0], head.bias[0]

    def detect(self, picture: Picture, settings: Settings) -> Detections:
        """The faces of a picture, largest first, with their boxes cut at its edges."""
        if settings.cropped:
            return self._detect_one(picture).within(picture.size)
        floor = least_promising_score(settings.min_score) if self.verifier else settings.min_score
        faces = self._search(picture, floor, settings.max_side).within(picture.size)
        faces = faces[(box_sizes(faces.boxes) >= settings.min_face) & (box_areas(faces.boxes) > 0)]
        if self.verifier:
            faces = verified(faces, self.verifier, picture)
            faces = faces[faces.scores >= settings.min_score]
        return faces.largest_first()

    def _search(self, picture: Picture, min_score: float, max_side: int | None) -> Detections:
        """The faces, best first. With no `max_side`, it looks closer where faces are tiny."""
        longest, side = max(picture.size), working_side(picture.size, max_side)
        floor = min(min_score, _HINT_SCORE)
        image = resized(picture, side)
        candidates = self._look(image, picture.size, floor, most=_LARGEST_FACE)
        while min(image.size) > _SMALL_SIDE:
            image = image.reduce(4 if max(image.size) > 4 * LEAST_SIDE else 2)
            coarse = self._look(image, picture.size, floor, _LEAST_COARSE_FACE, _LARGEST_FACE)
            candidates = Detections.join([candidates, coarse])
        for _ in range(0 if max_side else _FINER_SEARCHES):
            if longest < _LEAST_REDUCTION_TO_REFINE * side:
                break
            small = box_sizes(candidates.boxes) < _SMALL_FACE * longest / side
            hints = candidates[small].merged(_HINT_SCORE)
            tiny = box_sizes(hints.boxes) < _TINY_FACE * longest / side
            if not self._shows_a_face(picture, hints.boxes[tiny | (hints.scores < _SURE_SCORE)]):
                break
            side *= 2
            fine = self._look_around(hints.boxes, resized(picture, side), picture.size, floor)
            candidates = Detections.join([candidates[~small], fine])
        return candidates.merged(min_score)

    def _shows_a_face(self, picture: Picture, boxes: Array) -> bool:
        """Whether one of the first boxes holds a face, when it is seen with more pixels."""
        if not len(boxes := boxes[:_MOST_HINTS]):
            return False
        frames = np.c_[to_complex(box_centres(boxes)), box_sizes(boxes)]
        crops = cut_all(*fine_enough(picture, frames, _HINT_CROP, inf), _HINT_CROP)
        column = Image.fromarray(crops.reshape(-1, *crops.shape[2:]))
        return bool(self._run(column, (0, 0, *column.size), _CONFIRMING_SCORE, margin=0))

    def _look_around(
        self, boxes: Array, image: Image.Image, whole: tuple[int, int], min_score: float
    ) -> Detections:
        """Distant faces keep together, so the part of the picture with hints holds nearly all."""
        scale = np.divide(whole, image.size)
        corners = boxes.reshape(-1, 2) / scale
        bounds = [corners.min(axis=0) - _HINT_MARGIN, corners.max(axis=0) + _HINT_MARGIN]
        left, top, right, bottom = np.clip(bounds, 0, image.size).astype(int).ravel().tolist()
        part = image.crop((left, top, right, bottom))
        found = self._look(part, part.size, min_score, most=4 * _SMALL_FACE)
        return found.moved(scale, np.array([left, top]))

    def _detect_one(self, picture: Picture) -> Detections:
        """The face of a crop. Where none is seen, the whole crop, with a score of 0."""
        side = min(max(*picture.size, LEAST_SIDE), _CROPPED_SIDE)
        faces = self._look(resized(picture, side), picture.size, _CROPPED_SCORE).merged()
        if not len(faces):
            return Detections(np.zeros(1), _TIGHT_CROP[None] * picture.size)
        return faces[faces.prominence(*picture.size).argmax(axis=0, keepdims=True)]

    def _look(
        self,
        image: Image.Image,
        whole: tuple[int, int],
        min_score: float,
        least: float = 0,
        most: float = inf,
    ) -> Detections:
        """Candidates of `least` to `most` pixels in `image`, in the pixels of the whole picture."""
        parts, image = [], in_srgb(image)
        # A face that fills a small picture needs room around it.
        margin = 8 if min(image.size) <= _SMALL_SIDE else 0
        for window, core in tiles(image.size):
            candidates = self._run(image, window, min_score, margin)
            sizes, centres = box_sizes(candidates.boxes), box_centres(candidates.boxes)
            inside = ((centres >= core[:2]) & (centres < core[2:])).all(axis=1)
            parts.append(candidates[inside & (sizes >= least) & (sizes <= most)])
        return Detections.join(parts).moved(np.divide(whole, image.size))

    def _run(self, image: Image.Image, window: Window, min_score: float, margin: int) -> Detections:
        across, down = window[2] - window[0], window[3] - window[1]
        width, height = ((side + 2 * margin + 31) // 32 * 32 for side in (across, down))
        left, top = window[0] - (width - across) // 2, window[1] - (height - down) // 2
        canvas = image.crop((left, top, left + width, top + height))
        (outputs,) = self.model.run(as_rgbx(canvas))["cells"]
        outputs[0] = outputs[0] * self._scale + self._bias
        return decode(outputs, cells(width, height), min_score).moved(1, np.array([left, top]))


def as_rgbx(image: Image.Image) -> Array:
    """The detector's input: a batch of one picture, with a fourth channel that it ignores."""
    pixels = np.frombuffer(image.tobytes("raw", "RGBX"), np.uint8)
    return pixels.reshape(1, image.height, image.width, 4)
