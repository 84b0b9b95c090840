"""The one rule for which of a picture's faces its labels belong to."""

import numpy as np

from mien.analysis.detections import Detections
from mien.analysis.detector import Detector
from mien.analysis.settings import Settings
from mien.datasets.dataset import Dataset
from mien.geometry import box_areas, overlaps
from mien.media.picture import Picture

NO_FACE = "no face"
NO_MAIN_FACE = "no clearly main face"

_LEAST_OVERLAP = 0.3
# Of two faces side by side, one is nearly always a little nearer the centre.
_LEAST_LEAD = 2.0
_RIVAL_AREA_RATIO = 2.0


def find_main_face(
    detector: Detector, picture: Picture, dataset: Dataset, row: int
) -> Detections | str:
    """The one detection that a row's labels belong to, or the reason that there is none."""
    detections = detector.detect(picture, Settings(cropped=dataset.cropped))
    main = choose_main_face(detections, picture.size, dataset, row)
    return main if isinstance(main, str) else detections[main : main + 1]


def choose_main_face(
    detections: Detections, size: tuple[int, int], dataset: Dataset, row: int
) -> int | str:
    """The one under the row's landmarks, or else the most prominent: large and central."""
    if not len(detections):
        return NO_FACE
    if (label := dataset.labels.get("landmarks")) and label.kind == "points":
        marks = label.values[row]
        overlap = overlaps(np.r_[marks.min(axis=0), marks.max(axis=0)][None], detections.boxes)[0]
        return int(overlap.argmax()) if overlap.max() > _LEAST_OVERLAP else NO_FACE
    prominence, areas = detections.prominence(*size), box_areas(detections.boxes)
    main = int(prominence.argmax())
    rivals = (_LEAST_LEAD * prominence > prominence[main]) | (
        areas >= _RIVAL_AREA_RATIO * areas[main]
    )
    # A published set puts its labelled face in the centre, but a user's pictures may not.
    return main if dataset.official or rivals.sum() <= 1 else NO_MAIN_FACE
