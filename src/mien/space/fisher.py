"""Fisher's linear discriminant between two classes of faces."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedGroupKFold

from mien.datasets import Dataset
from mien.errors import DatasetError
from mien.evaluation import metrics
from mien.geometry import Array
from mien.space import classes
from mien.space.coder import Part
from mien.space.combined import FaceSpace
from mien.space.faces import Faces

_FOLDS = 5
# With fewer faces a dimension than this, the scatter within the classes is mostly noise.
_FACES_A_DIMENSION = 4


def fisher(codes: Array, inside: Array) -> LinearDiscriminantAnalysis:
    """The fitted discriminant. Its `decision_function` is positive for the class."""
    shrinkage = "auto" if len(codes) < _FACES_A_DIMENSION * codes.shape[1] else None
    discriminant = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)
    return discriminant.fit(codes.astype(float), inside)


def fisher_face(appearance: Part, discriminant: LinearDiscriminantAnalysis) -> Array:
    """The discriminant's weights as a picture: positive where light speaks for the class."""
    (weights,) = discriminant.coef_
    below, above = appearance.decode(
        appearance.centre_ + np.outer([-0.5, 0.5], weights / np.linalg.norm(weights))
    )
    return above - below


@dataclass(frozen=True)
class Discrimination:
    """`scores` and `accuracy` have the keys "appearance", "geometry" and "both".

    Each score is that of a face, one of `rows`, whose label the discriminant had not seen. `inside`
    says which of these are in the class, and `names` what to call the others and them.
    """

    key: str
    names: tuple[str, str]
    basis: str
    rows: Array
    inside: Array
    scores: dict[str, Array]
    accuracy: dict[str, metrics.Figure]
    fisher_face: Array
    class_means: Faces

    def to_dict(self) -> dict[str, Any]:
        share = float(self.inside.mean())
        return {
            "class": self.key,
            "basis": self.basis,
            "faces": len(self.rows),
            "majority_baseline": round(max(share, 1 - share), 5),
            **{f"accuracy_{part}": asdict(figure) for part, figure in self.accuracy.items()},
        }


def discriminate(space: FaceSpace, faces: Faces, label: str | None = None) -> Discrimination:
    """Tell a class from the rest: on the data's test split, or else by cross-validation."""
    key, sides = classes.two_sides(faces.dataset, label)
    assert faces.dataset
    known = np.flatnonzero(~np.isnan(sides))
    dataset, inside, codes = (
        faces.dataset.take(known),
        sides[known] == 1,
        space.encode(faces)[known],
    )
    people = dataset.people()
    basis, folds = _folds(dataset, inside, people, key)
    geometry, appearance = space.split(codes)
    held = np.concatenate([test for _, test in folds])
    scores, accuracy = {}, {}
    weights = metrics.resample_weights(people[held])
    for name, part in (("appearance", appearance), ("geometry", geometry), ("both", codes)):
        scores[name] = np.concatenate(
            [fisher(part[fit], inside[fit]).decision_function(part[test]) for fit, test in folds]
        )
        right = metrics.mean((scores[name] > 0) == inside[held], weights)
        figure = metrics.Resampled(right, len(held)).figure()
        assert figure
        accuracy[name] = figure
    fitted = np.unique(np.concatenate([fit for fit, _ in folds]))
    means = [codes[fitted][inside[fitted] == side].mean(axis=0) for side in (False, True)]
    return Discrimination(
        key=key,
        names=classes.side_names(dataset, key),
        basis=basis,
        rows=known[held],
        inside=inside[held],
        scores=scores,
        accuracy=accuracy,
        fisher_face=fisher_face(space.appearance_, fisher(appearance[fitted], inside[fitted])),
        class_means=space.decode(np.array(means)),
    )


def _folds(
    dataset: Dataset, inside: Array, people: Array, key: str
) -> tuple[str, list[tuple[Array, Array]]]:
    """In words, and as pairs of the rows to fit and to test."""
    test = dataset.splits == "test"
    if test.any() and not test.all():
        classes.check_sides(inside[~test], key, "training faces")
        return "test split", [(np.flatnonzero(~test), np.flatnonzero(test))]
    if min(len(set(people[inside])), len(set(people[~inside]))) < _FOLDS:
        raise DatasetError(f"{key} needs {_FOLDS} people inside it and {_FOLDS} outside")
    splitter = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=0)
    folds = [fold for fold in splitter.split(inside, inside, people) if len(fold[1])]
    return f"cross-validated in {_FOLDS} folds", folds
