"""The detector's scenes: the sets' own boxes where they have them, and else model-labelled ones."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mien.analysis.detections import Detections
from mien.datasets import Dataset
from mien.geometry import Array, box_sizes, five_points, overlaps
from mien.parallel import ordered_map
from mien.recipes.candidates import CERTAIN_SCORE, candidates, main_candidate
from mien.recipes.scenes import Scene
from mien.recipes.workspace import Workspace

BOXED_SETS = ("wider_face", "face_masks")
UNBOXED_SETS = ("people/voc", "people/coco", "people/flickr8k")
# For each set of single faces, about how many times it is listed.
CLOSE_SETS = {
    "fairface": 5000,
    "people/heads": 8000,
    "people/masked": 3000,
    "aflw2000": 3000,
    "pointing04": 800,
    "celeba": 2000,
    "utkface": 2500,
    "ferplus": 2500,
}
_SURE_SCORE = 0.7
# Between this score and a sure one, a candidate is taught neither as a face nor as background.
_DOUBTFUL_SCORE = 0.12
_LEAST_SIZE_WITH_POINTS = 16
# A picture whose face scores less is hard, and so is listed more often.
_EASY_SCORE, _HARD_WEIGHT = 0.97, 4


def wide_scenes(workspace: Workspace) -> list[Scene]:
    """Whole photos. One with true boxes, or with more faces, is listed more often."""
    listed = []
    for folder in workspace.present(BOXED_SETS):
        # Most tiles come from these, so they are decoded once.
        for scene in ordered_map(_decoded, _boxed_scenes(workspace, folder)):
            listed += [scene] * round(2 * min(scene.sure.sum(), 16) ** 0.5)
    for folder in workspace.present(UNBOXED_SETS):
        paths = workspace.dataset(folder, "train").paths
        scenes = map(_model_labelled, paths, candidates(workspace, folder, "train"), strict=True)
        listed += [scene for scene in scenes if scene.sure.any()]
    return listed


def close_scenes(workspace: Workspace) -> list[Scene]:
    """Small pictures that are known to show a face, however doubtful it looks to the teacher."""
    listed, random = [], np.random.default_rng(0)
    for folder in workspace.present(CLOSE_SETS):
        dataset, scenes, weights = workspace.dataset(folder, "train"), [], []
        for row, detections in enumerate(candidates(workspace, folder, "train")):
            if (main := main_candidate(dataset, row, detections)) is not None:
                weights.append(1 if detections.scores[main] > _EASY_SCORE else _HARD_WEIGHT)
                scenes.append(_close_scene(dataset, row, detections, main))
        rows = random.choice(len(scenes), CLOSE_SETS[folder], p=np.divide(weights, sum(weights)))
        listed += [scenes[row] for row in rows]
    return listed


def decoy_scenes(workspace: Workspace) -> list[Scene]:
    """Pictures with no face. One that fools the current detector is listed more often."""
    listed = []
    for path, detections in backgrounds(workspace, "train"):
        scene = Scene(path, detections.shapes, np.ones(len(detections), bool), decoy=True)
        listed += [scene] * round(1 + 8 * detections.scores.max(initial=0))
    return listed


def backgrounds(workspace: Workspace, split: str) -> Iterator[tuple[str, Detections]]:
    """Pictures of anything but people, each with its false detections."""
    for folder in workspace.present(["backgrounds"]):
        paths = workspace.dataset(folder, split).paths
        for path, detections in zip(paths, candidates(workspace, folder, split), strict=True):
            if detections.scores.max(initial=0) < CERTAIN_SCORE:
                yield path, detections


def _boxed_scenes(workspace: Workspace, folder: str) -> Iterator[Scene]:
    dataset = workspace.dataset(folder, "train")
    each = zip(dataset.paths, dataset.labels["boxes"].values, strict=True)
    for (path, true), seen in zip(each, candidates(workspace, folder, "train"), strict=True):
        shapes = np.full((len(true), 7, 2), np.nan)
        shapes[:, :2] = true[:, :4].reshape(-1, 2, 2)
        sure = (true[:, 4] == 1) & (true[:, 2:4] > true[:, :2]).all(axis=1)
        if len(seen) and len(true):
            overlap = overlaps(true[:, :4], seen.boxes)
            matched = (overlap.max(axis=1) > 0.55) & (box_sizes(true) >= _LEAST_SIZE_WITH_POINTS)
            shapes[matched, 2:] = seen.points[overlap.argmax(axis=1)[matched]]
            if folder != "wider_face":
                # Only WIDER FACE marks every face.
                unmarked = seen[(overlap.max(axis=0) < 0.2) & (seen.scores > _DOUBTFUL_SCORE)]
                shapes = np.r_[shapes, unmarked.shapes]
                sure = np.r_[sure, np.zeros(len(unmarked), bool)]
        yield Scene(path, shapes, sure)


def _model_labelled(path: str, detections: Detections) -> Scene:
    # The scores of these sets are the mean of two detectors', and often only one sees a hard face.
    kept = detections[detections.scores > _DOUBTFUL_SCORE / 2]
    return Scene(path, kept.shapes, kept.scores > _SURE_SCORE)


def _close_scene(dataset: Dataset, row: int, detections: Detections, main: int) -> Scene:
    shapes: Array = detections.shapes.copy()
    if "landmarks" in dataset.labels:
        shapes[main, 2:] = five_points(dataset.labels["landmarks"].values[row])
    is_main = np.arange(len(shapes)) == main
    kept = is_main | (detections.scores > _DOUBTFUL_SCORE)
    return Scene(dataset.paths[row], shapes[kept], (is_main | (detections.scores > 0.95))[kept])


def _decoded(scene: Scene) -> Scene:
    return replace(scene, picture=scene.open())
