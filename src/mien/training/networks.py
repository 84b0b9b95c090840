"""The shipped networks. Each takes RGB bytes as (batch, height, width, 3)."""

from collections.abc import Sequence
from typing import Self, cast

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from mien.geometry import STRIDES
from mien.models.model import LAST_FEATURES
from mien.results import ATTRIBUTES, EXPRESSIONS
from mien.training.depthwise import DepthwiseConv

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
AGES = 101
LANDMARKS = 68
_IMAGENET_SPREAD = 58.0
TURNS = 12
QUALITIES = ("occluded", "wearing_mask", "landmark_score")
_FACE_ANSWERS = {
    "expression": len(EXPRESSIONS),
    "age": AGES,
    "sex": 1,
    "presence": 1,
    "turn": TURNS,
    "axes": 6,
    "blendshapes": 51,
    "eyes": 2,
    "quality": len(QUALITIES),
}


class Stem(nn.Conv2d):
    """The first convolution, on raw bytes: scaling its weights saves a pass over the picture."""

    def forward(self, input: Tensor) -> Tensor:
        pixels = input.permute(0, 3, 1, 2).float()
        # A fourth, idle channel lets ONNX Runtime use its fast int8 convolution.
        weight = functional.pad(self.weight, (0, 0, 0, 0, 0, input.shape[3] - 3))
        return functional.conv2d(pixels, weight / _IMAGENET_SPREAD, None, 2, 1)


class Backbone(nn.Module):
    """MobileNetV4 up to stride 32, giving its features at strides 8, 16 and 32."""

    CHANNELS = (64, 96, 128)

    def __init__(self, pretrained: bool, stem_width: int = 32, last_blocks: int = 6) -> None:
        super().__init__()
        source = timm.create_model(BACKBONE, pretrained=pretrained)
        parts = dict(source.named_modules())
        self.stem = _narrow_stem(source, stem_width)
        self.stages = nn.ModuleList(
            [
                nn.Sequential(parts["blocks.0"], parts["blocks.1"]),
                parts["blocks.2"],
                parts["blocks.3"][:last_blocks],
            ]
        )
        self.widen = parts["blocks.4"] if last_blocks == 6 else nn.Identity()
        for parent in list(self.stages.modules()):
            for name, child in parent.named_children():
                if isinstance(child, nn.Conv2d) and child.groups > 1:
                    quick = DepthwiseConv(child.groups, child.kernel_size[0], child.stride[0])
                    quick.weight = child.weight
                    setattr(parent, name, quick)

    def freeze_early_layers(self) -> None:
        """They hold few weights but take a quarter of a step, and gain little once trained."""
        for part in (self.stem, self.stages[0]):
            part.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for part in (self.stem, self.stages[0]):
            part.train(mode and next(part.parameters()).requires_grad)
        return self

    def forward(self, pixels: Tensor) -> list[Tensor]:
        features = [self.stem(pixels)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]

    def pool(self, coarsest: Tensor) -> Tensor:
        """The features that the network's own classifiers read."""
        return self.widen(coarsest).mean((2, 3))

    def features(self, pooled: Tensor, levels: list[Tensor]) -> Tensor:
        """Those, and then a coarse map from halfway, which holds what they learnt to ignore."""
        return torch.cat([pooled, functional.avg_pool2d(levels[1], 2).flatten(1)], dim=1)


def _narrow_stem(source: nn.Module, width: int) -> nn.Sequential:
    """Keep the stem's channels that matter most to the next layer, which is cut to match."""
    weights = source.state_dict()
    following = weights["blocks.0.0.conv.weight"]
    influence = weights["bn1.weight"].abs() * following.square().sum((0, 2, 3)).sqrt()
    kept = influence.topk(width).indices
    convolution, norm = Stem(3, width, 3, bias=False), nn.BatchNorm2d(width)
    convolution.load_state_dict({"weight": weights["conv_stem.weight"][kept]})
    norm.load_state_dict(
        {name: weights[f"bn1.{name}"][kept] for name in ("weight", "bias")}, strict=False
    )
    source.get_submodule("blocks.0.0.conv").weight = nn.Parameter(following[:, kept])
    return nn.Sequential(convolution, norm, nn.ReLU(inplace=True))


def _pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))


def _separable(width: int) -> nn.Sequential:
    return nn.Sequential(DepthwiseConv(width, 3), *_pointwise(width, width), nn.ReLU(inplace=True))


class TopDown(nn.Module):
    """Hands what the coarse features know down to the fine ones."""

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(_pointwise(count, width) for count in channels)
        self.mixers = nn.ModuleList(_separable(width) for _ in channels)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        levels: list[Tensor] = []
        for index in reversed(range(len(features))):
            level = self.laterals[index](features[index])
            if levels:
                level = level + functional.interpolate(levels[0], scale_factor=2.0)
            levels.insert(0, self.mixers[index](functional.relu(level)))
        return levels


class DetectorNetwork(nn.Module):
    """(batch, 15, cells): a logit, then a box and five points as pixels from the cell's centre.

    The picture's sides are multiples of 32, and cells come in the order of `geometry.cells`.
    """

    OUTPUTS = ("cells",)

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = Backbone(pretrained, stem_width=16, last_blocks=3)
        self.neck = TopDown(Backbone.CHANNELS, 64)
        self.heads = nn.ModuleList()
        for _ in STRIDES:
            last = nn.Conv2d(64, 15, 1)
            nn.init.normal_(last.weight, std=0.01)
            # Nearly every cell is background, and a face is about three cells wide.
            last.bias = nn.Parameter(torch.tensor([-4.5, -0.7, -0.9, 0.7, 0.9] + [0] * 10))
            self.heads.append(nn.Sequential(_separable(64), last))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        levels = self.neck(self.backbone(pixels))
        cells = []
        for head, level, stride in zip(self.heads, levels, STRIDES, strict=True):
            mixer, last = cast(tuple[nn.Module, nn.Linear], head)
            # Scaling the last layer's weights into pixels costs nothing once exported.
            units = torch.tensor([1.0] + [2.0 * stride] * 14, device=level.device)
            weight, bias = last.weight * units[:, None, None, None], last.bias * units
            cells.append(functional.conv2d(mixer(level), weight, bias).flatten(2))
        return (torch.cat(cells, dim=2),)


class FaceNetwork(nn.Module):
    """Landmarks (as fractions of the crop), the head's axes, and logits of all the rest.

    `presence` says whether the crop shows a face at all, and `turn` by which of `TURNS` even steps
    that face is turned in it.
    """

    OUTPUTS = ("landmarks", *_FACE_ANSWERS, "features")
    _GRID = 6

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = Backbone(pretrained)
        self.neck = TopDown(Backbone.CHANNELS[1:], 128)
        self.votes = nn.Conv2d(128, 3 * LANDMARKS, 1)
        nn.init.normal_(self.votes.weight, std=0.01)
        self.dropout = nn.Dropout(0.15)
        for name, count in _FACE_ANSWERS.items():
            self.add_module(name, nn.Linear(LAST_FEATURES, count))
            nn.init.zeros_(self.get_parameter(f"{name}.weight"))
        # Most blendshapes are nearly always at rest.
        nn.init.constant_(self.get_parameter("blendshapes.bias"), -3)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        levels = self.backbone(pixels)
        pooled = self.backbone.pool(levels[-1])
        # Dropout's noise would blur what is measured and not chosen.
        thinned = self.dropout(pooled)
        answers = [
            self.get_submodule(name)(pooled if name in ("axes", "blendshapes") else thinned)
            for name in _FACE_ANSWERS
        ]
        landmarks = self._landmarks(self.neck(levels[1:])[0])
        return landmarks, *answers, self.backbone.features(pooled, levels)

    def _landmarks(self, level: Tensor) -> Tensor:
        """Each cell votes for where each point is, and says how much its vote should count."""
        votes = self.votes(level).float().reshape(-1, LANDMARKS, 3, self._GRID**2)
        steps = torch.arange(self._GRID, device=level.device) + 0.5
        cells = torch.stack(torch.meshgrid(steps, steps, indexing="xy")).flatten(1)
        weights = (2 * votes[:, :, :1]).softmax(-1)
        return (weights * (cells + 0.5 * votes[:, :, 1:])).sum(-1) / self._GRID


class PortraitNetwork(nn.Module):
    """Logits of the 40 attributes, expression and age."""

    OUTPUTS = ("attributes", "expression", "age", "features")

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = Backbone(pretrained)
        self.dropout = nn.Dropout(0.15)
        self.attributes = nn.Linear(LAST_FEATURES, len(ATTRIBUTES))
        self.expression = nn.Linear(LAST_FEATURES, len(EXPRESSIONS))
        self.age = nn.Linear(LAST_FEATURES, AGES)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        levels = self.backbone(pixels)
        pooled = self.dropout(self.backbone.pool(levels[-1]))
        return (
            self.attributes(pooled),
            self.expression(pooled),
            self.age(pooled),
            self.backbone.features(pooled, levels),
        )


class EyeNetwork(nn.Module):
    """The logit that one eye is open."""

    OUTPUTS = ("open",)

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = Backbone(pretrained, last_blocks=1)
        self.open = nn.Linear(Backbone.CHANNELS[-1], 1)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self.open(self.backbone.pool(self.backbone(pixels)[-1])),)


class Classifier(nn.Module):
    """A shipped network's backbone under a new linear layer."""

    def __init__(self, backbone: Backbone, logits: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.dropout = nn.Dropout(0.15)
        self.linear = nn.Linear(LAST_FEATURES, logits)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self.linear(self.dropout(self.backbone.pool(self.backbone(pixels)[-1]))),)
