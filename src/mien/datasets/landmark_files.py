"""Files that hold one face's landmarks."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mien.errors import DatasetError, needs_extra
from mien.geometry import Array

_PTS = re.compile(r"[^{]*?(?:n_points:\s*(\d+)[^{\d]*)?\{([^}]*)\}")
_LEAST_POINTS = 3
_MOST_POINTS = 1000


def read_landmarks(path: Path) -> Array:
    """The (points, 2) of a `.pts` file, or of a `.mat` file with the key `lms`."""
    try:
        points = read_matrices(path, "lms")[0] if path.suffix == ".mat" else _read_pts(path)
        if points.ndim != 2 or points.shape[1] != 2 or not np.isfinite(points).all():
            raise ValueError("each landmark must be two numbers, x and y")
        if not _LEAST_POINTS <= len(points) <= _MOST_POINTS:
            raise ValueError(f"it has {len(points):,}, not {_LEAST_POINTS} to {_MOST_POINTS:,}")
    except ValueError as error:
        raise DatasetError(f"cannot read the landmarks in {path}: {error}") from error
    return points


def landmark_file(photo: Path) -> Path | None:
    """`a.pts` beside `a.jpg`, or `landmarks/a.mat` beside `images/a.jpg`."""
    folder = photo.parent
    places = [folder / f"{photo.stem}.pts"]
    if (name := folder.absolute().name).endswith("images"):
        sibling = folder.absolute().with_name(name.removesuffix("images") + "landmarks")
        places.append(sibling / f"{photo.stem}.mat")
    return next((place for place in places if place.is_file()), None)


def check_counts(counts: Mapping[str, int]) -> None:
    """Refuse faces that have different numbers of landmarks. The keys say whose they are."""
    if len(tally := Counter(counts.values())) > 1:
        usual, *_, odd = (count for count, _ in tally.most_common())
        owners = {count: name for name, count in reversed(list(counts.items()))}
        raise DatasetError(
            f"mismatched landmarks: {owners[odd]} has {odd}, but {owners[usual]} has {usual}"
        )


def _read_pts(path: Path) -> Array:
    match = _PTS.match(path.read_text(encoding="utf-8-sig"))
    if not match:
        raise ValueError("the points must stand between { and }")
    numbers = np.array(match[2].split(), np.float32)
    if len(numbers) % 2:
        raise ValueError("an x has no y")
    if match[1] and int(match[1]) != len(numbers) // 2:
        raise ValueError(f"it announces {match[1]} points, but holds {len(numbers) // 2}")
    # The format puts the centre of the first pixel at 1.
    return numbers.reshape(-1, 2) - 0.5


def read_matrices(path: Path, *names: str) -> list[Array]:
    """The named matrices of a MATLAB file."""
    with needs_extra("learn", f"Reading {path.name}"):
        from scipy.io import loadmat
    with open(path, "rb") as file:
        try:
            content = loadmat(file, variable_names=names)
            return [np.array(content[name], np.float32) for name in names]
        # SciPy raises errors of many types on damaged data.
        except Exception as error:
            wanted = " and ".join(f"`{name}`" for name in names)
            raise DatasetError(f"{path}: it is no MATLAB file with {wanted}") from error
