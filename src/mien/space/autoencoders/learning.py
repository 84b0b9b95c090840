"""Training an autoencoder, and turning its halves into ONNX graphs."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor, nn

from mien.geometry import Array
from mien.models.writing import halve_weights
from mien.space.autoencoders import _Autoencoder, variation
from mien.space.autoencoders.networks import Autoencoder, Convolutional, Dense
from mien.space.faces import as_floats
from mien.space.linear import principal_components
from mien.training.batches import Batch
from mien.training.export import export
from mien.training.loop import Schedule, Task, fit

log = logging.getLogger(__name__)

_PICTURES_A_STEP = 16
_SHAPES_A_STEP = 64
_STEPS_A_FACE = 2.5
_MOST_STEPS = 6000
_PICTURE_SCHEDULE = Schedule(learning_rate=4e-3, weight_decay=1.0, checks=4)
_SHAPE_SCHEDULE = Schedule(learning_rate=3e-3, weight_decay=0.3, checks=4, optimiser="adamw")
_ENOUGH_FOR_SCALES = 1000


def learn(model: _Autoencoder, items: Array, checkpoint: Path | None) -> tuple[Array, bytes, bytes]:
    """The mean item, the encoder and the decoder."""
    log.info("training the %s autoencoder", model.subject)
    shapes = model.subject == "shape"
    steps = model.steps or min(round(_STEPS_A_FACE * len(items)), _MOST_STEPS)
    items = items if shapes else variation.with_mirror_images(items)
    mean, components = principal_components(items, model.n_components)
    offsets = as_floats(items[:: len(items) // _ENOUGH_FOR_SCALES + 1]) - mean
    spread = float(offsets.std())
    codes = offsets.reshape(len(offsets), -1) @ components.reshape(len(components), -1).T
    # Copies of one face leave components along which nothing varies.
    deviations = codes.std(axis=0).clip(1e-3 * spread)
    torch.manual_seed(model.seed)
    network = (Dense if shapes else Convolutional)(mean, components, deviations, spread)
    network.add_layers(model.dropout)

    def draw(random: Generator) -> dict[str, Array]:
        if shapes:
            return {"items": variation.drawn(items, _SHAPES_A_STEP, random)}
        return {"items": variation.varied_pictures(items, mean, _PICTURES_A_STEP, random)}

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        error = nn.functional.mse_loss(network(batch["items"]), batch["items"])
        return {"unexplained share": error / spread**2}

    schedule = _SHAPE_SCHEDULE if shapes else _PICTURE_SCHEDULE
    schedule = replace(schedule, steps=steps, seed=model.seed)
    trained = fit(network, Task(draw, losses), schedule, checkpoint, model.device)
    assert isinstance(trained, Autoencoder)
    encoder = _graph(trained, trained.encode, mean.shape)
    return mean, encoder, _graph(trained, trained.decode, deviations.shape)


class _Half(nn.Module):
    def __init__(self, network: Autoencoder, half: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.network, self.half_of_it = network, half

    def forward(self, values: Tensor) -> Tensor:
        return self.half_of_it(values)


def _graph(network: Autoencoder, half: Callable[[Tensor], Tensor], shape: tuple[int, ...]) -> bytes:
    model = export(_Half(network, half), torch.zeros(2, *shape), "input", ["output"])
    halve_weights(model.graph)
    return model.SerializeToString()
