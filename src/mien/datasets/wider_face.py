"""WIDER FACE (Yang et al. 2016): every face's box.

Its test boxes are not public, so its validation set is our "test", and "val" is a part of its
training set. A box's row is x1, y1, x2, y2, then one flag for each of `SUBSETS`, and last, at
index `OCCLUSION`, how much of the face is covered: 0 for none, 1 for up to 30%, and 2 for more.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mien.datasets.dataset import (
    Dataset,
    Label,
    column,
    hashed_splits,
    listed_splits,
    picture_paths,
)
from mien.errors import needs_extra
from mien.geometry import Array

# "valid" leaves out the boxes that the set itself marks invalid. The other three are the lists of
# the official measure, and are NaN unless `ground_truth/` is there.
SUBSETS = ("valid", "easy", "medium", "hard")
OCCLUSION = 4 + len(SUBSETS)


def box_rows(corners: Array, valid: Array | bool, occlusions: Array) -> Array:
    rows = np.full((len(corners), OCCLUSION + 1), np.nan, np.float32)
    rows[:, :4], rows[:, 4], rows[:, OCCLUSION] = corners, valid, occlusions
    return rows


def recognise(root: Path) -> bool:
    return (root / "wider_face_split").is_dir()


def read(root: Path) -> Dataset:
    train, test = _read_boxes(root, "train"), _read_boxes(root, "val")
    for index, subset in enumerate(SUBSETS[1:], start=5):
        listing = root / "ground_truth" / f"wider_{subset}_val.mat"
        if listing.is_file():
            for name, (counted,) in _mat_rows(listing, "gt_list"):
                test[name][:, index] = np.isin(np.arange(len(test[name])) + 1, counted)
    splits = np.r_[hashed_splits(train, val=0.06), column("test" for _ in test)]
    return Dataset(
        name="WIDER FACE",
        paths=np.r_[
            picture_paths(root / "WIDER_train" / "images", train),
            picture_paths(root / "WIDER_val" / "images", test),
        ],
        splits=listed_splits(root, [*train, *test], splits),
        labels={"boxes": Label("boxes", column([*train.values(), *test.values()]))},
        groups={"event": column(name.partition("/")[0] for name in [*train, *test])},
        terms="CC BY-NC-ND",
    )


def _read_boxes(root: Path, part: str) -> dict[str, Array]:
    text = root / "wider_face_split" / f"wider_face_{part}_bbx_gt.txt"
    matrix = root / "wider_face_split" / f"wider_face_{part}.mat"
    if text.is_file():
        rows = _text_rows(text)
    elif matrix.is_file():
        rows = _mat_rows(matrix, "face_bbx_list", "invalid_label_list", "occlusion_label_list")
    else:
        return {}
    found = {}
    for name, (extents, invalid, occlusions) in rows:
        found[name] = box_rows(extents.reshape(-1, 4), invalid.ravel() == 0, occlusions.ravel())
        found[name][:, 2:4] += found[name][:, :2]
    return found


def _text_rows(path: Path) -> Iterator[tuple[str, list[Any]]]:
    lines = iter(path.read_text(encoding="utf-8-sig").strip().splitlines())
    for name in lines:
        count = int(next(lines))
        # A picture with no face still has one line, of zeros.
        rows = np.array([next(lines).split() for _ in range(max(count, 1))], int)[:count]
        yield name.strip(), [rows[:, :4], rows[:, 7], rows[:, 8]]


def _mat_rows(path: Path, *keys: str) -> Iterator[tuple[str, list[Any]]]:
    with needs_extra("learn", f"Reading {path.name}"):
        from scipy.io import loadmat
    content = loadmat(path)
    for event, (event_name,) in enumerate(content["event_list"][:, 0]):
        for row, (stem,) in enumerate(content["file_list"][event, 0][:, 0]):
            yield f"{event_name}/{stem}.jpg", [content[key][event, 0][row, 0] for key in keys]
