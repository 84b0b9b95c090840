"""The report's third part: Fisher's discriminant between male and female faces."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from mien.geometry import Array
from mien.papers.experiment import Experiment
from mien.papers.face_space.linear import Models
from mien.papers.page import Block, Plate, table
from mien.space.classes import sides
from mien.space.faces import Faces, as_bytes
from mien.space.fisher import discriminate, fisher, fisher_face
from mien.space.plots import draw_plane
from mien.space.sheets import signed

MALE = "sex=male"

_SPLITS = 10
_QUICK_SPLITS = 2
_ROWS = (
    "50 eigenfaces, not aligned",
    "50 eigenfaces, aligned",
    "10 shape modes",
    "both of those",
    "both, in colour",
    "always the larger class",
)


def blocks(experiment: Experiment, models: Models, faces: Faces) -> Iterator[Block]:
    assert faces.dataset
    male, splits = sides(faces.dataset, MALE) == 1, faces.dataset.splits
    train, test = np.flatnonzero(splits == "train"), np.flatnonzero(splits == "test")

    def at_random(seed: int) -> dict[str, float]:
        order = np.random.default_rng(seed).permutation(len(faces))
        fit, held = order[: len(train)], order[-len(test) :]
        return _accuracies(Models(faces[fit]), faces, male, fit, held)

    own = _accuracies(models, faces, male, train, test)
    others = [
        experiment.result(f"random split {seed}", partial(at_random, seed))
        for seed in range(_QUICK_SPLITS if experiment.quick else _SPLITS)
    ]

    def spread(row: str) -> tuple[str, str]:
        shares = 100 * np.array([split[row] for split in others])
        mean = f"{shares.mean():.1f}% \N{PLUS-MINUS SIGN} {shares.std(ddof=1):.1f}"
        return mean, f"{shares.min():.1f}-{shares.max():.1f}"

    yield table(
        "Fisher accuracy",
        ["features", "test faces", f"{len(others)} random splits", "the report"],
        [(row, f"{own[row]:.1%}", spread(row), "86%" if row == _ROWS[0] else "-") for row in _ROWS],
        "The share of held-out faces whose sex Fisher's discriminant predicts rightly, from each "
        "kind of features. Each random split fits the components anew, and its column has the "
        "mean, the standard deviation and the range.",
    )
    weights = fisher_face(
        models.plain, fisher(models.plain.encode(faces[train].pictures), male[train])
    )
    picture = Image.fromarray(as_bytes(signed(weights[None]))[0])
    yield Plate(
        "Fig. 3-1: the Fisher face",
        picture.resize((2 * picture.width, 2 * picture.height), Image.Resampling.BICUBIC),
        "From 50 eigenfaces with no alignment. Brightness speaks for male where this is light, "
        "and for female where it is dark.",
    )
    discrimination, figure = discriminate(models.grey, faces, MALE), Figure(figsize=(6.5, 5))
    draw_plane(figure.subplots(), discrimination)
    yield Plate(
        "Fig. 3-2: appearance against geometry",
        figure,
        "The test faces, by one discriminant on the aligned eigenfaces and another on the shape "
        "modes. As in the report, blue is male.",
    )


def _accuracies(
    models: Models, faces: Faces, male: Array, train: Array, test: Array
) -> dict[str, float]:
    both = models.grey.encode(faces)
    shape, appearance = models.grey.split(both)
    plain, colour = models.plain.encode(faces.pictures), models.colour.encode(faces)
    shares = [
        fisher(codes[train], male[train]).score(codes[test], male[test])
        for codes in (plain, appearance, shape, both, colour)
    ]
    majority = np.mean(male[test] == (male[train].mean() > 0.5))
    return dict(zip(_ROWS, map(float, [*shares, majority]), strict=True))
