"""R-Codean's wiring, against the paper's description."""

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor

import mien
from mien.methods import RCodean
from mien.methods.rcodean import CodeanAutoencoder
from mien.methods.rcodean.codean import SHORTCUTS, Codean, CodeanLoss, cosine_distance
from mien.methods.rcodean.forest import Forests
from mien.methods.rcodean.regions import RegionScorer, tessellate
from mien.methods.rcodean.vote import VOTERS, Vote, VoteSettings, region_weights
from mien.models.card import OutputHead
from mien.training.layers import StackedLinear, Viewer

LAYERS = ("e1", "e2", "e3", "d1", "d2", "d3")
CROSS = {("e1", "e3"), ("e2", "d1"), ("e3", "d2")}
SYMMETRIC = {("e1", "d3"), ("e2", "d2"), ("e3", "d1")}


def shapes(module):
    return [tuple(part.weight.shape) for part in module.modules() if type(part) is StackedLinear]


@pytest.mark.parametrize(
    ("shortcuts", "expected"),
    [("both", CROSS | SYMMETRIC), ("cross", CROSS), ("symmetric", SYMMETRIC), ("none", set())],
)
def test_each_shortcut_joins_the_layers_that_the_paper_names(shortcuts, expected):
    # With no weights, and a bias on its own unit alone, a layer's output shows who feeds it.
    network, inputs = Codean(1, 6, 0, shortcuts), []
    for index, layer in enumerate([*network.encoder.layers, *network.decoder.layers]):
        layer.weight.data.zero_()
        layer.bias.data = torch.eye(6)[None, None, index]
        layer.register_forward_pre_hook(lambda _, given: inputs.append(given[0]))
    last = network(torch.zeros(1, 1, 6))
    outputs = torch.cat([*inputs[1:], (last - 0.4) / 0.25], dim=1)[0].detach().numpy()
    joins = np.eye(6) - np.linalg.inv(outputs)
    assert {(LAYERS[source], LAYERS[to]) for to, source in np.argwhere(joins > 0.5)} == expected
    assert set(SHORTCUTS) == {"both", "cross", "symmetric", "none"}


def test_the_layers_have_the_papers_shapes():
    with torch.device("meta"):
        patches, face = Codean(9, 1024, 0, "both"), Codean(1, 4096, 0, "both")
        viewer = Viewer([np.ones((64, 64, 3), np.uint8)])
        scorer = RegionScorer(viewer, [patches.encoder, face.encoder], 0, 40, 0.1)
    assert shapes(patches) == [(9, 1024, 1024)] * 6
    assert shapes(face) == [(1, 4096, 4096)] * 6
    assert shapes(scorer.classifiers[0]) == [(9, 1024, 512), (9, 512, 256), (9, 256, 40)]
    assert shapes(scorer.classifiers[1]) == [(1, 4096, 2048), (1, 2048, 1024), (1, 1024, 40)]


def test_nine_overlapping_patches_cover_the_face():
    face = torch.arange(64 * 64.0).reshape(1, 1, 64, 64)
    patches, whole = tessellate(face)
    assert torch.equal(patches[:, 0], face[0, 0].unfold(0, 32, 16).unfold(1, 32, 16).reshape(9, -1))
    assert torch.equal(whole.ravel(), face.ravel())


def test_the_cosine_term_ignores_brightness_but_not_direction():
    made, true = torch.rand(2, 5, 100, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(cosine_distance(0.3 * made, 2 * true), cosine_distance(made, true))
    assert cosine_distance(0.3 * true, true).abs().max() < 1e-6 < cosine_distance(made, true).min()
    assert (
        cosine_distance(0.3 * true, true, "squared") < cosine_distance(true, true, "squared")
    ).all()


@pytest.mark.parametrize(("scale", "count"), [("mean", 64), ("sum", 1)])
def test_the_loss_has_the_papers_three_terms(scale, count):
    network, rows = Codean(1, 8, 0, "both"), torch.rand(1, 3, 8)
    made, terms = network(rows), CodeanLoss(2, 3, 0.01, scale, "plain")(network, rows)
    expected = {
        "euclidean": 2 * torch.nn.functional.mse_loss(made, rows),
        "cosine": 3 * (1 - torch.cosine_similarity(made, rows, dim=2).mean()),
        "l1": 0.01 * sum(layer.weight.abs().sum() for layer in network.encoder.layers) / count,
    }
    torch.testing.assert_close(terms, expected)


def test_the_autoencoder_alone_is_a_transformer(astronaut):
    tiles = np.asarray(astronaut.convert("L")).reshape(64, 8, 64, 8).swapaxes(1, 2) / 255
    learnt, unseen = tiles[::2].reshape(-1, 64), tiles[1::2].reshape(-1, 64)
    autoencoder = CodeanAutoencoder(width=32, epochs=20, batch_size=128, learning_rate=0.003)
    codes = autoencoder.fit_transform(learnt)
    assert codes.shape == (2048, 32)
    assert np.square(autoencoder.reconstruct(unseen) - unseen).mean() < 0.1 * unseen.var()
    np.testing.assert_array_equal(clone(autoencoder).fit(learnt).transform(learnt), codes)


def test_the_forests_as_tensors_are_scikit_learns():
    features = np.random.default_rng(0).standard_normal((300, 6), np.float32)
    forests = [
        RandomForestRegressor(5, max_leaf_nodes=leaves, random_state=0).fit(features[:200], true)
        for leaves, true in [(20, features[:200, 0] > features[:200, 1]), (3, np.ones(200))]
    ]
    shares = Forests(forests)(torch.tensor(features[200:])).sigmoid().numpy()
    assert (
        pytest.approx(np.array([f.predict(features[200:]) for f in forests]), abs=0.005) == shares.T
    )


@pytest.fixture(scope="module")
def scores():
    """Logits of ten regions for a yes/no label, which region 2 sees, and for three classes."""
    random = np.random.default_rng(0)
    targets = np.c_[random.integers(2, size=900), np.eye(3)[random.integers(3, size=900)]]
    logits = random.normal(size=(900, 10, 4))
    logits[:, 2, 0] += 2 * targets[:, 0] - 1
    logits[:, :, 1:] += 0.5 * targets[:, None, 1:] - 0.8
    return logits.astype(np.float32), targets.astype(np.float32)


def test_the_telling_region_gets_the_weight(scores):
    weights = region_weights(*scores)
    assert weights[2, 0] == 1
    assert np.delete(weights[:, 0], 2).max() < 0.2


def test_the_probability_agrees_with_the_vote(scores):
    logits, targets = scores
    heads = [
        OutputHead("a", "yes_no", "", ("a",)),
        OutputHead("b", "classes", "", ("x", "y", "z"), 1),
    ]
    vote = Vote(logits[:400], targets[:400], heads, VoteSettings("all", True, 8, 16, 0))
    predicted = {}
    for vote.voter in ("all", *VOTERS):
        predicted[vote.voter] = vote(torch.tensor(logits[400:])).detach().numpy()
    ayes = sum(predicted[voter][:, 0] > 0 for voter in VOTERS)
    assert set(ayes) == {0, 1, 2, 3}
    assert ((predicted["all"][:, 0] > 0) == (ayes >= 2)).all()
    votes = sum(np.eye(3)[predicted[voter][:, 1:].argmax(axis=1)] for voter in VOTERS)
    decided = votes.max(axis=1) >= 2
    assert (predicted["all"][decided, 1:].argmax(axis=1) == votes[decided].argmax(axis=1)).all()
    assert ((predicted["all"][:, 0] > 0) == targets[400:, 0]).mean() > 0.75


@pytest.mark.parametrize(
    "settings",
    [{"shortcuts": "all"}, {"alpha": 0, "beta": 0}, {"width": -1}, {"voter": "x"}, {"leaves": 1}],
)
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(mien.UsageError, match=next(iter(settings))):
        RCodean(**settings).check_settings()
