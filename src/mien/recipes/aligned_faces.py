"""The faces of the data sets, where the current detector puts them."""

import numpy as np

from mien.analysis.detector import Detector
from mien.analysis.settings import Settings
from mien.datasets import Dataset
from mien.datasets.main_face import find_main_face
from mien.geometry import Array, Crop, face_frames
from mien.media.crop import cut_all
from mien.media.picture import Picture
from mien.parallel import ordered_map
from mien.recipes.workspace import Workspace
from mien.training.faces import LabelledFaces

# Faces of large photos are kept as patches, wide enough for any jittered crop.
_PATCH = Crop(224, 288, span=2.2, drop=-0.17)
_LEAST_CROWD_FACE = 36
_CROWD_SCORE = 0.8


def aligned_faces(workspace: Workspace, name: str, split: str) -> LabelledFaces:
    """A set's faces with its labels as targets.

    They are the labelled face of each picture or, in a set of crowds, every clear face: turned
    heads, odd light and all ages.
    """
    dataset, detector = workspace.dataset(name).split(split), Detector(workspace.model("detector"))
    crowds = "boxes" in dataset.labels

    def frames_in(row: int) -> Array:
        with Picture(dataset.paths[row]) as picture:
            if crowds:
                found = detector.detect(picture, Settings(min_score=_CROWD_SCORE))
                frames = face_frames(found.points)
                return frames[abs(frames[:, 1]) >= _LEAST_CROWD_FACE]
            subject = find_main_face(detector, picture, dataset, row)
            return np.zeros((0, 2)) if isinstance(subject, str) else face_frames(subject.points)

    def locate() -> dict[str, Array]:
        frames = list(ordered_map(frames_in, range(len(dataset))))
        rows = np.repeat(np.arange(len(dataset)), list(map(len, frames)))
        return {"rows": rows, "frames": np.vstack(frames)}

    located = workspace.cached(_name(dataset, detector), locate)
    found, frames = dataset.take(located["rows"]), located["frames"]
    targets = {name: label.values for name, label in found.labels.items() if not crowds}
    if not (crowds or "landmarks" in targets):
        return LabelledFaces(found.paths, frames, targets)
    targets = {name: _PATCH.from_picture(points, frames) for name, points in targets.items()}
    return LabelledFaces(
        _patches(found.paths, frames), np.tile(_PATCH.own_frame(), (len(frames), 1)), targets
    )


def _patches(paths: Array, frames: Array) -> list[Array]:
    def cut_from(path: str) -> Array:
        with Picture(path) as picture:
            return cut_all(picture.view()[0], frames[paths == path], _PATCH)

    return [patch for part in ordered_map(cut_from, dict.fromkeys(paths)) for patch in part]


def _name(dataset: Dataset, detector: Detector) -> str:
    part = f"{len(dataset)} {dataset.name} {dataset.splits[0]} pictures"
    return f"faces of {part} by {detector.model.digest[:8]}"
