"""AFLW2000-3D (Zhu et al. 2016): the pose and 68 landmarks of heads turned as far as profile.

The landmarks are a projected 3D shape, so only the inner 51 compare with those of 300-W. The
whole set is "test" unless a `split.csv` divides it.
"""

from pathlib import Path

import numpy as np

from mien.datasets.dataset import Dataset, Label, column, listed_splits, picture_paths
from mien.datasets.landmark_files import read_matrices

_YAW_BANDS = {0: "0-30", 30: "30-60", 60: "60+"}
# A few poses were fitted wrongly, and it is usual to leave out those past this many degrees.
_WIDEST_ANGLE = 99


def _annotations(root: Path) -> list[Path]:
    folder = root / "AFLW2000" if (root / "AFLW2000").is_dir() else root
    return sorted(folder.glob("image" + "[0-9]" * 5 + ".mat"))


def recognise(root: Path) -> bool:
    return bool(_annotations(root))


def read(root: Path) -> Dataset:
    files = _annotations(root)
    names = [f"{file.stem}.jpg" for file in files]
    poses, shapes = zip(
        *(read_matrices(file, "Pose_Para", "pt3d_68") for file in files), strict=True
    )
    # The files begin with pitch, yaw and roll, in radians.
    angles = np.degrees(np.concatenate(poses)[:, [1, 0, 2]])
    bands = np.digitize(abs(angles[:, 0]), list(_YAW_BANDS)) - 1
    angles[(abs(angles) > _WIDEST_ANGLE).any(axis=1)] = np.nan
    # Unlike those of a .pts file, these points need no shift of half a pixel to match ours.
    landmarks = np.stack([shape[:2].T for shape in shapes])
    return Dataset(
        name="AFLW2000",
        paths=picture_paths(files[0].parent, names),
        splits=listed_splits(root, names, column("test" for _ in names)),
        labels={
            "landmarks": Label("points", landmarks, projected=True),
            "pose": Label("angles", angles),
        },
        groups={"yaw": column(_YAW_BANDS.values())[bands]},
        terms="non-commercial research",
    )
