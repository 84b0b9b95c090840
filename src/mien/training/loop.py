"""The one training loop: seeded, resumable, and budgeted in steps or minutes."""

import copy
import json
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from mien.errors import UsageError
from mien.files import replacing
from mien.training.batches import Batch, Draw, batches
from mien.training.devices import precision, usable_device
from mien.training.optimiser import Kind, Optimiser
from mien.training.tensors import blend_weights

log = logging.getLogger(__name__)

HELD_OUT_LOSS = "held-out loss"
_WARM_UP = 0.03
_COOLDOWN = 0.3
_AVERAGE_EVERY = 8
# The training loss has stagnated when a check lowers it by less than this share.
_LEAST_GAIN = 0.01
_COUNTERS = ("step", "seconds", "lowest", "stale", "last_loss", "plateaus")


@dataclass(frozen=True)
class Task:
    """What a network learns.

    `draw` makes a batch of arrays. `losses` gets them as tensors on the network's device, runs the
    network, and names the terms of the loss. `validate` names figures for the log.
    """

    draw: Draw
    losses: Callable[[nn.Module, Batch], Mapping[str, Tensor]]
    validate: Callable[[nn.Module], Mapping[str, float]] | None = None


@dataclass(frozen=True)
class Schedule:
    """A run ends after `steps` or `minutes`, whichever comes first. Only steps repeat exactly.

    With `patience`, it also ends after so many checks without a lower `HELD_OUT_LOSS`, and gives
    the network that had the lowest. By `decay`, the rate warms up and then falls to 0; stays
    constant; stays so and falls at the end; or is cut tenfold whenever the training loss stagnates.
    """

    steps: int | None = None
    minutes: float | None = None
    learning_rate: float = 1.5e-3
    weight_decay: float = 0.05
    checks: int = 10
    patience: int | None = None
    seed: int = 0
    optimiser: Kind = "muon"
    decay: Literal["linear", "constant", "cooldown", "plateau"] = "linear"
    momentum: float = 0.0

    def progress(self, step: int, seconds: float) -> float:
        if not (self.steps or self.minutes):
            raise UsageError("a training run needs a number of steps or minutes above 0")
        return max(step / (self.steps or np.inf), seconds / 60 / (self.minutes or np.inf))

    def rate(self, progress: float, plateaus: int) -> float:
        shares = {
            "linear": min((progress + 1e-3) / _WARM_UP, (1 - progress) / (1 - _WARM_UP)),
            "constant": 1.0,
            "cooldown": min((1 - progress) / _COOLDOWN, 1.0),
            "plateau": 0.1**plateaus,
        }
        return self.learning_rate * shares[self.decay]


def fit(
    network: nn.Module,
    task: Task,
    schedule: Schedule,
    checkpoint: Path | None = None,
    device: str = "cpu",
    workers: int = 0,
) -> nn.Module:
    """Train, going on from `checkpoint` if it exists, and return the averaged network."""
    run = _Run(network, schedule, device)
    if checkpoint and checkpoint.exists():
        run.restore(checkpoint)
    history: dict[str, list[Tensor]] = defaultdict(list)
    started = time.monotonic() - run.seconds
    drawn = batches(task.draw, schedule.seed, run.step, run.device, workers)
    while (progress := run.progress) < 1 and run.stale != schedule.patience:
        for name, term in run.advance(task, next(drawn)).items():
            history[name].append(term.detach())
        run.seconds = time.monotonic() - started
        if int(run.progress * schedule.checks) > int(progress * schedule.checks):
            run.check(task, {name: torch.stack(t).mean().item() for name, t in history.items()})
            history.clear()
            if checkpoint:
                run.store(checkpoint)
    return (run.best if schedule.patience else run.average).cpu()


class _Run:
    """All that a checkpoint holds."""

    def __init__(self, network: nn.Module, schedule: Schedule, device: str) -> None:
        self.schedule = schedule
        self.device = usable_device(device)
        self.network = network.to(self.device).to(memory_format=torch.channels_last).train()
        self.average = copy.deepcopy(self.network).eval()
        self.best = copy.deepcopy(self.average) if schedule.patience else nn.Identity()
        self.optimiser = Optimiser(
            self.network, schedule.optimiser, schedule.weight_decay, schedule.momentum
        )
        self.step = 0
        self.seconds = 0.0
        self.lowest = self.last_loss = np.inf
        self.stale = self.plateaus = 0

    @property
    def progress(self) -> float:
        return self.schedule.progress(self.step, self.seconds)

    def advance(self, task: Task, batch: Batch) -> Mapping[str, Tensor]:
        torch.manual_seed(hash((self.schedule.seed, self.step)) % 2**31)
        with precision(self.device):
            terms = task.losses(self.network, batch)
        torch.stack(list(terms.values())).sum().backward()
        self.optimiser.step(self.schedule.rate(self.progress, self.plateaus))
        self.step += 1
        if self.step % _AVERAGE_EVERY == 0 or self.progress >= 1:
            share = max(0.02, min(1.0, 20 * _AVERAGE_EVERY / self.step))
            blend_weights(self.average, self.network, share)
        return terms

    def check(self, task: Task, figures: dict[str, float]) -> None:
        """`figures` holds the mean of each term of the loss since the last check."""
        loss = sum(figures.values())
        if not np.isfinite(loss):
            raise UsageError("training diverged; try a lower learning_rate")
        self.plateaus += int(loss > (1 - _LEAST_GAIN) * self.last_loss)
        self.last_loss = loss
        if task.validate:
            with torch.no_grad(), precision(self.device):
                figures |= task.validate(self.average)
        if self.schedule.patience:
            self.stale += 1
            if figures[HELD_OUT_LOSS] < self.lowest:
                self.lowest, self.stale = figures[HELD_OUT_LOSS], 0
                self.best.load_state_dict(self.average.state_dict())
        summary = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
        log.info("%3.0f%%, step %d: %s", 100 * min(self.progress, 1), self.step, summary)

    def _parts(self) -> dict[str, nn.Module | Optimiser]:
        return {name: getattr(self, name) for name in ("network", "average", "best", "optimiser")}

    def store(self, path: Path) -> None:
        tensors = {
            f"{part}/{name}": tensor.contiguous()
            for part, owner in self._parts().items()
            for name, tensor in owner.state_dict().items()
        }
        state = {name: getattr(self, name) for name in _COUNTERS} | {
            "schedule": asdict(self.schedule)
        }
        with replacing(path) as partial:
            partial.write_bytes(save(tensors, {"run": json.dumps(state)}))

    def restore(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            state = json.loads(file.metadata()["run"])
        if state["schedule"] != asdict(self.schedule):
            raise UsageError(f"{path} belongs to a run with other settings: {state['schedule']}")
        for name in _COUNTERS:
            setattr(self, name, state[name])
        tensors = load_file(path)
        for part, owner in self._parts().items():
            mine = (name for name in tensors if name.startswith(f"{part}/"))
            owner.load_state_dict({name.partition("/")[2]: tensors[name] for name in mine})
