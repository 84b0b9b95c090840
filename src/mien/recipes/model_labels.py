"""Teachers fill in what each set lacks, so that no task is learnt on one kind of picture."""

import numpy as np
import torch
from torch import Tensor, nn

from mien.geometry import Array
from mien.media.crop import cut
from mien.parallel import ordered_map
from mien.recipes.workspace import Workspace
from mien.training.faces import LabelledFaces, mirrored_landmarks

_CHUNK = 4
_MODEL_LABEL_WEIGHT = 0.5
_GUESSED = ("landmarks", "expression", "age")


@torch.no_grad()
def ask(teacher: nn.Module, pixels: Tensor) -> list[Tensor]:
    """Its logits for the mirror images, from which a network also learns to ignore mirroring."""
    return [logits.float() for logits in teacher(pixels.flip(2))]


def blended(true: Tensor, guessed: Tensor, share: float = 1.0) -> Tensor:
    """The teacher's answer where there is no label. Elsewhere the label has `share`."""
    return torch.where(true.isnan(), guessed, guessed.lerp(true, share))


def trust(true: Tensor) -> Tensor:
    """The weight of each view: less where most of its target is a model label."""
    return torch.where(true.isnan().float().mean(dim=1) > 0.5, _MODEL_LABEL_WEIGHT, 1.0)


def face_guesses(workspace: Workspace, name: str, faces: LabelledFaces) -> dict[str, Array]:
    """The current face network's landmarks and logits, as the mean with the mirror image's."""
    marker = workspace.model("face")
    crop = marker.crop

    def guess(start: int) -> tuple[Array, ...]:
        rows = range(len(faces))[start : start + _CHUNK]
        pixels = np.stack(
            [np.asarray(cut(faces.open(row), faces.frames[row], crop)) for row in rows]
        )
        plain, mirrored = marker.run(pixels), marker.run(pixels[:, :, ::-1])
        mirrored["landmarks"] = mirrored_landmarks(mirrored["landmarks"])
        return tuple(((plain[key] + mirrored[key]) / 2).astype(np.float16) for key in _GUESSED)

    def guess_all() -> dict[str, Array]:
        columns = zip(*ordered_map(guess, range(0, len(faces), _CHUNK)), strict=True)
        return dict(zip(_GUESSED, map(np.concatenate, columns), strict=True))

    key = f"{marker.digest[:8]} on {workspace.model('detector').digest[:8]}"
    guesses = workspace.cached(f"guesses for {len(faces)} {name} faces by {key}", guess_all)
    points = guesses["landmarks"].astype(float) * (crop.width, crop.height)
    return guesses | {"landmarks": crop.to_picture(points, faces.frames)}
