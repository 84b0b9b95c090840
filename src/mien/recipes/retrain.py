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
from mien.recipes import age_teacher, detector, face, portrait
from mien.recipes.workspace import Workspace
from mien.training.devices import usable_device
from mien.training.export import to_onnx
from mien.training.loop import Schedule, Task, fit
from mien.training.optimiser import Kind
from mien.training.quantise import quantise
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
    yunet: Path | None = None,
    learning_rate: float | None = None,
    weight_decay: float = 0.1,
    batches: int = 1,
    workers: int = 0,
    seed: int = 0,
    device: str = "auto",
) -> None:
    """Train a network on from its current weights. The same call resumes a stopped run."""
    workspace = Workspace(data, out, batches, yunet, usable_device(device))
    weights, checkpoint = out / f"{name}.safetensors", out / f"{name}.checkpoint"
    if name == age_teacher.NAME and not minutes:
        raise UsageError(f"{name} is never exported, so it needs minutes above 0")
    torch.manual_seed(seed)
    network = _start(name, workspace, afresh)
    if minutes:
        rate, kind = (6e-5, "adamw") if name == age_teacher.NAME else (2e-3, "muon")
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
        network = fit(
            network, _task(name, workspace, afresh), schedule, checkpoint, device, workers
        )
    store_weights(network, weights)
    if name in RECIPES:
        # Exporting the stored copy keeps the two files equal.
        _export(load_weights(network, weights), RECIPES[name], workspace, out / f"{name}.onnx")
    if minutes:
        checkpoint.unlink()


def _start(name: str, workspace: Workspace, afresh: bool) -> nn.Module:
    kind = age_teacher.AgeTeacher if name == age_teacher.NAME else RECIPES[name].NETWORK
    weights = workspace.newest(f"{name}.safetensors")
    if afresh or not weights.exists():
        return kind(pretrained=True)
    return load_weights(kind(), weights)


def _task(name: str, workspace: Workspace, afresh: bool) -> Task:
    if name == age_teacher.NAME:
        return age_teacher.task(workspace)
    if RECIPES[name] is detector:
        return detector.task(workspace)
    if afresh:
        return RECIPES[name].task(workspace, None)
    teacher = _start(name, workspace, afresh).to(workspace.device)
    return RECIPES[name].task(workspace, teacher.to(memory_format=torch.channels_last))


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
