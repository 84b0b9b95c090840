"""The faces that training leaves out, as they would flatter or confuse the model."""

from collections import defaultdict

import numpy as np

from mien.datasets import Dataset
from mien.datasets.describing import LeftOut
from mien.geometry import Array
from mien.methods.hold_out import is_split
from mien.methods.targets import as_matrix

LEAKING = "a copy of a held-out picture"
SAME_PERSON = "shows a held-out person"
CONTRADICTED = "a copy has another label"


def exclusions(faces: Dataset, hashes: list[bytes], alike: Array) -> dict[int, LeftOut]:
    """By row. `hashes` are those of the files, and `alike` numbers the groups of near copies."""
    reasons = dict.fromkeys(_leaking(faces, alike), LEAKING)
    # A published set keeps its own split and labels, so that its figures can be compared.
    if not faces.official:
        reasons = dict.fromkeys(_leaking(faces, faces.people()), SAME_PERSON) | reasons
    excluded = {row: LeftOut(faces.paths[row], reason) for row, reason in reasons.items()}
    targets, same_file = as_matrix(faces.labels), defaultdict(list)
    for row, digest in enumerate(() if faces.official else hashes):
        same_file[digest or row].append(row)
    for rows in same_file.values():
        for row in rows:
            if (differs := (abs(targets[rows] - targets[row]) > 0).any(axis=1)).any():
                detail = f"{CONTRADICTED}: {faces.paths[rows[differs.argmax()]]}"
                excluded[row] = LeftOut(faces.paths[row], CONTRADICTED, detail)
    return excluded


def _leaking(faces: Dataset, groups: Array) -> list[int]:
    """In a set with its own split, the rows whose group is also on a side that judges them."""
    sides = np.select([faces.splits == "test", faces.splits == "val"], [2, 1], 0) * is_split(faces)
    latest = np.zeros(len(faces), int)
    np.maximum.at(latest, groups, sides)
    return np.flatnonzero(sides < latest[groups]).tolist()
