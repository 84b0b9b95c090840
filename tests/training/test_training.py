import copy

import numpy as np
import pytest
import torch
from torch import nn

import mien
from mien.training.depthwise import DepthwiseConv
from mien.training.loop import HELD_OUT_LOSS, Schedule, Task, fit
from mien.training.muon import Muon


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("shape", [(12, 40), (40, 12)])
def test_muon_steps_as_pytorchs_does(monkeypatch, shape, bfloat16):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: bfloat16)
    start, *gradients = torch.randn(5, *shape, generator=torch.Generator().manual_seed(0))
    ours, theirs = start.clone(), start.clone()
    optimisers = (
        Muon([ours], 0.1),
        torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    )
    for gradient in gradients:
        for matrix, optimiser in zip((ours, theirs), optimisers, strict=True):
            matrix.grad, optimiser.param_groups[0]["lr"] = gradient.clone(), 0.1
            optimiser.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()


@pytest.mark.parametrize("kernel", [3, 5])
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("size", [(3, 3), (8, 7)])
def test_the_quick_depthwise_gradient_is_pytorchs(kernel, stride, size):
    torch.manual_seed(0)
    layer, features = DepthwiseConv(8, kernel, stride), torch.randn(2, 8, *size, requires_grad=True)
    quick, plain = (
        torch.autograd.grad(layer.train(mode)(features).square().sum(), [features, layer.weight])
        for mode in (True, False)
    )
    torch.testing.assert_close(quick, plain, atol=1e-4, rtol=1e-4)


def small_network():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(4, 8, 3, bias=False), nn.BatchNorm2d(8), nn.Dropout(0.1), nn.Conv2d(8, 1, 3)
    )


def draw(random):
    return {"inputs": random.standard_normal((16, 4, 5, 5), np.float32)}


def losses(network, batch):
    inputs = torch.as_tensor(batch["inputs"])
    return {"error": (network(inputs).float().flatten() - inputs[:, 0, 2, 2]).square().mean()}


TASK = Task(draw, losses)


@pytest.mark.parametrize(
    ("optimiser", "decay"), [("muon", "linear"), ("adam", "plateau"), ("sgd", "constant")]
)
def test_a_resumed_run_equals_an_unbroken_one(optimiser, decay, tmp_path):
    schedule = Schedule(100, None, 0.02, 0.001, optimiser=optimiser, decay=decay, momentum=0.9)
    unbroken, steps = fit(small_network(), TASK, schedule), iter(range(55))
    assert losses(unbroken, draw(np.random.default_rng(1)))["error"] < 0.1

    def interrupted(network, batch):
        next(steps)
        return losses(network, batch)

    with pytest.raises(StopIteration):
        fit(small_network(), Task(draw, interrupted), schedule, checkpoint=tmp_path / "run")
    with pytest.raises(mien.UsageError, match="other settings"):
        fit(small_network(), TASK, Schedule(steps=99), checkpoint=tmp_path / "run")
    resumed = fit(small_network(), TASK, schedule, checkpoint=tmp_path / "run")
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)


def test_workers_draw_what_the_process_itself_would():
    alone, helped = (fit(small_network(), TASK, Schedule(steps=20), workers=n) for n in (0, 2))
    torch.testing.assert_close(alone.state_dict(), helped.state_dict(), atol=0, rtol=0)


def test_the_rate_is_cut_tenfold_on_a_plateau():
    seen = []

    def flat(network, batch):
        seen.append(network.bias.item())
        return {"loss": 1000 + network.bias.sum()}

    schedule = Schedule(30, None, 0.1, checks=3, optimiser="adam", decay="plateau")
    fit(nn.Linear(1, 1), Task(draw, flat), schedule)
    assert -np.diff(seen) == pytest.approx([0.1] * 20 + [0.01] * 9, rel=0.01)


def test_early_stopping_gives_the_best_network():
    seen = []

    def validate(network):
        seen.append(copy.deepcopy(network.state_dict()))
        return {HELD_OUT_LOSS: abs(len(seen) - 3)}

    best = fit(small_network(), Task(draw, losses, validate), Schedule(steps=100, patience=2))
    assert len(seen) == 5
    torch.testing.assert_close(best.state_dict(), seen[2])
