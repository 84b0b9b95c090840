"""The report's first part: eigenfaces, shape modes, and the two combined."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from mien.geometry import Array
from mien.papers.page import Block, Plate, table
from mien.space.coder import Coder
from mien.space.combined import FaceSpace
from mien.space.faces import Faces, pixel_error, shape_error, value_channel
from mien.space.linear import Eigenfaces, ShapeModes
from mien.space.sheets import comparison, grid, signed

SHOWN = 20

_COUNTS = (1, *range(5, 51, 5))
# The runs of the 68 landmarks: jaw, brows, nose, eyes and lips.
_STROKES = (0, 17, 22, 27, 31, 36, 42, 48, 60, 68)
_FIRST_LOOP = 36


class Models:
    """The pictures come with no background, so no space needs a mask."""

    def __init__(self, train: Faces) -> None:
        self.plain = Eigenfaces(colour=False).fit(train.pictures)
        self.modes = ShapeModes(max(_COUNTS)).fit(train.landmarks)
        self.grey = FaceSpace(appearance=Eigenfaces(colour=False), masked=False).fit(train)
        self.colour = FaceSpace(masked=False).fit(train)


def blocks(models: Models, test: Faces) -> Iterator[Block]:
    plain = _errors(
        models.plain, test.pictures, lambda rebuilt: pixel_error(rebuilt, test.pictures)
    )
    shape = _errors(models.modes, test.landmarks, lambda marks: shape_error(marks, test.landmarks))
    aligned = _errors(
        models.grey, test, lambda faces: pixel_error(faces.pictures, test.pictures), 10
    )
    yield table(
        "PCA",
        ["", "ours", "the report"],
        [
            ("pixel error with 50 eigenfaces", f"{plain[50]:.5f}", "under 0.005"),
            ("shape error with 10 modes, pixels", f"{shape[10]:.3f}", "0.49"),
            (
                "pixel error with both, aligned",
                f"{aligned[50]:.5f}",
                "larger than with no alignment",
            ),
        ],
    )
    shown = test[:SHOWN]
    values = value_channel(shown.pictures)
    yield Plate(
        "Fig. 1-1-1: the first 20 eigenfaces",
        grid(signed(models.plain.components_[:SHOWN])),
        "Of the HSV value channel, the most important first. Mid-grey is 0.",
    )
    yield Plate(
        "The first 20 eigenfaces in colour, aligned",
        grid(signed(models.colour.appearance_.components_[:SHOWN])),
        "The report has none in colour.",
    )
    yield Plate(
        "Fig. 1-1-2: test faces from 50 eigenfaces",
        comparison({"original": values, "rebuilt": models.plain.reconstruct(shown.pictures)}),
        "The report finds them recognisable, though less clear.",
    )
    yield Plate(
        "Fig. 1-1-3: error against eigenfaces",
        _curves(
            {"ours": plain}, "eigenfaces", "pixel error", (50, 0.005, "the report: below this")
        ),
        "The report's error falls ever more slowly, to under 0.005.",
    )
    yield Plate(
        "Fig. 1-2-1: the first 10 shape modes",
        _modes(models.modes),
        "The mean shape, moved by two standard deviations one way (orange) and the other (blue).",
    )
    yield Plate(
        "Fig. 1-2-2: error against shape modes",
        _curves({"ours": shape}, "shape modes", "shape error, pixels", (10, 0.49, "the report")),
        "The report sees a sharp drop within the first 10.",
    )
    versions = {
        "original": values,
        "in the mean shape": value_channel(models.grey.textures(shown)),
        "rebuilt": models.grey.reconstruct(shown).pictures,
    }
    yield Plate(
        "Fig. 1-3-1: test faces from 10 shape modes and 50 eigenfaces",
        comparison(versions),
        "The report finds them clearer than with no alignment, above all where the head is turned.",
    )
    yield Plate(
        "Fig. 1-3-2: error against eigenfaces, aligned",
        _curves({"aligned": aligned, "not aligned": plain}, "eigenfaces", "pixel error"),
        "With 10 shape modes, and warped back to be compared with the original picture. "
        "The report's error is larger with alignment than without, and it gives no number.",
    )
    yield table(
        "Error against components",
        ["components", "pixel error", "shape error", "pixel error, aligned"],
        [(str(n), f"{plain[n]:.5f}", f"{shape[n]:.3f}", f"{aligned[n]:.5f}") for n in _COUNTS],
        "How far rebuilt test faces lie from their originals; lower is better. The components are "
        "eigenfaces for a pixel error, and shape modes for the shape error, which is in pixels. "
        "The aligned faces also have 10 shape modes.",
    )
    yield Plate(
        "Fig. 1-3-3: 20 sampled faces",
        grid(models.grey.sample(SHOWN).pictures),
        "The report's are all faces, some of them distorted.",
    )
    yield Plate(
        "20 sampled faces in colour",
        grid(models.colour.sample(SHOWN).pictures),
        "The report has none in colour.",
    )


def _errors[Items: (Array, Faces)](
    model: Coder[Items], items: Items, measure: Callable[[Items], float], kept: int = 0
) -> dict[int, float]:
    """By the number of components after the first `kept`. Each PCA holds all the smaller ones."""
    codes = model.encode(items)
    places = np.arange(codes.shape[1])
    return {count: measure(model.decode(codes * (places < kept + count))) for count in _COUNTS}


def _curves(
    curves: dict[str, dict[int, float]],
    across: str,
    up: str,
    reported: tuple[int, float, str] | None = None,
) -> Figure:
    figure = Figure(figsize=(6, 3.4))
    axes = figure.subplots()
    for name, errors in curves.items():
        axes.plot(list(errors), list(errors.values()), "o-", markersize=4, label=name)
    if reported:
        axes.plot(*reported[:2], "kx", markersize=9, label=reported[2])
    axes.set(xlabel=across, ylabel=up, ylim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def _modes(model: ShapeModes) -> Figure:
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    for mode, axes in enumerate(figure.subplots(2, 5, sharex=True, sharey=True).flat):
        for shape, colour in zip(model.traverse(mode, 2), ("#d55e00", "#0072b2"), strict=True):
            for stroke in _strokes(shape):
                axes.plot(*stroke.T, color=colour, linewidth=1)
        axes.set(title=f"mode {mode + 1}", aspect="equal")
        axes.yaxis.set_inverted(True)
        axes.set_axis_off()
    return figure


def _strokes(shape: Array) -> Sequence[Array]:
    return [
        np.r_[shape[start:end], shape[start : start + (start >= _FIRST_LOOP)]]
        for start, end in pairwise(_STROKES)
    ]
