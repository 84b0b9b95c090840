"""Training, calibrating and exporting one of the shipped networks."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import cast

import torch
from torch import nn

from mien.errors import UsageError
from mien.models.card import pack_hashes, picture_hash
from mien.models.model import Model
from mien.models.writing import write_model
from mien.training.export import to_onnx
from mien.training.loop import Schedule, fit, usable_device
from mien.training.optimiser import Kind
from mien.training.quantise import quantise
from mien.training.recipes import detector, face, portrait
from mien.training.recipes.model_labels import LargeTeacher
from mien.training.recipes.workspace import Workspace
from mien.training.tensors import load_weights, store_weights

TERMS = "Mien's weights: non-commercial research only"
_CHECKS = 6

RECIPES = {"detector": detector, "face": face, "portrait": portrait}


def retrain(
    name: str,
    data: Path,
    out: Path,
    minutes: float = 60,
    steps: int | None = None,
    afresh: bool = False,
    large: bool = False,
    yunet: Path | None = None,
    learning_rate: float | None = None,
    weight_decay: float = 0.1,
    batches: int = 1,
    workers: int = 0,
    seed: int = 0,
    device: str = "auto",
) -> None:
    """Train a network on from its current weights. The same call resumes a stopped run."""
    workspace, recipe = Workspace(data, out, batches, yunet), RECIPES[name]
    if large and (recipe is detector or not minutes):
        raise UsageError("--large trains a teacher for face or portrait, and needs minutes")
    weights = out / (f"{name}.teacher.safetensors" if large else f"{name}.safetensors")
    checkpoint = weights.with_suffix(".checkpoint")
    torch.manual_seed(seed)
    if large:
        network: nn.Module = LargeTeacher(recipe.CROP, recipe.LARGE_WIDTHS, pretrained=True)
    elif afresh:
        network = recipe.NETWORK(pretrained=True)
    else:
        network = load_weights(recipe.NETWORK(), workspace.newest(weights.name))
    if minutes:
        if recipe is detector:
            task = detector.task(workspace)
        else:
            teacher = None if large or afresh else _teacher(name, workspace, device)
            task = recipe.task(workspace, teacher)
        rate, kind = (4e-5, "adamw") if large else (2e-3, "muon")
        schedule = Schedule(
            steps,
            minutes,
            learning_rate or rate,
            weight_decay,
            _CHECKS,
            None,
            seed,
            cast(Kind, kind),
        )
        network = fit(network, task, schedule, checkpoint, device, workers)
    store_weights(network, weights)
    if not large:
        # Exporting the stored copy keeps the two files equal.
        _export(load_weights(network, weights), recipe, workspace, out / f"{name}.onnx")
    if minutes:
        checkpoint.unlink()


def _teacher(name: str, workspace: Workspace, device: str) -> nn.Module:
    """The large teacher where one has been trained, and else the network as it is now."""
    recipe, path = RECIPES[name], workspace.out / f"{name}.teacher.safetensors"
    if path.exists():
        teacher = LargeTeacher(recipe.CROP, recipe.LARGE_WIDTHS, pretrained=False)
        return load_weights(teacher, path).to(usable_device(device))
    current = load_weights(recipe.NETWORK(), workspace.newest(f"{name}.safetensors"))
    return current.to(usable_device(device)).to(memory_format=torch.channels_last)


def _export(network: nn.Module, recipe: ModuleType, workspace: Workspace, path: Path) -> None:
    graph = to_onnx(network, recipe.NETWORK.OUTPUTS, recipe.CARD.crop)
    if recipe is detector:
        graph = quantise(graph, detector.typical_inputs(workspace))
    with tempfile.TemporaryDirectory() as folder:
        write_model(graph, recipe.CARD, Path(folder, path.name))
        heads = recipe.calibrated_heads(workspace, Model(Path(folder, path.name)))
    sets = [workspace.dataset(name).split("train") for name in recipe.SETS]
    listed, names = sets, [f"{dataset.name} ({dataset.terms})" for dataset in sets]
    if recipe is detector:
        # Its other sets' pictures are among those that the face network lists.
        listed = sets[:1]
        names += ["pictures with no face"] if workspace.backgrounds("train") else []
    card = replace(
        recipe.CARD,
        heads=heads,
        training_data=tuple(names),
        terms=(TERMS,),
        pictures=pack_hashes(picture_hash(path) for dataset in listed for path in dataset.paths),
    )
    write_model(graph, card, path)
    logging.getLogger("mien").info("wrote %s", path)
