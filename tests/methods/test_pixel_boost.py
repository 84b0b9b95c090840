"""AdaBoost on pixel comparisons, held to a plain reading of the algorithm."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from helpers import FIRST_FORMAT
from mien import DatasetError, ModelError, UsageError
from mien.datasets import Label
from mien.methods import PixelBoost
from mien.methods.pixel_boost import boosting
from mien.methods.pixel_boost.committee import VOTE_SCALE
from mien.methods.pixel_boost.comparisons import (
    CANDIDATES,
    by_pixel,
    draw_comparisons,
    every_comparison,
    holds,
    to_grey,
)
from mien.methods.pixel_boost.search import best_comparison
from mien.models.model import Model


def noise(count, seed=0):
    return np.random.default_rng(seed).integers(60, 160, (count, 20, 20), dtype=np.uint8)


def shaded(count, share=0.5, seed=0):
    """Noise in which the top rows are a little brighter where the answer is yes."""
    faces, answers = noise(count, seed), np.random.default_rng(seed + 1).random(count) < share
    faces[answers, :6] += 8
    return faces, answers


def plainly_holds(comparison, faces):
    first, second = faces.reshape(len(faces), -1).astype(int)[:, comparison[:2]].T
    kind = comparison[2]
    return abs(first - second) <= (0, 5, 10, 25, 50)[kind] if kind else first > second


def test_the_candidates_are_the_ones_that_the_text_counts():
    every, drawn = every_comparison(), draw_comparisons(50_000, np.random.default_rng(0))
    # Each stands for its inverse too, and a "within" for both orders of its pixels.
    assert np.where(every[:, 2] == 0, 2, 4).sum() == CANDIDATES == 1_596_000
    assert (drawn[:, 0] != drawn[:, 1]).all()
    assert [len(set(column)) for column in drawn.T.tolist()] == [400, 400, 5]


def test_comparisons_hold_for_the_right_levels():
    faces = np.zeros((256 * 256, 400), np.uint8)
    faces[:, 3], faces[:, 399] = np.indices((256, 256)).reshape(2, -1)
    comparisons = np.array([(3, 399, kind) for kind in range(5)])
    expected = [plainly_holds(comparison, faces) for comparison in comparisons]
    np.testing.assert_array_equal(holds(comparisons, by_pixel(faces)), expected)


def test_grey_is_pillows():
    colours = np.random.default_rng(0).integers(256, size=(300, 300, 3), dtype=np.uint8)
    np.testing.assert_array_equal(to_grey(colours), Image.fromarray(colours).convert("L"))


@given(st.sampled_from([1, 2, 63, 65, 700, 4099]), st.integers(0, 99))
def test_the_search_finds_the_least_error(count, seed):
    random = np.random.default_rng(seed)
    faces = random.integers(256, size=(count, 400), dtype=np.uint8)
    answers, weights = random.random(count) < 0.3, random.dirichlet(np.full(count, 0.3))
    candidates, pixels = draw_comparisons(40, random), by_pixel(faces)
    with ThreadPoolExecutor(1) as pool:
        best = best_comparison(candidates, pixels, np.where(answers, weights, -weights), pool, 1)
    errors = (holds(np.vstack([best, candidates]), pixels) != answers) @ weights
    found, *every = np.minimum(errors, 1 - errors)
    assert found == pytest.approx(min(every), abs=1e-6)


def test_votes_and_decisions_are_adaboosts():
    faces, answers = shaded(600, share=0.2)
    model = PixelBoost(25, 200, balanced=True).fit(faces, answers)
    (committee,) = model.committees_
    weights = np.where(answers, 0.5 / answers.sum(), 0.5 / (~answers).sum())
    others, total, half = noise(500, seed=5), 0, 0
    for comparison, vote in zip(committee.comparisons[0], committee.votes[0], strict=True):
        right = (plainly_holds(comparison, faces) == (vote > 0)) == answers
        error = weights[~right].sum() / weights.sum()
        alpha = abs(vote) / VOTE_SCALE
        assert alpha == pytest.approx(np.log((1 - error) / error), abs=1 / VOTE_SCALE)
        weights[right] *= np.exp(-alpha)
        total += alpha * (plainly_holds(comparison, others) == (vote > 0))
        half += alpha / 2
    assert committee.votes.min() < 0 < committee.votes.max()
    np.testing.assert_array_equal(model.predict(others), total >= half)


@pytest.mark.parametrize("comparison", [(398, 7, 0), (7, 398, 0), (250, 31, 3)])
def test_exhaustive_search_finds_a_planted_comparison(comparison):
    faces, others = noise(300), noise(300, seed=1)
    model = PixelBoost(1, exhaustive=True).fit(faces, ~plainly_holds(comparison, faces))
    np.testing.assert_array_equal(model.predict(others), ~plainly_holds(comparison, others))


def test_the_seed_changes_the_result_and_threads_do_not():
    one, three, other = (
        PixelBoost(5, 4000, threads=threads, seed=seed).fit(*shaded(4000)).logits(noise(50))
        for threads, seed in ((1, 0), (3, 0), (1, 1))
    )
    assert one.tolist() == three.tolist() != other.tolist()


def test_a_stage_is_the_same_as_a_shorter_fit():
    faces, answers = shaded(300, share=0.3)
    labels = {
        "top": Label("yes_no", np.where(np.arange(300) % 7, answers, np.nan)),
        "third": Label("classes", np.eye(3)[faces[:, 0, 0] % 3], ("a", "b", "c")),
    }
    model, others = PixelBoost(120, 100).fit(faces, labels), noise(200, seed=3)
    stages = list(model.staged_predict(others))
    assert len(stages) == 120
    for count in (1, 17, 120):
        shorter = PixelBoost(count, 100).fit(faces, labels)
        np.testing.assert_array_equal(model.truncated(count).logits(others), shorter.logits(others))
        np.testing.assert_equal(stages[count - 1], shorter.predict(others))


def test_probabilities_tell_that_a_label_is_rare_unless_balanced():
    def mean_probability(balanced):
        model = PixelBoost(40, 300, balanced=balanced).fit(*shaded(5000, 0.1))
        model.calibrate(*shaded(2000, 0.1, seed=2))
        return model.predict_proba(shaded(2000, 0.1, seed=4)[0])[:, 1].mean()

    assert mean_probability(False) == pytest.approx(0.1, abs=0.04)
    assert mean_probability(True) > 0.2


def test_mirror_images_are_learnt_on_request():
    faces, answers = noise(400), np.arange(400) % 2 == 1
    faces[answers, :, :5] += 60
    plain, both = (PixelBoost(80, 500, mirror=on).fit(faces, answers) for on in (False, True))
    assert plain.score(faces[:, :, ::-1], answers) < 0.7
    assert both.score(faces[:, :, ::-1], answers) > 0.95


def test_a_stopped_fit_goes_on_where_it_was(tmp_path, monkeypatch):
    faces, answers = shaded(200)
    whole, searches = PixelBoost(30, 100).fit(faces, answers), []

    def search(*arguments):
        searches.append(None)
        if len(searches) == 20:
            raise KeyboardInterrupt
        return best_comparison(*arguments)

    monkeypatch.setattr(boosting, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(boosting, "best_comparison", search)
    with pytest.raises(KeyboardInterrupt):
        PixelBoost(30, 100).fit(faces, answers, checkpoint=tmp_path / "run")
    resumed = PixelBoost(30, 100).fit(faces, answers, checkpoint=tmp_path / "run")
    assert len(searches) <= 32
    np.testing.assert_array_equal(resumed.logits(faces), whole.logits(faces))
    other = PixelBoost(30, 100).fit(faces, ~answers, checkpoint=tmp_path / "run")
    assert other.score(faces, ~answers) > 0.8


def test_the_model_file_holds_the_whole_model(tmp_path):
    faces, answers = shaded(300, share=0.3)
    classes = np.where(answers, "bright", np.where(faces[:, 9, 9] > 110, "dot", "plain"))
    model = PixelBoost(60, 300, span=1.25).fit(faces, classes).calibrate(faces, classes)
    model.save(tmp_path / "m.onnx")
    colours = np.random.default_rng(0).integers(256, size=(400, 20, 20, 3), dtype=np.uint8)
    grey, loaded = to_grey(colours), PixelBoost.load(tmp_path / "m.onnx")
    run = Model(tmp_path / "m.onnx").run(colours)["logits"]
    np.testing.assert_allclose(run, model.logits(grey), rtol=1e-6)
    np.testing.assert_array_equal(loaded.predict_proba(grey), model.predict_proba(grey))
    np.testing.assert_equal(list(loaded.staged_predict(grey)), list(model.staged_predict(grey)))
    assert loaded.patch() == model.patch()
    assert loaded.draw_pairs() == model.draw_pairs() != model.truncated(3).draw_pairs()


def test_blank_faces_give_even_probabilities():
    blank = np.zeros((10, 20, 20), np.uint8)
    model = PixelBoost(5, 10).fit(blank, [0, 1] * 5)
    assert model.predict_proba(blank) == pytest.approx(0.5, abs=0.001)


def test_refusals():
    faces, answers = shaded(20)
    for setting in ({"comparisons": 0}, {"comparisons": 20_001}, {"candidates": 0}, {"span": 0}):
        with pytest.raises(UsageError, match=f"{next(iter(setting))} must be"):
            PixelBoost(**setting).fit(faces, answers)
    with pytest.raises(UsageError, match="must be uint8"):
        PixelBoost().fit(faces / 255, answers)
    with pytest.raises(DatasetError, match="'hat' has no value"):
        PixelBoost().fit(faces, {"hat": Label("yes_no", np.full(20, np.nan))})
    with pytest.raises(UsageError, match="no label 'hat'"):
        PixelBoost(1).fit(faces, answers).draw_pairs("hat")
    with pytest.raises(ModelError, match="made by head"):
        PixelBoost.load(FIRST_FORMAT)
