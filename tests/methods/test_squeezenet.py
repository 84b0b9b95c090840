"""The enhanced SqueezeNet's wiring, against the paper's description."""

import numpy as np
import pytest
import torch
from torch import nn

from mien.datasets import Label
from mien.methods import SqueezeNet
from mien.methods.method import Example
from mien.methods.squeezenet import capped
from mien.methods.squeezenet.network import EnhancedSqueezeNet
from mien.methods.targets import heads_for
from mien.training.layers import StackedLinear, Viewer

COLOURS = list(np.random.default_rng(0).integers(1, 256, (4, 96, 96, 3), np.uint8))
YES_NO, CLASSES = Label("yes_no", None), Label("classes", None, tuple("abcdefgh"))


def build(labels, kernel=5, width=1.0):
    return EnhancedSqueezeNet(Viewer(COLOURS), heads_for(labels), kernel, width, 0.1)


def shapes(module, kind):
    return [tuple(part.weight.shape) for part in module.modules() if isinstance(part, kind)]


@pytest.mark.parametrize("kernel", [5, 7])
def test_the_layers_have_the_papers_shapes(kernel):
    with torch.device("meta"):
        network = build({"mood": CLASSES} | {str(n): YES_NO for n in range(40)}, kernel)
    expected, inputs = [(96, 3, 7, 7)], 96
    for squeeze, expand in [(16, 64), (32, 128), (48, 192), (64, 256)]:
        for channels in (inputs, 2 * expand):
            expected += [
                (squeeze, channels, 1, 1),
                (expand, squeeze, 1, 1),
                (expand, squeeze, 3, 3),
            ]
        expected.append((expand, 2 * expand, kernel, kernel))
        inputs = expand
    assert shapes(network, nn.Conv2d) == expected
    assert shapes(network, nn.BatchNorm2d) == [(n,) for n in (16, 16, 32, 32, 48, 48, 64, 64)]
    assert shapes(network, nn.Linear) == [(1024, 256 * 2 * 2)]
    mood, attributes = network.heads
    assert shapes(mood, StackedLinear) == [(1, 1024, 512), (1, 512, 512), (1, 512, 8)]
    assert [layer.p for layer in mood if isinstance(layer, nn.Dropout)] == [0.5, 0.5]
    assert shapes(attributes, StackedLinear) == [(40, 1024, 512), (40, 512, 256), (40, 256, 1)]


def test_each_label_has_a_head_of_its_own():
    torch.manual_seed(0)
    network = build({"first": YES_NO, "mood": CLASSES, "last": YES_NO}, width=0.125)
    (logits,) = network(torch.tensor(np.stack(COLOURS)))
    logits[:, 9].sum().backward()
    mood, attributes = network.heads
    assert attributes[0].weight.grad.flatten(1).any(dim=1).tolist() == [False, True]
    assert not mood[0].weight.grad.any()


def test_a_network_is_shown_only_what_it_learnt_from():
    tight = np.zeros((4, 96, 96, 3), np.uint8)
    tight[:, 20:70, 20:70] = np.stack(COLOURS)[:, 20:70, 20:70, :1]
    seen = Viewer(list(tight))(torch.tensor(np.stack(COLOURS)))
    assert seen.shape == (4, 1, 96, 96)
    assert torch.equal(seen[0, 0] > 0, torch.tensor(tight[0, :, :, 0] > 0))
    assert Viewer(COLOURS)(torch.tensor(np.stack(COLOURS))).shape == (4, 3, 96, 96)


@pytest.mark.parametrize(("undo_cap", "expected"), [(True, 0.89), (False, 0.5)])
def test_the_cap_balances_training_but_not_the_probabilities(undo_cap, expected):
    classes = np.array(["common"] * 180 + ["rare"] * 20)
    label = Label("classes", (classes[:, None] == ["common", "rare"]).astype(float), ("a", "b"))
    assert np.bincount(label.values[capped(label, 30, 0)].argmax(axis=1)).tolist() == [30, 20]
    method = SqueezeNet(size=32, width=0.06, class_cap=20, undo_cap=undo_cap)
    alike = [Example(COLOURS[0][:36, :36], b"", b"")] * 200
    assert method.fit(alike, classes).predict_proba(alike[:1])[0, 0] == pytest.approx(
        expected, abs=0.05
    )
