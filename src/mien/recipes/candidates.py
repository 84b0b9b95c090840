"""What the current detector, and for unlabelled scenes YuNet too, sees in each picture of a set."""

import numpy as np
from PIL import Image

from mien.analysis.detections import Detections
from mien.analysis.detector import Detector
from mien.analysis.settings import Settings
from mien.datasets import Dataset
from mien.datasets.main_face import choose_main_face
from mien.geometry import Array, overlaps
from mien.media.picture import Picture
from mien.parallel import ordered_map
from mien.recipes.teachers.yunet import YuNet
from mien.recipes.workspace import Workspace

# The longer side at which each set is searched.
_SIDES = {
    "aflw2000": 160,
    "all_age_faces": 128,
    "backgrounds": 512,
    "celeba": 112,
    "face_masks": 640,
    "fairface": 112,
    "ferplus": 96,
    "people/actions": 320,
    "people/coco": 640,
    "people/flickr8k": 512,
    "people/heads": 112,
    "people/masked": 192,
    "people/voc": 512,
    "pointing04": 176,
    "utkface": 96,
    "wider_face": 800,
}
# FairFace's held-out pictures show three times as much around the face as its training ones.
_WIDE_FAIRFACE_SIDE = 192
UNLABELLED_SCENES = ("people/voc", "people/coco", "people/flickr8k", "people/actions")
# A background picture in which a candidate scores more nearly always shows a person after all.
CERTAIN_SCORE = 0.998
_LEAST_SCORE, _LEAST_MAIN_SCORE = 0.04, 0.08
_LEAST_YUNET_SCORE = 0.4
_SAME_FACE = 0.4


def candidates(workspace: Workspace, folder: str, split: str) -> list[Detections]:
    """Each picture's detections, down to very doubtful ones."""
    side = _WIDE_FAIRFACE_SIDE if (folder, split) == ("fairface", "val") else _SIDES[folder]

    def detect_all() -> dict[str, Array]:
        detector = Detector(workspace.model("detector"))
        yunet = folder in UNLABELLED_SCENES and YuNet(
            workspace.data / "teachers" / "yunet_n_dynamic.onnx"
        )

        def detect(path: str) -> Detections:
            with Picture(path) as picture:
                own = detector.detect(
                    picture, Settings(min_score=_LEAST_SCORE, min_face=0, max_side=side)
                )
                if not yunet:
                    return own
                return _pooled(own, yunet.detect(picture.view()[0], side, _LEAST_YUNET_SCORE))

        each = list(ordered_map(detect, workspace.dataset(folder, split).paths))
        joined = Detections.join(each)
        ends = np.cumsum(list(map(len, each)))
        return {"scores": joined.scores, "shapes": joined.shapes, "ends": ends}

    stored = workspace.cached("candidates", folder, split, detect_all)
    scores, shapes = (np.split(stored[key], stored["ends"][:-1]) for key in ("scores", "shapes"))
    return list(map(Detections, scores, shapes, strict=True))


def _pooled(own: Detections, other: Detections) -> Detections:
    """The mean of two detectors, where one that sees nothing gives a score of 0."""
    scores, shapes = own.scores / 2, own.shapes.copy()
    alone = np.ones(len(other), bool)
    if len(own) and len(other):
        overlap = overlaps(own.boxes, other.boxes)
        shared, partners = overlap.max(axis=1) > _SAME_FACE, overlap.argmax(axis=1)
        scores[shared] += other.scores[partners[shared]] / 2
        shapes[shared] = (shapes[shared] + other.shapes[partners[shared]]) / 2
        alone[partners[shared]] = False
    return Detections.join(
        [Detections(scores, shapes), Detections(other.scores[alone] / 2, other.shapes[alone])]
    )


def main_candidate(dataset: Dataset, row: int, detections: Detections) -> int | None:
    """Which candidate is the labelled face, if any is."""
    with Image.open(dataset.paths[row]) as image:
        main = choose_main_face(detections, image.size, dataset, row)
    return None if isinstance(main, str) or detections.scores[main] < _LEAST_MAIN_SCORE else main
