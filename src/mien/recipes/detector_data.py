"""The detector's scenes: WIDER FACE's own boxes, and model-labelled faces of the other sets."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PIL import Image

from mien.datasets import Dataset
from mien.geometry import Array, box_sizes, five_points, overlaps
from mien.parallel import ordered_map
from mien.recipes.detector_teachers import OwnDetector, Teacher
from mien.recipes.scenes import Scene
from mien.recipes.workspace import Workspace

# For each set of single faces: how many pictures to take, and the side at which to label them.
CLOSE_SETS = {"celeba": (9000, 160), "utkface": (5000, 96), "ferplus": (4000, 96)}
_PHOTO_SIDE = 640
_SURE_SCORE = 0.7
_LEAST_SIZE_WITH_POINTS = 18

_Marks = tuple[Array, Array]


def wide_scenes(workspace: Workspace, teacher: Teacher) -> list[Scene]:
    """Whole photos, decoded once and held in memory. One with more faces is listed more often."""
    wider, photos = (workspace.dataset(name).split("train") for name in ("wider_face", "300w"))

    def mark_wider(row: int, image: Image.Image) -> _Marks:
        true = wider.labels["boxes"].values[row]
        shapes = np.full((len(true), 7, 2), np.nan)
        shapes[:, :2] = true[:, :4].reshape(-1, 2, 2)
        sizes = box_sizes(true)
        found = teacher.detect(image, 1024 if np.median(sizes) < 60 else 512, least_score=0.6)
        if len(found):
            overlap = overlaps(true[:, :4], found.boxes)
            matched = (overlap.max(axis=1) > 0.6) & (sizes >= _LEAST_SIZE_WITH_POINTS)
            shapes[matched, 2:] = found.points[overlap.argmax(axis=1)[matched]]
        return shapes, (true[:, 4] == 1) & (true[:, 2:4] > true[:, :2]).all(axis=1)

    def mark_photo(row: int, image: Image.Image) -> _Marks:
        found = teacher.detect(image, 512, least_score=0.3)
        true = photos.labels["landmarks"].values[row]
        overlap = overlaps(np.r_[true.min(axis=0), true.max(axis=0)][None], found.boxes)[0]
        if overlap.max(initial=0) > 0.5:
            found.shapes[overlap.argmax(), 2:] = five_points(true)
        return found.shapes, found.scores > _SURE_SCORE

    scenes = [
        *ordered_map(_decoded, _scenes(workspace, teacher, wider, mark_wider)),
        *ordered_map(_shrunk, _scenes(workspace, teacher, photos, mark_photo)),
    ]
    return [scene for scene in scenes for _ in range(round(min(scene.sure.sum(), 16) ** 0.5))]


def close_scenes(workspace: Workspace, teacher: Teacher) -> list[Scene]:
    """Small pictures of one face, read when they are drawn."""
    scenes = []
    for folder, (count, side) in CLOSE_SETS.items():

        def mark(row: int, image: Image.Image, side: int = side) -> _Marks:
            found = teacher.detect(image, side, least_score=0.3)
            return found.shapes, found.scores > _SURE_SCORE

        scenes += _scenes(
            workspace, teacher, workspace.dataset(folder).split("train").spread(count), mark
        )
    return scenes


def decoy_scenes(workspace: Workspace) -> list[Scene]:
    """Pictures with no face. One that fools the current detector is listed more often."""
    detector = OwnDetector(workspace.model("detector"))

    def listed(path: str) -> list[Scene]:
        image = Image.open(path).convert("RGB")
        image.thumbnail((_PHOTO_SIDE, _PHOTO_SIDE))
        found = detector.detect(image, _PHOTO_SIDE, least_score=0.1)
        scene = Scene(image, found.shapes, np.ones(len(found), bool), decoy=True)
        return [scene] * round(1 + 4 * found.scores.max(initial=0))

    return [scene for part in ordered_map(listed, workspace.backgrounds("train")) for scene in part]


def _scenes(
    workspace: Workspace,
    teacher: Teacher,
    dataset: Dataset,
    mark: Callable[[int, Image.Image], _Marks],
) -> list[Scene]:
    def mark_all() -> dict[str, Array]:
        marks = [
            mark(row, Image.open(path).convert("RGB")) for row, path in enumerate(dataset.paths)
        ]
        shapes, sure = zip(*marks, strict=True)
        ends = np.cumsum([len(part) for part in sure])
        return {"shapes": np.concatenate(shapes), "sure": np.concatenate(sure), "ends": ends}

    marks = workspace.cached(f"scenes of {len(dataset)} {dataset.name} by {teacher.name}", mark_all)
    shapes, sure = (np.split(marks[key], marks["ends"][:-1]) for key in ("shapes", "sure"))
    # Each of these pictures shows a face, so one with none marked has been marked wrongly.
    return [scene for scene in map(Scene, dataset.paths, shapes, sure) if scene.sure.any()]


def _decoded(scene: Scene) -> Scene:
    return replace(scene, picture=scene.open())


def _shrunk(scene: Scene) -> Scene:
    with Image.open(str(scene.picture)) as image:
        width = image.width
        image.thumbnail((_PHOTO_SIDE, _PHOTO_SIDE), Image.Resampling.BILINEAR)
        return Scene(image.convert("RGB"), scene.shapes * image.width / width, scene.sure)
