"""A user's own model, run beside the shipped networks."""

import base64
import os
from collections import Counter
from collections.abc import Sequence

import numpy as np

from mien.analysis.alignment import run_on
from mien.analysis.describer import Description
from mien.errors import ModelError, UsageError
from mien.geometry import Array
from mien.media.picture import Picture
from mien.models.model import Model
from mien.models.probability import probabilities


class CustomModel:
    """`keys` names its probabilities: one for a yes/no label, and one for each class otherwise."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.model = Model(path)
        self.model.verify()
        self.name = self.model.path.stem
        card = self.model.card
        if not all(head.kind in ("yes_no", "classes") for head in card.heads):
            raise ModelError(f"{path} is one of the shipped networks, which always run")
        uses = Counter(label for head in card.heads for label in head.labels)
        self.keys = [
            # A class such as "2" or "dark" can need its label's name to mean anything.
            f"{head.name}.{label}"
            if head.kind == "classes"
            and (uses[label] > 1 or (label.isdigit() and len(card.heads) > 1))
            else label
            for head in card.heads
            for label in head.labels
        ]
        if card.shortcut:
            layer = np.frombuffer(base64.b64decode(card.shortcut.layer), "<f4")
            self._layer = layer.reshape(-1, len(self.keys))

    def predict(self, picture: Picture, description: Description) -> dict[str, Array]:
        """The probabilities of each head."""
        logits = self.model.calibrate(self._run(picture, description))
        return {
            head.name: probabilities(head.kind, logits[head.name]) for head in self.model.card.heads
        }

    def _run(self, picture: Picture, description: Description) -> dict[str, Array]:
        card = self.model.card
        for network, features in description.features.items():
            if card.shortcut and card.shortcut.base == network.digest:
                return {card.heads[0].output: features @ self._layer[:-1] + self._layer[-1]}
        return run_on(self.model, picture, description.frames[card.aligned_by])


def load_custom_models(paths: Sequence[str | os.PathLike[str]]) -> list[CustomModel]:
    models = [CustomModel(path) for path in paths]
    for name, count in Counter(model.name for model in models).items():
        if count > 1:
            raise UsageError(f"two models are named {name!r}; rename one of the files")
    return models
