"""The enhanced SqueezeNet on CelebA, and beside its rivals on expression."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mien.methods.squeezenet import SqueezeNet, capped
from mien.papers.aligned_faces import AlignedFaces, align_faces
from mien.papers.baselines import AlexNet, PlainSqueezeNet
from mien.papers.experiment import Experiment
from mien.papers.measuring import Figures, fit_and_measure, milliseconds_a_face, percent
from mien.papers.page import Block, table

TITLE = "The enhanced SqueezeNet, ours beside the paper's"

_PAPER_CELEBA = 90.47
_ENHANCED = "enhanced, 5 x 5"
# Each model's class and own settings, and the paper's accuracy on AffectNet.
MODELS: dict[str, tuple[type[SqueezeNet], dict[str, Any], str]] = {
    "plain SqueezeNet": (PlainSqueezeNet, {}, "48.16%"),
    "AlexNet": (AlexNet, {}, "52.36%"),
    _ENHANCED: (SqueezeNet, {}, "56.38%"),
    "enhanced, 7 x 7": (SqueezeNet, {"kernel": 7}, "-"),
}
# The paper's, and a lower one for the rivals, which have no batch normalisation.
_RATES = (1e-3, 3e-4)
# What one core learns in an hour and a half.
_ATTRIBUTES: dict[str, Any] = {"width": 0.75, "epochs": 22}
_EXPRESSION: dict[str, Any] = {"framing": "face", "size": 48, "width": 0.5, "epochs": 14}
_QUICK: dict[str, Any] = {"width": 0.125, "batch_size": 4, "epochs": 0.1}


def run(experiment: Experiment) -> Iterator[Block]:
    celeba = align_faces(experiment, experiment.dataset("celeba"))
    expressions = [
        align_faces(experiment, dataset).only("expression")
        for dataset in map(experiment.optional_dataset, ("ferplus", "affectnet"))
        if dataset
    ]
    result = measure_attributes(experiment, celeba)
    path = experiment.out / "squeezenet.onnx"
    time = experiment.result("time on CelebA", lambda: {"ms": milliseconds_a_face(path)})["ms"]
    yield table(
        "CelebA",
        ["model", "mean accuracy", "paper", "calibration error", "ms a face"],
        [
            [
                _ENHANCED,
                percent(result),
                f"{_PAPER_CELEBA}%",
                percent(result, "calibration_error"),
                f"{time:.1f}",
            ]
        ],
    )
    yield (
        _budget(_attribute_method(experiment), len(celeba.split("train")))
        + " The paper had 162,770."
    )
    for sample in expressions:
        yield from _compare(experiment, sample)
    yield table(
        "CelebA by attribute",
        ["attribute", "accuracy"],
        [[name, f"{accuracy:.2%}"] for name, accuracy in result["labels"].items()],
    )


def measure_attributes(experiment: Experiment, celeba: AlignedFaces) -> Figures:
    return fit_and_measure(
        experiment, "CelebA", _attribute_method(experiment), celeba, keep="squeezenet.onnx"
    )


def measure_expression(
    experiment: Experiment, sample: AlignedFaces, model: str, rate: float
) -> Figures:
    method = _expression_method(experiment, sample, model).set_params(learning_rate=rate)
    return fit_and_measure(experiment, f"{sample.dataset.name} {model} rate {rate}", method, sample)


def _attribute_method(experiment: Experiment) -> SqueezeNet:
    settings = _ATTRIBUTES | (_QUICK if experiment.quick else {})
    return SqueezeNet(**settings, mirror=True, device=experiment.device)


def _expression_method(experiment: Experiment, sample: AlignedFaces, model: str) -> SqueezeNet:
    kind, own, _ = MODELS[model]
    # AffectNet's test classes are equally common, unlike those of its training set.
    settings: dict[str, Any] = _EXPRESSION | {"undo_cap": not _is_affectnet(sample), **own}
    return kind(
        **settings | (_QUICK if experiment.quick else {}), mirror=True, device=experiment.device
    )


def _compare(experiment: Experiment, sample: AlignedFaces) -> Iterator[Block]:
    headers = ["model", "accuracy", "mean recall", "rate", "million parameters", "ms a face"]
    rows: list[list[str | tuple[str, str]]] = []
    for model, (kind, _, paper) in MODELS.items():
        rates = _RATES[:1] if kind is SqueezeNet or experiment.quick else _RATES
        results = {rate: measure_expression(experiment, sample, model, rate) for rate in rates}
        rate, result = max(results.items(), key=lambda item: item[1]["held out"])
        cost = _cost(experiment, sample, model)
        rows.append([model, percent(result), percent(result, "balanced_accuracy"), f"{rate:g}"])
        rows[-1] += [f"{cost['parameters'] / 1e6:.2f}", f"{cost['ms']:.2f}"]
        rows[-1] += [paper] * _is_affectnet(sample)
    name, method = sample.dataset.name, _expression_method(experiment, sample, _ENHANCED)
    yield table(f"Expression on {name}", headers + ["paper"] * _is_affectnet(sample), rows)
    faces = capped(sample.split("train").labels["expression"], method.class_cap, method.seed)
    yield (
        f"Every model: {_budget(method, len(faces))} No class has over {method.class_cap:,} of "
        "them. Plain SqueezeNet keeps its full width. Each rival has the better of two learning "
        "rates, by validation accuracy."
    )
    if not _is_affectnet(sample):
        yield "The paper's figures are for AffectNet, and cannot be compared with these."


def _cost(experiment: Experiment, sample: AlignedFaces, model: str) -> Figures:
    """Neither figure depends on what has been learnt, so the shortest fit serves."""

    def compute() -> Figures:
        method = _expression_method(experiment, sample, model).set_params(epochs=1e-9, batch_size=2)
        few = sample.split("train").take(slice(50))
        method.fit(few.examples(method), few.labels)
        with tempfile.TemporaryDirectory() as folder:
            method.save(Path(folder, "model.onnx"))
            milliseconds = milliseconds_a_face(Path(folder, "model.onnx"))
        return {
            "ms": milliseconds,
            "parameters": sum(p.numel() for p in method.network_.parameters()),
        }

    return experiment.result(f"cost of {model} on {sample.dataset.name}", compute)


def _budget(method: SqueezeNet, faces: int) -> str:
    return (
        f"{method.size} x {method.size} pixels of the {method.framing}, width {method.width:g}, "
        f"{method.epochs:g} epochs on {faces:,} faces."
    )


def _is_affectnet(sample: AlignedFaces) -> bool:
    return sample.dataset.name == "AffectNet"
