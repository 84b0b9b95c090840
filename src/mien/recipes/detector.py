"""The recipe of the detector."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageOps
from torch import Tensor, nn

from mien.analysis.detections import Detections, decode
from mien.analysis.detector import Detector, as_rgbx
from mien.analysis.settings import Settings
from mien.datasets import Dataset
from mien.evaluation.detection import HIT, IGNORED, detection_ap, match_boxes
from mien.geometry import Array, cells
from mien.media.picture import Picture
from mien.models.calibration import calibrate_scores
from mien.models.card import Card, OutputHead
from mien.models.model import Model
from mien.models.probability import log_odds
from mien.recipes import detector_data
from mien.recipes.detector_loss import as_targets, detector_losses
from mien.recipes.scenes import draw_tile
from mien.recipes.workspace import Workspace
from mien.training.batches import Batch
from mien.training.loop import Task
from mien.training.networks import DetectorNetwork
from mien.training.tensors import as_batch

CARD = Card("detector", None, (OutputHead("cells", "cells", "cells"),))
NETWORK = DetectorNetwork
SETS = (
    *detector_data.BOXED_SETS,
    *detector_data.UNBOXED_SETS,
    *detector_data.CLOSE_SETS,
    "backgrounds",
)
LISTED_SETS = (*detector_data.BOXED_SETS, *detector_data.UNBOXED_SETS, "pointing04", "backgrounds")

_BATCH = 16
# About the score that calibration turns into one half.
_UNCALIBRATED_FACE = 0.4
_LEAST_JUDGED_SCORE, _LEAST_CALIBRATED_SCORE = 0.05, 0.15


def task(workspace: Workspace) -> Task:
    wide, close = detector_data.wide_scenes(workspace), detector_data.close_scenes(workspace)
    decoys = detector_data.decoy_scenes(workspace)
    held_out = workspace.dataset("wider_face", "val")
    backgrounds = [path for path, _ in detector_data.backgrounds(workspace, "val")][::3]

    def draw(random: Generator) -> dict[str, Array]:
        tiles = [draw_tile(wide, close, decoys, random) for _ in range(_BATCH * workspace.batches)]
        return {
            "pixels": np.stack([np.asarray(tile.open()) for tile in tiles]),
            **as_targets(tiles),
        }

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        return detector_losses(network(batch["pixels"])[0], batch["owners"], batch["shapes"])

    return Task(draw, losses, lambda network: _validate(network, held_out, backgrounds))


def typical_inputs(workspace: Workspace) -> Iterator[Array]:
    for path in workspace.dataset("wider_face", "train").spread(100).paths:
        yield as_rgbx(ImageOps.fit(Image.open(path).convert("RGB"), (512, 384)))


def calibrated_heads(workspace: Workspace, model: Model) -> tuple[OutputHead, ...]:
    judged = [
        (found.scores, real) for _, found, real in judged_detections(workspace, Detector(model))
    ]
    scores, real = map(np.concatenate, zip(*judged, strict=True))
    kept = scores >= _LEAST_CALIBRATED_SCORE
    return (calibrate_scores(CARD.heads[0], log_odds(scores[kept]), real[kept]),)


def judged_detections(
    workspace: Workspace, detector: Detector
) -> Iterator[tuple[Picture, Detections, Array]]:
    """Each validation picture while it is open, its detections, and which of them are faces."""
    held_out = workspace.dataset("wider_face", "val")
    marked = zip(held_out.paths, held_out.labels["boxes"].values, strict=True)
    empty = ((path, np.zeros((0, 5))) for path, _ in detector_data.backgrounds(workspace, "val"))
    for path, true in chain(marked, empty):
        with Picture(path) as picture:
            found = detector.detect(picture, Settings(min_score=_LEAST_JUDGED_SCORE))
            found = found[np.argsort(-found.scores)]
            outcomes = match_boxes(found.boxes, true[:, :4], true[:, 4] == 1)
            yield picture, found[outcomes != IGNORED], outcomes[outcomes != IGNORED] == HIT


def _validate(network: nn.Module, dataset: Dataset, backgrounds: list[str]) -> dict[str, float]:
    """AP by least height, since the easy and medium lists cover only our test pictures."""
    found = [np.c_[faces.boxes, faces.scores] for faces in _detect(network, dataset.paths)]
    true, weights = list(dataset.labels["boxes"].values), np.ones((1, len(dataset)))
    figures = {}
    for height in (60, 30):
        counted = [(boxes[:, 4] == 1) & (boxes[:, 3] - boxes[:, 1] >= height) for boxes in true]
        (figures[f"AP from {height} px"],) = detection_ap(found, true, counted, weights)
    if backgrounds:
        fooled = [
            faces.scores.max(initial=0) > _UNCALIBRATED_FACE
            for faces in _detect(network, backgrounds)
        ]
        figures["backgrounds with a false face"] = np.mean(fooled)
    return figures


def _detect(network: nn.Module, paths: Iterable[str]) -> Iterator[Detections]:
    for path in paths:
        image = Image.open(path).convert("RGB")
        width = image.width
        image.thumbnail((640, 640), Image.Resampling.BILINEAR)
        right, bottom = ((side + 31) // 32 * 32 for side in image.size)
        canvas = image.crop((0, 0, right, bottom))
        outputs = network(as_batch([canvas], network))[0][0].to("cpu", torch.float32).numpy()
        yield decode(outputs, cells(*canvas.size), 0.12).merged().moved(width / image.width)
