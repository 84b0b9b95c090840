"""The search for faces to hide. Here a missed face does harm, and a false one hardly any."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from mien.analysis.analyzer import Analyzer
from mien.analysis.detections import Detections
from mien.analysis.settings import BLUR_MIN_SCORE, MAX_SIDE
from mien.analysis.stream import Readable, Stream
from mien.drawing.hiding import check_style, hide
from mien.geometry import Array, box_sizes
from mien.media.limits import MAX_PIXELS
from mien.media.picture import Picture
from mien.media.sources import Source
from mien.results import Face, Result

# The finer search sees a picture at this size, or a large one at this share of its own.
FINE_SIDE, FINE_SHARE = 1280, 0.5
# The usual search already sees a picture of this size whole.
WHOLLY_SEEN_SIDE = 640
# The finer search is for faces up to this share of the longer side, and for those it is sure of.
SMALL_FACE, SURE_SCORE = 1 / 12, 0.5
# A false face over this share of the longer side hides much, so it needs a higher score.
LARGE_FACE, LARGE_FACE_SCORE = 1 / 20, 0.15


class FaceSearch:
    """Joins the usual search, so that nothing which it finds is lost, with a finer one."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._detector, self._max_pixels = analyzer.detector, analyzer.max_pixels
        self._settings = replace(analyzer.settings, min_face=0)

    def stream[Item: Readable](
        self, threads: int, while_open: Callable[[Item, Picture, Result], Any] | None = None
    ) -> Stream[Item]:
        """It searches every frame of a video, and keeps a face that shows in only one."""
        return Stream(
            self.describe,
            self._settings,
            self._max_pixels,
            threads,
            while_open=while_open,
            keep_flickers=True,
        )

    def describe(self, picture: Picture) -> Result:
        """Each face has only its box and score."""
        # All the pixels will be needed, so decode them once.
        picture.stored_view()
        detections = self._detector.detect(picture, self._settings)
        if max(picture.size) > WHOLLY_SEEN_SIDE:
            detections = Detections.join([detections, self._finer(picture)]).merged()
        least = self._settings.min_score * LARGE_FACE_SCORE / BLUR_MIN_SCORE
        is_large = box_sizes(detections.boxes) > LARGE_FACE * max(picture.size)
        detections = detections[~is_large | (detections.scores >= min(least, LARGE_FACE_SCORE))]
        pairs = zip(detections.boxes.round(1).tolist(), detections.scores.tolist(), strict=True)
        faces = tuple(Face(tuple(box), round(score, 4)) for box, score in pairs)
        return Result(picture.name, *picture.size, faces=faces)

    def _finer(self, picture: Picture) -> Detections:
        longest = max(picture.size)
        side = min(max(FINE_SIDE, round(FINE_SHARE * longest)), MAX_SIDE)
        detections = self._detector.detect(picture, replace(self._settings, max_side=side))
        is_small = box_sizes(detections.boxes) <= SMALL_FACE * longest
        return detections[is_small | (detections.scores >= SURE_SCORE)]


def boxes_of(result: Result) -> Array:
    return np.reshape([face.box for face in result.faces], (-1, 4))


def blur(
    image: Source,
    *,
    style: str = "blur",
    channels: str = "rgb",
    min_score: float = BLUR_MIN_SCORE,
    max_pixels: int = MAX_PIXELS,
) -> Image.Image:
    """An upright copy of a picture with its faces hidden, and with no metadata.

    Args:
        image: a picture, of any kind that `analyze` takes.
        style: "blur", "mosaic" or "solid".
        channels: the order of an array's colours, "rgb", or "bgr" as in OpenCV.
        min_score: the least probability of being a face at which something is hidden.
        max_pixels: a larger picture is refused before it is decoded.

    Raises:
        PictureError: the picture cannot be read.
    """
    check_style(style)
    analyzer = Analyzer(
        answers=["box"], channels=channels, min_score=min_score, max_pixels=max_pixels
    )
    with analyzer.opened(image) as picture:
        boxes = boxes_of(FaceSearch(analyzer).describe(picture))
        blurred = picture.view()[0].copy()
    hide(blurred, boxes, style)
    blurred.info = {}
    return blurred
