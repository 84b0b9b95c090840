"""Training, calibrating and exporting one of the shipped networks."""

import copy
import logging
import tempfile
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

import torch
from torch import nn

from mien.models.card import pack_hashes, picture_hash
from mien.models.model import Model
from mien.models.writing import write_model
from mien.recipes.workspace import Workspace
from mien.training.export import to_onnx
from mien.training.loop import Schedule, fit
from mien.training.quantise import quantise
from mien.training.tensors import blend_weights, load_weights, store_weights

TERMS = "Mien's weights: non-commercial research only"
NETWORKS = ("detector", "face", "portrait", "eye")
LEARNING_RATE = 1e-3


def retrain(
    name: str,
    data: Path,
    out: Path,
    minutes: float = 60,
    steps: int | None = None,
    afresh: bool = False,
    freeze_early_layers: bool = False,
    learning_rate: float = LEARNING_RATE,
    weight_decay: float = 0.05,
    keep: float = 0,
    batches: int = 1,
    workers: int = 0,
    seed: int = 0,
    device: str = "auto",
) -> None:
    """Train a network on from its current weights. The same call resumes a stopped run."""
    workspace, recipe = Workspace(data, out, batches), import_module(f"mien.recipes.{name}")
    weights, checkpoint = out / f"{name}.safetensors", out / f"{name}.checkpoint"
    torch.manual_seed(seed)
    network = recipe.NETWORK(pretrained=afresh)
    if not afresh:
        load_weights(network, workspace.newest(weights.name))
    if freeze_early_layers:
        network.backbone.freeze_early_layers()
    if minutes:
        schedule = Schedule(steps, minutes, learning_rate, weight_decay, checks=5, seed=seed)
        start = copy.deepcopy(network)
        network = fit(network, recipe.task(workspace), schedule, checkpoint, device, workers)
        blend_weights(network, start, keep)
    store_weights(network, weights)
    if minutes:
        checkpoint.unlink()
    # Exporting the stored copy keeps the two files equal.
    _export(load_weights(network, weights), recipe, workspace, out / f"{name}.onnx")


def _export(network: nn.Module, recipe: ModuleType, workspace: Workspace, path: Path) -> None:
    graph = to_onnx(network, recipe.NETWORK.OUTPUTS, recipe.CARD.crop)
    if recipe.CARD.crop is None:
        graph = quantise(graph, recipe.typical_inputs(workspace))
    with tempfile.TemporaryDirectory() as folder:
        write_model(graph, recipe.CARD, Path(folder, path.name))
        heads = recipe.calibrated_heads(workspace, Model(Path(folder, path.name)))
    sets = [workspace.dataset(name, "train") for name in workspace.present(recipe.SETS)]
    # An evaluation leaves out what any network lists, so each picture is listed once.
    listed = [workspace.dataset(name, "train") for name in workspace.present(recipe.LISTED_SETS)]
    card = replace(
        recipe.CARD,
        heads=heads,
        training_data=tuple(f"{dataset.name} ({dataset.terms})" for dataset in sets),
        terms=(TERMS,),
        pictures=pack_hashes(picture_hash(path) for dataset in listed for path in dataset.paths),
    )
    write_model(graph, card, path)
    logging.getLogger("mien").info("wrote %s", path)
