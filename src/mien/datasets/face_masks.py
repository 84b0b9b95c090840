"""Kaggle's Face Mask Detection: boxes of faces with and without masks. Small ones may be unmarked.

A box's row is that of `wider_face`. Its occlusion is 0 with no mask, 1 with a mask that is worn
wrongly, and 2 with one that covers the nose and mouth.
"""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from mien.datasets.dataset import (
    Dataset,
    Label,
    column,
    hashed_splits,
    listed_splits,
    picture_paths,
)
from mien.datasets.wider_face import box_rows
from mien.geometry import Array

_ANNOTATIONS = "annotations/maksssksksss*.xml"
_OCCLUSIONS = {"without_mask": 0, "mask_weared_incorrect": 1, "with_mask": 2}


def recognise(root: Path) -> bool:
    return any(root.glob(_ANNOTATIONS))


def read(root: Path) -> Dataset:
    files = sorted(root.glob(_ANNOTATIONS))
    names = [f"{file.stem}.png" for file in files]
    return Dataset(
        name="Face Mask Detection",
        paths=picture_paths(root / "images", names),
        splits=listed_splits(root, names, hashed_splits(names, val=0.1, test=0.2)),
        labels={"boxes": Label("boxes", column(map(_read_boxes, files)))},
        terms="CC0",
    )


def _read_boxes(path: Path) -> Array:
    try:
        faces = ElementTree.parse(path).findall("object")
    except ElementTree.ParseError as error:
        raise ValueError(f"{path.name}: {error}") from error
    sides = ("xmin", "ymin", "xmax", "ymax")
    corners = [[float(face.findtext(f"bndbox/{side}", "")) for side in sides] for face in faces]
    occlusions = np.array([_OCCLUSIONS[face.findtext("name", "")] for face in faces])
    # PASCAL VOC's format names a box's first and last pixels, counting from 1.
    return box_rows(np.reshape(corners, (-1, 4)) - (1, 1, 0, 0), True, occlusions)
