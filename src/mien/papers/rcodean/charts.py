"""The pictures of the R-Codean page."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from mien.geometry import Array
from mien.methods.rcodean import RCodean
from mien.methods.rcodean.regions import CORNERS, MARGIN, PATCH, SIDE
from mien.papers.aligned_faces import AlignedFaces

_MEAN_FACES = 200


def attribute_bars(series: Mapping[str, Mapping[str, float]]) -> Figure:
    """`series` holds the accuracy of each attribute, in percent, for each model."""
    figure = Figure((12, 4))
    axes, names = figure.subplots(), list(next(iter(series.values())))
    width = 0.8 / len(series)
    for index, (model, accuracies) in enumerate(series.items()):
        places = np.arange(len(names)) - 0.4 + (index + 0.5) * width
        axes.bar(places, [accuracies[name] for name in names], width, label=model)
    axes.set_xticks(range(len(names)), names, rotation=60, ha="right", rotation_mode="anchor")
    axes.set(ylabel="accuracy, %", ylim=(50, 100), xlim=(-1, len(names)))
    axes.legend(ncols=len(series), loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
    return figure


def share_curve(ours: Mapping[float, float], paper: Mapping[float, float]) -> Figure:
    figure = Figure((6, 3.5))
    axes = figure.subplots()
    for label, points, style in (("ours", ours, "o-"), ("paper", paper, "s--")):
        axes.plot([100 * share for share in points], list(points.values()), style, label=label)
    axes.set(xlabel="share of each one's own training faces, %", ylabel="mean accuracy, %")
    axes.legend(frameon=False)
    return figure


def weight_maps(sample: AlignedFaces, weights: Sequence[Sequence[float]]) -> Figure:
    mean_face = np.mean(_grey_faces(sample.take(slice(_MEAN_FACES))), axis=0)
    covers = np.zeros((len(CORNERS), SIDE, SIDE))
    for cover, (left, top) in zip(covers, CORNERS, strict=True):
        cover[top : top + PATCH, left : left + PATCH] = 1
    figure = Figure((12, 8.6), layout="constrained")
    grid = figure.subplots(5, 8)
    for axes, name, (*patches, whole) in zip(grid.flat, sample.labels, weights, strict=True):
        axes.imshow(mean_face, cmap="gray")
        heat = np.tensordot(patches, covers, 1) / covers.sum(axis=0)
        shown = axes.imshow(heat, cmap="coolwarm", vmin=0, vmax=1, alpha=0.6)
        axes.set_title(f"{name}\nwhole face {whole:.2f}", fontsize=8)
        axes.set_axis_off()
    figure.colorbar(shown, ax=grid, shrink=0.5, label="weight")
    return figure


def mistake_grid(test: AlignedFaces, mistakes: Mapping[str, Sequence[Sequence[int]]]) -> Figure:
    figure = Figure((10, 1.3 * len(mistakes)), layout="constrained")
    most = max(len(rows) for kinds in mistakes.values() for rows in kinds) or 1
    for kind, half in enumerate(figure.subfigures(1, 2, squeeze=False)[0]):
        half.suptitle(("answered yes, labelled no", "answered no, labelled yes")[kind])
        grid = half.subplots(len(mistakes), most, squeeze=False)
        for line, (name, kinds) in zip(grid, mistakes.items(), strict=True):
            for axes in line:
                axes.set(xticks=[], yticks=[], frame_on=False)
            line[0].set_ylabel(name)
            faces = _grey_faces(test.take(np.array(kinds[kind], int)))
            for axes, face in zip(line, faces, strict=False):
                axes.imshow(face, cmap="gray", vmin=0, vmax=255)
    return figure


def _grey_faces(sample: AlignedFaces) -> list[Array]:
    inner = slice(MARGIN, -MARGIN)
    return [example.values[inner, inner].mean(axis=2) for example in sample.examples(RCodean())]
