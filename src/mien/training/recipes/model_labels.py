"""Teachers fill in what each set lacks, so that no task is learnt on one kind of picture."""

from typing import cast

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from mien.geometry import Array, Crop
from mien.media.crop import cut
from mien.parallel import ordered_map
from mien.training.faces import Faces, mirrored_landmarks
from mien.training.recipes.workspace import Workspace

LARGE_BACKBONE = "vit_base_patch16_clip_224.openai"
_CHUNK = 4
_PATCH = 16
# The crop is enlarged until each of the transformer's patches covers about this many pixels.
_PIXELS_A_PATCH = 12
_CLIP_CENTRE, _CLIP_SPREAD = 115.0, 69.0
# New layers must learn far faster than the backbone may.
_HEAD_GAIN = 4.0
_TRUE_SHARE = 0.2
_MODEL_LABEL_WEIGHT = 0.5
_GUESSED = ("landmarks", "expression", "age")


class LargeTeacher(nn.Module):
    """CLIP's image encoder under new linear layers, with the outputs of a shipped network."""

    def __init__(self, crop: Crop, widths: tuple[int, ...], pretrained: bool) -> None:
        super().__init__()
        self._widths = widths
        self._size = [_PATCH * round(side / _PIXELS_A_PATCH) for side in (crop.height, crop.width)]
        self.backbone = timm.create_model(
            LARGE_BACKBONE, pretrained, num_classes=0, img_size=self._size, drop_path_rate=0.1
        )
        self.linear = nn.Linear(cast(int, self.backbone.num_features), sum(widths))
        nn.init.zeros_(self.linear.weight)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        planes = (pixels.permute(0, 3, 1, 2).float() - _CLIP_CENTRE) / _CLIP_SPREAD
        features = self.backbone(functional.interpolate(planes, self._size, mode="bilinear"))
        return tuple((_HEAD_GAIN * self.linear(features)).split(self._widths, dim=1))


@torch.no_grad()
def ask(teacher: nn.Module, pixels: Tensor) -> list[Tensor]:
    """Its logits for the mirror images, from which a network also learns to ignore mirroring."""
    return [logits.float() for logits in teacher(pixels.flip(2))]


def blended(true: Tensor, guessed: Tensor, teacher: nn.Module, share: float = 1.0) -> Tensor:
    """The teacher's answer where there is no label. A label has `share`, or less by a large one."""
    share = _TRUE_SHARE if isinstance(teacher, LargeTeacher) else share
    return torch.where(true.isnan(), guessed, guessed.lerp(true, share))


def trust(true: Tensor) -> Tensor:
    """The weight of each view: less where most of its target is a model label."""
    return torch.where(true.isnan().float().mean(dim=1) > 0.5, _MODEL_LABEL_WEIGHT, 1.0)


def face_guesses(workspace: Workspace, name: str, faces: Faces) -> dict[str, Array]:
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
