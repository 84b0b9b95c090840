"""Training one method on aligned faces, and the figures that a table needs of it."""

import time
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from statistics import mean, median, stdev
from typing import Any

import numpy as np

from mien.evaluation.layout import cell
from mien.evaluation.metrics import Figure
from mien.geometry import Array
from mien.methods.crop_method import CropMethod
from mien.models.model import Model
from mien.papers.aligned_faces import MEAN, AlignedFaces
from mien.papers.experiment import Experiment

# What `figures` gives, as it comes back from JSON.
Figures = dict[str, Any]

_TIMED_RUNS = 25


def fit_and_measure(
    experiment: Experiment, name: str, method: CropMethod, sample: AlignedFaces, keep: str = ""
) -> Figures:
    """Fit on "train", calibrate on "val", and measure on "test". `keep` names a model file."""

    def compute() -> Figures:
        train, val, test = map(sample.split, ("train", "val", "test"))
        method.fit(train.examples(method), train.labels, train.groups, experiment.checkpoint(name))
        method.calibrate(val.examples(method), val.labels)
        if keep:
            method.save(experiment.out / keep, sample.dataset)
        return figures(method, test) | {"held out": figures(method, val)["accuracy"]}

    return experiment.result(name, compute)


def figures(method: CropMethod, sample: AlignedFaces, logits: Array | None = None) -> Figures:
    """Each mean figure with its interval, and under "labels" the accuracy of each label."""
    scores = sample.scores(
        method, method.logits(sample.examples(method)) if logits is None else logits
    )
    means = {name: astuple(figure) for name, figure in scores.pop(MEAN).figures.items()}
    return means | {
        "labels": {name: part.figures["accuracy"].value for name, part in scores.items()}
    }


def percent(result: Figures, figure: str = "accuracy") -> tuple[str, str]:
    value, low, high = result[figure]
    return f"{value:.2%}", cell(figure, Figure(value, low, high))[1]


def spread(results: Sequence[Figures]) -> str:
    """A sentence on the accuracies of runs that differ only in their seed."""
    values = [100 * result["accuracy"][0] for result in results]
    return (
        f"{len(values)} seeds gave {', '.join(f'{value:.2f}' for value in values)}%: a mean of "
        f"{mean(values):.2f} and a standard deviation of {stdev(values):.2f} points. A difference "
        f"between two runs under {2 * 2**0.5 * stdev(values):.2f} points may be noise."
    )


def milliseconds_a_face(path: Path) -> float:
    """The median time of a model file on one crop, on one core."""
    model, times = Model(path), []
    shape = (1, model.crop.height, model.crop.width, 3)
    for pixels in np.random.default_rng(0).integers(
        256, size=(_TIMED_RUNS, *shape), dtype=np.uint8
    ):
        started = time.perf_counter()
        model.run(pixels)
        times.append(time.perf_counter() - started)
    return 1000 * median(times)
