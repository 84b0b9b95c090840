"""Pixel comparisons against small VGG networks, on apparent sex."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from mien.methods.pixel_boost import PixelBoost
from mien.methods.pixel_boost.comparisons import CANDIDATES
from mien.methods.small_vgg import SmallVGG
from mien.papers.aligned_faces import AlignedFaces, align_faces
from mien.papers.experiment import Experiment, slug
from mien.papers.measuring import Figures, figures, milliseconds_a_face, percent
from mien.papers.page import Block, Plate, table
from mien.papers.side_by_side import LABEL, draw_answers

TITLE = "Pixel comparisons and small VGG networks, ours beside the thesis's"

_BOOST = "AdaBoost on pixel comparisons"
# Each row's settings for a network, and the thesis's accuracy and milliseconds.
_ROWS: dict[str, tuple[dict[str, Any], str, str]] = {
    _BOOST: ({}, "86.2%", "0.03"),
    "architecture 1": ({"architecture": 1, "dropout": False}, "86.5%", "6"),
    "architecture 1 with dropout": ({"architecture": 1, "dropout": True}, "90.9%", "6"),
    "architecture 2": ({"architecture": 2, "dropout": False}, "89.7%", "6"),
    "architecture 2 with dropout": ({"architecture": 2, "dropout": True}, "90.5%", "6"),
}
_QUICK_NETWORK = {"size": 12, "batch_size": 8, "epochs": 1, "min_steps": 0}
_STAGES = (1, 10, 50, 100, 200, 500, 1000)
_SUBSETS = (15, 150, 1500, 5000, 50_000, CANDIDATES)
_SEARCH_FACES = 10_000
_SEARCH_ROUNDS = 500


def run(experiment: Experiment) -> Iterator[Block]:
    datasets = [experiment.dataset("celeba"), experiment.optional_dataset("utkface")]
    samples = [align_faces(experiment, dataset).only(LABEL) for dataset in datasets if dataset]
    main = samples[0]
    results = {
        sample.dataset.name: {
            row: _measure_row(experiment, row, sample, sample is main) for row in _ROWS
        }
        for sample in samples
    }
    kept = results[main.dataset.name]
    for name, rows in results.items():
        yield table(
            f"Accuracy and time on {name}",
            ["approach", "accuracy", "the thesis's accuracy", "ms a face", "the thesis's ms"],
            [
                [row, percent(rows[row]), accuracy, f"{kept[row]['ms']:.3f}", milliseconds]
                for row, (_, accuracy, milliseconds) in _ROWS.items()
            ],
        )
    yield _conditions(experiment)
    yield from _stages({name: rows[_BOOST]["staged"] for name, rows in results.items()})
    yield Plate(
        "The chosen pixel pairs",
        PixelBoost.load(_model_file(experiment, _BOOST)).draw_pairs(),
        f"On the mean training face of {main.dataset.name}. A thicker line has a larger vote.",
    )
    yield from _searches(experiment, main)
    if experiment.photo:
        best = max(list(_ROWS)[1:], key=lambda row: kept[row]["validation"])
        yield Plate(
            "The two classifiers on a photo",
            draw_answers(
                experiment.photo, *(_model_file(experiment, row) for row in (_BOOST, best))
            ),
            f"Circles are {_BOOST}. Squares are {best}, the best network on the validation faces. "
            "Blue is male and pink is female, each with its probability.",
        )


def _booster(experiment: Experiment) -> PixelBoost:
    return PixelBoost(comparisons=50 if experiment.quick else 1000, balanced=True)


def _network(experiment: Experiment) -> SmallVGG:
    return SmallVGG(device=experiment.device).set_params(
        **_QUICK_NETWORK if experiment.quick else {}
    )


def _model_file(experiment: Experiment, row: str) -> Path:
    return experiment.out / f"{slug(row)}.onnx"


def _measure_row(experiment: Experiment, row: str, sample: AlignedFaces, keep: bool) -> Figures:
    name = f"{row} on {sample.dataset.name}"
    method = (
        _booster(experiment) if row == _BOOST else _network(experiment).set_params(**_ROWS[row][0])
    )

    def compute() -> Figures:
        train, val, test = map(sample.split, ("train", "val", "test"))
        method.fit(train.examples(method), train.labels, checkpoint=experiment.checkpoint(name))
        logits = method.logits(val.examples(method))
        result = figures(method.calibrate_logits(logits, val.labels), test)
        result["validation"] = figures(method, val, logits)["labels"][LABEL]
        if isinstance(method, PixelBoost):
            result["staged"] = _staged(method, test)
        if keep:
            method.save(_model_file(experiment, row), sample.dataset)
            result["ms"] = milliseconds_a_face(_model_file(experiment, row))
        return result

    return experiment.result(name, compute)


def _staged(method: PixelBoost, sample: AlignedFaces) -> list[float]:
    true = sample.labels[LABEL].values == 1
    stages = method.staged_predict(sample.examples(method))
    return [float(np.mean(predicted[LABEL] == true)) for predicted in stages]


def _conditions(experiment: Experiment) -> str:
    booster, network = _booster(experiment), _network(experiment)
    return (
        f"AdaBoost has {booster.comparisons:,} comparisons, each the best of "
        f"{booster.candidates:,} random candidates. The networks see {network.size} x "
        f"{network.size} grey pixels for {network.epochs:g} epochs of plain SGD. The thesis's "
        "accuracy is on its own data, which it does not name. Our time is that of the model file "
        "on one crop and one core, and does not depend on the training data. The thesis's is on an "
        "i7-4510U for AdaBoost and on a GTX 660 for the networks."
    )


def _stages(curves: Mapping[str, list[float]]) -> Iterator[Block]:
    title = "Accuracy against the number of comparisons"
    yield Plate(title, _plot(curves), "On the test faces.")
    yield table(
        "Accuracy with the first comparisons",
        ["comparisons", *curves],
        [
            [f"{count:,}", *(f"{curve[count - 1]:.2%}" for curve in curves.values())]
            for count in _stages_of(*curves.values())
        ],
    )


def _searches(experiment: Experiment, sample: AlignedFaces) -> Iterator[Block]:
    train, test = sample.split("train"), sample.split("test")
    train = train.take(np.random.default_rng(0).permutation(len(train))[:_SEARCH_FACES])

    def search(candidates: int) -> Figures:
        name = f"search of {candidates} candidates"
        method = _booster(experiment).set_params(candidates=candidates)

        def compute() -> Figures:
            faces = train.examples(method)
            # The first search of a process includes compiling it.
            method.set_params(comparisons=1).fit(faces, train.labels)
            method.set_params(
                comparisons=10 if experiment.quick else _SEARCH_ROUNDS,
                exhaustive=candidates == CANDIDATES,
            )
            # With a checkpoint, a resumed run would time only what was left.
            started = time.process_time()
            method.fit(faces, train.labels)
            return {"seconds": time.process_time() - started, "staged": _staged(method, test)}

        return experiment.result(name, compute)

    results = {f"{count:,}" + " (all)" * (count == CANDIDATES): search(count) for count in _SUBSETS}
    curves = {name: result["staged"] for name, result in results.items()}
    counts = _stages_of(*curves.values())
    yield table(
        "Random against exhaustive search",
        ["candidates a round", *(f"accuracy with {count}" for count in counts), "CPU seconds"],
        [
            [name, *(f"{curves[name][n - 1]:.2%}" for n in counts), f"{result['seconds']:.1f}"]
            for name, result in results.items()
        ],
    )
    yield Plate(
        "Accuracy by the candidates that a round searches",
        _plot(curves),
        f"Trained on {len(train):,} faces of {sample.dataset.name}, measured on its test faces.",
    )


def _stages_of(*curves: list[float]) -> list[int]:
    return [count for count in _STAGES if count <= min(map(len, curves))]


def _plot(curves: Mapping[str, list[float]]) -> Figure:
    figure = Figure((7, 4))
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(np.arange(len(curve)) + 1, 100 * np.array(curve), label=name)
    counts = _stages_of(*curves.values())
    axes.set(xscale="log", xlabel="comparisons", ylabel="accuracy, %")
    axes.set_xticks(counts, [f"{count:,}" for count in counts])
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    return figure
