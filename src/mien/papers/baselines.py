"""The networks that the papers compare their own with."""

from dataclasses import replace
from math import ceil
from typing import cast

import timm
import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional

from mien.geometry import Array, Crop
from mien.methods.crop_method import square_crop
from mien.methods.neural import NeuralMethod, steps_for
from mien.methods.rcodean.regions import MARGIN, SIDE
from mien.methods.squeezenet import SqueezeNet
from mien.training.batches import Batch
from mien.training.layers import QuickDropout, StackedLinear, Viewer
from mien.training.loop import Schedule, fit

RESNET = "resnet18.a1_in1k"
# Each convolution's filters, kernel and stride, and whether pooling follows it.
_ALEXNET = ((64, 11, 4, 1), (192, 5, 1, 1), (384, 3, 1, 0), (256, 3, 1, 0), (256, 3, 1, 1))
_ALEXNET_DENSE = 4096


class Chain(nn.Module):
    """A viewer and layers that end in logits."""

    def __init__(self, viewer: Viewer, *layers: nn.Module) -> None:
        super().__init__()
        self.viewer = viewer
        self.layers = nn.Sequential(*layers)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self.layers(4 * self.viewer(pixels) - 2),)


class PlainSqueezeNet(SqueezeNet):
    """SqueezeNet 1.0 at its full width, trained as the enhanced one is."""

    def _network(self, faces: list[Array]) -> nn.Module:
        viewer = Viewer(self._crops(faces))
        network = torchvision.models.squeezenet1_0(num_classes=len(self.heads_[0].labels))
        network.features[0] = nn.Conv2d(viewer.channels, 96, 7, 2)
        # A ReLU on the logits can silence a class for good.
        network.classifier[2] = nn.Identity()
        return Chain(viewer, network)


class AlexNet(SqueezeNet):
    """AlexNet, scaled by `width` and trained as the enhanced SqueezeNet is."""

    def _network(self, faces: list[Array]) -> nn.Module:
        viewer = Viewer(self._crops(faces))
        layers: list[nn.Module] = []
        inputs, side = viewer.channels, self.size
        for filters, kernel, stride, pooled in _ALEXNET:
            outputs = round(filters * self.width)
            layers += [nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2), nn.ReLU()]
            layers += [nn.MaxPool2d(3, 2, 1)] * pooled
            inputs, side = outputs, ceil(side / stride / (1 + pooled))
        dense = round(_ALEXNET_DENSE * self.width)
        layers.append(nn.Flatten())
        for inputs in (outputs * side**2, dense):
            layers += [QuickDropout(), nn.Linear(inputs, dense), nn.ReLU()]
        return Chain(viewer, *layers, nn.Linear(dense, len(self.heads_[0].labels)))


class GreyBaseline(NeuralMethod):
    """Features of R-Codean's whole grey face, under its [l/2, l/4] network."""

    NAME = "baseline"

    def __init__(
        self,
        width: int,
        autoencoder_epochs: float,
        epochs: float,
        batch_size: int,
        mirror: bool,
        device: str,
        learning_rate: float = 1e-3,
        cropped: bool = False,
        seed: int = 0,
    ) -> None:
        self.width = width
        self.autoencoder_epochs = autoencoder_epochs
        self.epochs = epochs
        self.batch_size = batch_size
        self.mirror = mirror
        self.device = device
        self.learning_rate = learning_rate
        self.cropped = cropped
        self.seed = seed

    def crop(self) -> Crop:
        return square_crop(SIDE, "head")

    def _margin(self) -> int:
        return MARGIN

    def _schedule(self, steps: int) -> Schedule:
        return Schedule(steps, None, self.learning_rate, seed=self.seed, optimiser="adamw")

    def _viewer(self, faces: list[Array]) -> Viewer:
        return Viewer(self._crops(faces), grey=True)

    def _classifier(self, features: int) -> nn.Module:
        return nn.Sequential(
            nn.Flatten(),
            nn.BatchNorm1d(features, eps=1e-3, affine=False),
            nn.Linear(features, self.width // 2),
            nn.ReLU(),
            nn.Linear(self.width // 2, self.width // 4),
            nn.ReLU(),
            nn.Linear(self.width // 4, len(self.heads_)),
        )


class StackedAutoencoder(GreyBaseline):
    """Three layers, each learnt by reconstructing the one below and then frozen."""

    def _network(self, faces: list[Array]) -> nn.Module:
        def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
            below, encoder, decoder = network.children()
            (inputs,) = below(batch["pixels"])
            return {"error": functional.mse_loss(decoder(encoder(inputs).relu()), inputs)}

        task = replace(self._task(faces, torch.zeros(len(faces)).numpy()), losses=losses)
        schedule = self._schedule(steps_for(len(faces), self.autoencoder_epochs, self.batch_size))
        stack = Chain(self._viewer(faces), nn.Flatten())
        for inputs in (SIDE**2, self.width, self.width):
            # R-Codean's own layer, which keeps its units alive on thousands of inputs.
            layer = nn.Sequential(StackedLinear(1, inputs, self.width), nn.Flatten(0, 1))
            parts = [stack, layer, nn.Linear(self.width, inputs)]
            below, encoder, _ = fit(
                nn.ModuleList(parts), task, schedule, None, self.device
            ).children()
            stack = cast(Chain, below)
            stack.layers.extend([encoder.requires_grad_(False), nn.ReLU()])
        stack.layers.append(self._classifier(self.width))
        return stack


class ThreeLayerCNN(GreyBaseline):
    def _network(self, faces: list[Array]) -> nn.Module:
        layers: list[nn.Module] = []
        for inputs, outputs in ((1, 32), (32, 64), (64, 64)):
            layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()]
        return Chain(self._viewer(faces), *layers, self._classifier(64 * (SIDE // 8) ** 2))


class TunedResNet(GreyBaseline):
    def _network(self, faces: list[Array]) -> nn.Module:
        return Chain(self._viewer(faces), self._resnet(), self._classifier(512))

    def _resnet(self) -> nn.Module:
        return pretrained_resnet()


class FrozenResNet(TunedResNet):
    def _resnet(self) -> nn.Module:
        return pretrained_resnet().requires_grad_(False)


def pretrained_resnet() -> nn.Module:
    return timm.create_model(RESNET, pretrained=True, num_classes=0, in_chans=1)
