"""The small VGG networks, and the experiment that sets them against pixel comparisons."""

import numpy as np
import pytest
import torch
from PIL import Image

from helpers import ASTRONAUT, read_csv
from mien import UsageError
from mien.methods import SmallVGG
from mien.methods.small_vgg import VGG

BLOCK = ["Conv2d", "BatchNorm2d", "ReLU"] * 2 + ["MaxPool2d"]
LINEAR = ["Linear", "ReLU", "Dropout"] * 2 + ["Linear"]


@pytest.mark.parametrize(
    ("blocks", "shapes"),
    [
        (1, [(32, 1), (32, 32), (128, 32 * 10 * 10), (128, 128), (2, 128)]),
        (2, [(32, 1), (32, 32), (64, 32), (64, 64), (128, 64 * 5 * 5), (128, 128), (2, 128)]),
    ],
)
@pytest.mark.parametrize("dropout", [False, True])
def test_the_layers_follow_the_thesis(blocks, shapes, dropout):
    network = VGG(blocks, dropout, 21, 2)
    layers = [type(part).__name__ for part in network.modules() if not list(part.children())]
    assert layers == BLOCK * blocks + LINEAR
    assert [weight.shape[:2] for weight in network.parameters() if weight.ndim > 1] == shapes
    pixels = torch.arange(4 * 21 * 21 * 3).reshape(4, 21, 21, 3).to(torch.uint8)
    assert torch.equal(network(pixels)[0], network(pixels)[0]) != dropout


@pytest.mark.parametrize(
    "setting", [{"architecture": 3}, {"size": 4}, {"momentum": 1.0}, {"span": np.nan}]
)
def test_a_wrong_setting_is_refused_by_name(setting):
    with pytest.raises(UsageError, match=f"{next(iter(setting))} must be"):
        SmallVGG(**setting).check_settings()


def test_the_quick_experiment(sample, run, tmp_path):
    run("reproduce", "sex", "--data", sample, "-o", "out", "--quick", "--photo", ASTRONAUT)
    out = tmp_path / "out"
    for name in ("celeba", "utkface"):
        rows = read_csv(out / f"accuracy-and-time-on-{name}.csv")
        assert [row["the thesis's accuracy"] for row in rows] == [
            f"{figure}%" for figure in (86.2, 86.5, 90.9, 89.7, 90.5)
        ]
        assert all(float(row["ms a face"]) > 0 for row in rows)
    boosted = read_csv(out / "accuracy-and-time-on-celeba.csv")[0]["accuracy"]
    assert float(boosted[:-1]) > 70
    assert read_csv(out / "accuracy-with-the-first-comparisons.csv")[-1]["CelebA"] == boosted
    searches = read_csv(out / "random-against-exhaustive-search.csv")
    assert searches[-1]["candidates a round"] == "1,596,000 (all)"
    assert (out / "index.html").read_text().count("<img") == 4

    photo = np.asarray(Image.open(out / "the-two-classifiers-on-a-photo.png"))
    marked = (photo == (20, 110, 255)).all(axis=2) | (photo == (255, 70, 170)).all(axis=2)
    left, right = np.array_split(marked, 2, axis=1)
    # A square's top edge is as long as the mark is wide, and a circle's is not.
    top_edges = [side[side.any(axis=1).argmax()].sum() for side in (left, right)]
    assert 0 < 2 * top_edges[0] < top_edges[1]
