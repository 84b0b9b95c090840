"""The recipe of the teacher: CLIP, fine-tuned on every true label. It is not shipped."""

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from mien.geometry import Array
from mien.recipes import face, portrait, shared_answers
from mien.recipes.distillation import TRUE_SHARES
from mien.recipes.teachers.clip import TeacherNetwork
from mien.recipes.workspace import Workspace
from mien.training.batches import Batch
from mien.training.loop import Task

NETWORK = TeacherNetwork
_STUDENTS = {"face": face, "portrait": portrait}


def task(workspace: Workspace) -> Task:
    """It learns from the views of both its students, with their losses."""
    draws = {name: recipe.drawing(workspace) for name, recipe in _STUDENTS.items()}

    def draw(random: Generator) -> dict[str, Array]:
        batch: dict[str, Array] = {}
        for student, draw_views in draws.items():
            views = draw_views(random)
            names = [name for name in TRUE_SHARES if name in views]
            labelled = ~np.isnan(np.hstack([views[name] for name in names])).all(axis=1)
            batch |= {f"{student} {name}": views[name][labelled] for name in ("pixels", *names)}
        return batch

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        terms = {}
        for student, recipe in _STUDENTS.items():
            prefix = f"{student} "
            own = {key.removeprefix(prefix): batch[key] for key in batch if key.startswith(prefix)}
            outputs = shared_answers.named_outputs(network, own["pixels"])
            for name, loss in shared_answers.weighted_losses(recipe.TERMS, outputs, own).items():
                terms[prefix + name] = loss
        return terms

    return Task(draw, losses, portrait.validator(workspace))
