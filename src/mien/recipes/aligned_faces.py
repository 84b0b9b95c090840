"""The faces of the data sets with their true labels, framed as the current detector frames them."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from mien.datasets import Dataset
from mien.datasets.dataset import column
from mien.datasets.wider_face import OCCLUSION
from mien.geometry import Array, Crop, box_sizes, face_frames, five_points, overlaps
from mien.media.crop import cut
from mien.parallel import ordered_map
from mien.pose import head_axes, turned
from mien.recipes.candidates import CERTAIN_SCORE, UNLABELLED_SCENES, candidates, main_candidate
from mien.recipes.workspace import Workspace
from mien.training.faces import LabelledFaces

# Decoding a large photo costs more than learning from it, so its faces are stored as patches that
# are wide enough for any jittered crop.
_PATCH = Crop(224, 288, span=2.2, drop=-0.17)
_SMALL_PATCH = Crop(128, 128, span=1.7)
_LARGE_PHOTOS = ("300w", "aflw2000", "people/masked")
_LEAST_CROWD_FACE = 44
_SURE_CROWD_SCORE = 0.75
_LEAST_DOUBTFUL_FACE = 16
_SURE_SCORE = 0.97
_SAME_FACE, _NO_FACE = 0.4, 0.1


def aligned_faces(workspace: Workspace, folder: str, split: str) -> LabelledFaces:
    """The labelled face of each picture or, in scenes, every face that is large enough."""
    dataset = workspace.dataset(folder, split)
    if folder in UNLABELLED_SCENES or "boxes" in dataset.labels:
        crowd = workspace.cached("faces", folder, split, lambda: _crowds(workspace, folder, split))
        return _as_patches(workspace, "faces", folder, split, crowd, _PATCH)
    faces = workspace.cached("faces", folder, split, lambda: _main_faces(workspace, folder, split))
    labelled = dataset.take(faces["rows"])
    targets = {name: label.values for name, label in labelled.labels.items()}
    if folder in _LARGE_PHOTOS:
        return _as_patches(workspace, "faces", folder, split, faces | targets, _PATCH)
    return LabelledFaces(labelled.paths, faces["frames"], targets)


def doubtful_faces(workspace: Workspace, folder: str, split: str) -> LabelledFaces:
    """The detector's doubtful candidates in a set that marks every face, or that has none.

    Each has its `presence`, which is 1 for a face, and the detector's `score`.
    """

    def sort_out() -> dict[str, Array]:
        dataset, parts = workspace.dataset(folder, split), []
        for row, seen in enumerate(candidates(workspace, folder, split)):
            overlap = overlaps(seen.boxes, _true_boxes(dataset, row)[:, :4]).max(axis=1, initial=0)
            real = overlap > _SAME_FACE
            kept = np.where(real, seen.scores < _SURE_SCORE, overlap < _NO_FACE)
            kept &= seen.scores < CERTAIN_SCORE
            kept &= box_sizes(seen.boxes) >= _LEAST_DOUBTFUL_FACE
            frames = face_frames(seen.points[kept])
            parts.append((np.full(kept.sum(), row), frames, 1.0 * real[kept], seen.scores[kept]))
        return _joined(("rows", "frames", "presence", "score"), parts)

    doubtful = workspace.cached("doubtful faces", folder, split, sort_out)
    return _as_patches(workspace, "doubtful faces", folder, split, doubtful, _SMALL_PATCH)


def _main_faces(workspace: Workspace, folder: str, split: str) -> dict[str, Array]:
    dataset = workspace.dataset(folder, split)
    if "landmarks" in dataset.labels:
        # The detector misses some of these, and they are the ones with most to teach.
        frames = face_frames(five_points(dataset.labels["landmarks"].values))
        return {"rows": np.arange(len(dataset)), "frames": frames}
    points = {
        row: seen.points[main]
        for row, seen in enumerate(candidates(workspace, folder, split))
        if (main := main_candidate(dataset, row, seen)) is not None
    }
    return {"rows": np.array(list(points)), "frames": face_frames(np.array(list(points.values())))}


def _crowds(workspace: Workspace, folder: str, split: str) -> dict[str, Array]:
    dataset, parts = workspace.dataset(folder, split), []
    for row, seen in enumerate(candidates(workspace, folder, split)):
        seen = seen[box_sizes(seen.boxes) >= _LEAST_CROWD_FACE]
        true, occlusion = _true_boxes(dataset, row), np.full(len(seen), np.nan)
        kept = seen.scores > _SURE_CROWD_SCORE
        if len(true) and len(seen):
            overlap = overlaps(seen.boxes, true[:, :4])
            kept, occlusion = overlap.max(axis=1) > 0.5, true[overlap.argmax(axis=1), OCCLUSION]
        parts.append((np.full(kept.sum(), row), face_frames(seen.points[kept]), occlusion[kept]))
    return _joined(("rows", "frames", "occlusion"), parts)


def _true_boxes(dataset: Dataset, row: int) -> Array:
    return dataset.labels["boxes"].values[row] if "boxes" in dataset.labels else np.zeros((0, 4))


def _joined(names: tuple[str, ...], parts: Sequence[tuple[Array, ...]]) -> dict[str, Array]:
    return dict(zip(names, map(np.concatenate, zip(*parts, strict=True)), strict=True))


def _as_patches(
    workspace: Workspace,
    what: str,
    folder: str,
    split: str,
    faces: Mapping[str, Array],
    patch: Crop,
) -> LabelledFaces:
    """`faces` holds each face's row in the set, its frame and its targets."""
    targets = dict(faces)
    rows, frames = targets.pop("rows"), targets.pop("frames")
    store, sources = (
        workspace.cache_path(what, folder, split),
        workspace.dataset(folder, split).paths,
    )
    paths = [store / f"{index}.jpg" for index in range(len(rows))]

    def write(row: int) -> None:
        image = Image.open(sources[row]).convert("RGB")
        for index in np.flatnonzero(rows == row):
            cut(image, frames[index], patch).save(paths[index], quality=95)

    if not (store / "whole").exists():
        store.mkdir(exist_ok=True)
        list(ordered_map(write, np.unique(rows)))
        (store / "whole").touch()
    if "landmarks" in targets:
        targets["landmarks"] = patch.from_picture(targets["landmarks"], frames)
    if "pose" in targets:
        targets["axes"] = turned(head_axes(targets.pop("pose")), frames[:, 1, None])
    return LabelledFaces(
        column(map(str, paths)), np.tile(patch.own_frame(), (len(rows), 1)), targets
    )
