"""Finding the face that a picture's labels speak of."""

import numpy as np

from mien.analysis.detections import Detections
from mien.analysis.detector import Detector
from mien.analysis.settings import Settings
from mien.datasets import Dataset
from mien.geometry import box_areas, overlaps
from mien.media.picture import Picture

NO_FACE = "no face"
NO_MAIN_FACE = "no clearly main face"

_LEAST_OVERLAP = 0.3
_MAIN_AREA_RATIO = 2.0


def find_subject(
    detector: Detector, picture: Picture, dataset: Dataset, row: int
) -> Detections | str:
    """The labelled face of a data set's picture, or the reason that there is none."""
    found = detector.detect(picture, Settings(cropped=dataset.cropped))
    if not len(found):
        return NO_FACE
    if "landmarks" in dataset.labels and dataset.labels["landmarks"].kind == "points":
        marks = dataset.labels["landmarks"].values[row]
        overlap = overlaps(np.r_[marks.min(axis=0), marks.max(axis=0)][None], found.boxes)[0]
        return (
            found[overlap.argmax(axis=0, keepdims=True)]
            if overlap.max() > _LEAST_OVERLAP
            else NO_FACE
        )
    if dataset.official:
        return found[found.prominence(*picture.size).argmax(axis=0, keepdims=True)]
    areas = box_areas(found.boxes)
    return found[:1] if (areas[0] >= _MAIN_AREA_RATIO * areas[1:]).all() else NO_MAIN_FACE
