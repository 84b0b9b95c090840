"""A small classifier of single eyes, trained on Closed Eyes in the Wild (Song et al. 2014).

MediaPipe goes by the gap between the lids, and so takes narrow and laughing eyes for shut ones.
This teacher goes by whether an eye can be seen between them.
"""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image
from torch import Tensor, nn

from mien.geometry import Array, Crop, five_points, to_complex
from mien.media.crop import cut
from mien.training import augment
from mien.training.batches import Batch
from mien.training.loop import Schedule, Task, fit
from mien.training.losses import yes_no_loss

_CROP = Crop(20, 20)
# The width of that crop, in the set's 24-pixel pictures and as a share of a face's width.
_PIXELS, _FACE_SHARE = 20, 0.25
_BATCH, _STEPS = 64, 700


class EyeNetwork(nn.Module):
    """The log-odds that the eye in each grey crop is open."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs in ((1, 16), (16, 32), (32, 48)):
            layers += [
                nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
                nn.BatchNorm2d(outputs),
            ]
            layers += [nn.ReLU(), nn.MaxPool2d(2)]
        self.layers = nn.Sequential(*layers, nn.Flatten(), nn.Dropout(0.2), nn.Linear(192, 1))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        planes = pixels[:, None].float()
        spread, mean = torch.std_mean(planes, dim=(2, 3), keepdim=True)
        return (self.layers((planes - mean) / (spread + 4))[:, 0],)


def trained(root: Path) -> nn.Module:
    """`root` holds the set's single eyes in the folders `closed` and `open`."""
    paths = [*sorted((root / "closed").glob("*.jpg")), *sorted((root / "open").glob("*.jpg"))]
    eyes = [Image.open(path).convert("L") for path in paths]
    is_open = np.array([path.parent.name == "open" for path in paths], np.float32)

    def draw(random: Generator) -> dict[str, Array]:
        rows, views = random.integers(len(eyes), size=_BATCH), []
        for row in rows:
            view = cut(eyes[row], augment.jitter(np.array([12 + 12j, _PIXELS]), random, 1.3), _CROP)
            # The open eyes come from softer photos, which must give nothing away.
            view = augment.soften(view, random.uniform(1, 2))
            views.append(np.asarray(view)[:, :: random.choice([-1, 1])])
        return {"pixels": np.stack(views), "open": is_open[rows]}

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        return {"open": yes_no_loss(network(batch["pixels"])[0], batch["open"]).mean()}

    torch.manual_seed(0)
    return fit(EyeNetwork(), Task(draw, losses), Schedule(_STEPS, learning_rate=4e-3, checks=1))


def eye_crops(image: Image.Image, landmarks: Array, frame: Array) -> list[Array]:
    """The person's own left eye, and then the right."""
    centres, grey = to_complex(five_points(landmarks)[[1, 0]]), image.convert("L")
    return [
        np.asarray(cut(grey, np.array([centre, frame[1] * _FACE_SHARE]), _CROP))
        for centre in centres
    ]
