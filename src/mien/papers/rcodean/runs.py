"""The training runs behind the R-Codean page. Each is worked out once."""

import shutil
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from mien.files import replacing
from mien.geometry import Array
from mien.methods.rcodean import RCodean
from mien.methods.splits import folds
from mien.methods.targets import as_matrix
from mien.papers import baselines
from mien.papers.aligned_faces import AlignedFaces
from mien.papers.experiment import Experiment
from mien.papers.measuring import Figures, figures, fit_and_measure, milliseconds_a_face

Settings = dict[str, Any]

RETRAINED: dict[str, Settings] = {
    "symmetric shortcuts only": {"shortcuts": "symmetric"},
    "cross shortcuts only": {"shortcuts": "cross"},
    "no shortcuts": {"shortcuts": "none"},
    "Euclidean loss only": {"beta": 0},
    "cosine loss only": {"alpha": 0},
    "raw pixels, with no autoencoder": {"autoencoder_epochs": 0},
}
# What the paper leaves open.
READINGS: dict[str, Settings] = {
    "beta 0.1": {"beta": 0.1},
    "beta 10": {"beta": 10},
    "squared norms in the cosine": {"cosine": "squared"},
    "lambda times the sum of the weights": {"l1_scale": "sum"},
}
SHARES = (0.05, 0.2, 0.5)
SEEDS = (1, 2)
BASELINES = {
    "stacked autoencoder": baselines.StackedAutoencoder,
    "three-layer CNN": baselines.ThreeLayerCNN,
    "ResNet, frozen": baselines.FrozenResNet,
    "ResNet, fine-tuned": baselines.TunedResNet,
}
_REVOTED: dict[str, Settings] = {
    "whole face only": {"regions": "face"},
    "patches only": {"regions": "patches"},
    "no patch weights": {"weighting": False},
}
_ALONE = {"SVM alone": "svm", "neural network alone": "network", "random forest alone": "forest"}
_SMALL = {"width": 128, "autoencoder_epochs": 2, "epochs": 4, "batch_size": 256}
_QUICK = {"width": 16, "autoencoder_epochs": 0.1, "epochs": 0.1, "batch_size": 8}
_QUICK_VOTE: Settings = {"trees": 2}
# One part in so many of the training faces is held out, to calibrate and to choose on.
_PARTS = 15
# LFWA has a ninth of the faces.
_MORE_EPOCHS = {"CelebA": 1, "LFWA": 3}
_SHOWN = ("smiling", "male", "eyeglasses", "wearing_hat", "bald", "young")
_MISTAKES_OF_A_KIND = 4


@dataclass(frozen=True)
class Runs:
    experiment: Experiment
    sample: AlignedFaces

    def settings(self, small: bool) -> Settings:
        """Those of the headline, or the smaller budget that all other runs share."""
        budget = _SMALL if small else {name: RCodean().get_params()[name] for name in _SMALL}
        budget = _QUICK if self.experiment.quick else budget
        more = _MORE_EPOCHS.get(self.sample.dataset.name, 1)
        epochs = {name: more * budget[name] for name in ("autoencoder_epochs", "epochs")}
        return budget | epochs | {"mirror": True, "device": self.experiment.device}

    def headline(self) -> Figures:
        """The run of `widths` that does best on the held-out faces."""
        return max(self.widths(), key=lambda result: result["held out"])

    def widths(self) -> list[Figures]:
        """The default l and, on CelebA, the paper's: 0, for the input's size."""
        widths = [RCodean().width] + [0] * (self.sample.dataset.name == "CelebA")
        return [self._of_width(width) for width in widths]

    def publish_headline(self) -> None:
        path = self.experiment.out / f"rcodean-{self.sample.dataset.name.lower()}.onnx"
        with replacing(path) as partial:
            shutil.copyfile(self._model_file(self.headline()["width"]), partial)

    def whole(self) -> Figures:
        """The pipeline on the smaller budget, and under "rows" what needs only another vote."""

        def compute() -> Figures:
            method, result = self._fit("whole", self.settings(small=True))
            val, test, rows = self.sample.split("val"), self.sample.split("test"), {}
            for name, voter in _ALONE.items():
                method.vote_.voter = voter
                rows[name] = figures(method, test)
            for name, changes in _REVOTED.items():
                method.set_params(**{"regions": "all", "weighting": True} | changes)
                rows[name] = figures(method.fit_vote(val.examples(method), val.labels), test)
            return result | {"rows": rows}

        return self.experiment.result(self._name("whole"), compute)

    def changed(self, name: str, changes: Settings, share: float = 1.0) -> Figures:
        settings = self.settings(small=True) | changes
        # A smaller share of the faces gets as many steps.
        settings |= {key: settings[key] / share for key in ("autoencoder_epochs", "epochs")}
        return self.experiment.result(self._name(name), lambda: self._fit(name, settings, share)[1])

    def baseline(self, name: str) -> Figures:
        method = BASELINES[name](**self.settings(small=True))
        return fit_and_measure(self.experiment, self._name(name), method, self.sample)

    def _of_width(self, width: int) -> Figures:
        name, settings = f"width {width}", self.settings(small=False) | {"width": width}
        if self.experiment.quick:
            settings["width"] = _QUICK["width"] * (1 if width else 2)

        def compute() -> Figures:
            method, result = self._fit(name, settings)
            method.save(self._model_file(width), self.sample.dataset)
            test = self.sample.split("test")
            return result | {
                "weights": method.region_weights_.T.tolist(),
                "mistakes": _mistakes(test, method.logits(test.examples(method))),
            }

        return self.experiment.result(self._name(name), compute) | {"width": width}

    def cost(self, width: int) -> Figures:
        path = self._model_file(width)
        return self.experiment.result(
            self._name(f"cost of width {width}"),
            lambda: {"ms": milliseconds_a_face(path), "bytes": path.stat().st_size},
        )

    def _model_file(self, width: int) -> Path:
        return self.experiment.file(self._name(f"width {width}"), ".onnx")

    def _fit(self, name: str, settings: Settings, share: float = 1.0) -> tuple[RCodean, Figures]:
        train, val, test = map(self.sample.split, ("train", "val", "test"))
        apart = folds(train.labels, train.groups, _PARTS, seed=0) == _PARTS - 1
        train, val, held = _part(train.take(~apart), share), _part(val, share), train.take(apart)
        method = RCodean(**settings | (_QUICK_VOTE if self.experiment.quick else {}))
        checkpoint = self.experiment.checkpoint(self._name(name))
        method.fit_regions(train.examples(method), train.labels, checkpoint)
        method.fit_vote(val.examples(method), val.labels)
        method.calibrate(held.examples(method), held.labels)
        held_out = figures(method, held)["accuracy"]
        return method, figures(method, test) | {"held out": held_out, "faces": len(train)}

    def _name(self, run: str) -> str:
        return f"{self.sample.dataset.name} {run}"


def _part(sample: AlignedFaces, share: float) -> AlignedFaces:
    rows = np.random.default_rng(0).permutation(len(sample))
    return sample.take(rows[: ceil(share * len(sample))])


def _mistakes(test: AlignedFaces, logits: Array) -> dict[str, list[list[int]]]:
    """For some attributes, the rows of the surest false positives and false negatives."""
    wrongness = logits * (1 - 2 * as_matrix(test.labels))
    rows = {}
    for name in _SHOWN:
        column = list(test.labels).index(name)
        ranked = np.argsort(-wrongness[:, column])
        ranked = ranked[wrongness[ranked, column] > 0]
        predicted_yes = logits[ranked, column] > 0
        rows[name] = [
            ranked[kind][:_MISTAKES_OF_A_KIND].tolist() for kind in (predicted_yes, ~predicted_yes)
        ]
    return rows
