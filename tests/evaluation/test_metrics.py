import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from mien.datasets import Label
from mien.evaluation.detection import FALSE, HIT, IGNORED, detection_ap, match_boxes
from mien.evaluation.metrics import resample_weights
from mien.evaluation.scoring import score
from mien.models.calibration import calibrate, calibrate_votes
from mien.models.card import OutputHead
from mien.models.probability import age_estimates, sigmoid, softmax


def scored(true, predicted, units=None):
    units = np.arange(len(true.values)) if units is None else units
    return score(true, predicted, resample_weights(units))[0]


def values_of(scores):
    return {name: figure.value for name, figure in scores.figures.items()}


def yes_no(values):
    return Label("yes_no", np.array(values, float))


@given(st.integers(0, 1000))
def test_yes_no_figures_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    true = np.r_[0, 1, random.integers(2, size=40)]
    predicted = (0.3 * true + 0.7 * random.random(42)).round(1)
    figures = scored(yes_no(true), yes_no(predicted)).figures
    expected = {
        "accuracy": reference.accuracy_score(true, predicted > 0.5),
        "majority_baseline": max(true.mean(), 1 - true.mean()),
        "balanced_accuracy": reference.balanced_accuracy_score(true, predicted > 0.5),
        "f1": reference.f1_score(true, predicted > 0.5),
        "average_precision": reference.average_precision_score(true, predicted),
    }
    assert {name: figures[name].value for name in expected} == pytest.approx(expected, abs=1e-4)
    assert all(figure.low <= figure.value <= figure.high for figure in figures.values())


def test_class_figures_skip_ties_and_unknowns():
    true = np.array([[1, 0, 0], [0.6, 0.4, 0], [0, 1, 0], [0.5, 0.5, 0], [np.nan] * 3])
    predicted = np.array([[0.9, 0.1, 0], [0.2, 0.1, 0.7], [0.1, 0.9, 0], [1, 0, 0], [1, 0, 0]])
    scores = scored(Label("classes", true, tuple("abc")), Label("classes", predicted, tuple("abc")))
    assert scores.confusion == {"a": {"a": 1, "b": 0, "c": 1}, "b": {"a": 0, "b": 1, "c": 0}}
    assert {name: figure.value for name, figure in scores.recall.items()} == {"a": 0.5, "b": 1}
    assert scores.figures["calibration_error"].value == pytest.approx((0.2 + 0.7) / 3, abs=1e-4)


def test_a_faultless_handful_is_not_proof():
    accuracy = scored(yes_no([0, 1] * 10), yes_no([0, 1] * 10)).figures["accuracy"]
    assert (accuracy.value, accuracy.low, accuracy.high) == pytest.approx((1, 0.839, 1), abs=1e-3)


def test_one_true_class_or_one_face_claims_too_little_to_rank_or_bound():
    figures = scored(yes_no([1] * 30), yes_no([0.9, 0.1] * 15)).figures
    assert set(figures) == {"accuracy", "majority_baseline", "calibration_error"}
    for count, units in ((1, None), (3, None), (30, np.zeros(30, int))):
        true, predicted = np.arange(count) + 30.0, np.full((count, 3), 17.82)
        error = scored(Label("years", true), Label("years", predicted), units).figures[
            "error_years"
        ]
        assert (error.low, error.high) == (None, None)


def test_intervals_hold_the_truth_about_95_times_in_100():
    random, held = np.random.default_rng(0), []
    for _ in range(300):
        true = random.integers(2, size=150)
        figures = scored(yes_no(true), yes_no(true ^ (random.random(150) < 0.2))).figures
        held.append([figures[name].low <= 0.8 <= figures[name].high for name in ("accuracy", "f1")])
    assert ((np.mean(held, axis=0) > 0.92) & (np.mean(held, axis=0) < 0.995)).all()


def test_many_pictures_of_few_people_widen_the_interval():
    true, predicted = yes_no(np.ones(400)), yes_no(np.repeat([0, 1, 1, 1] * 5, 20))
    apart, together = (
        scored(true, predicted, units).figures["accuracy"] for units in (None, np.arange(400) // 20)
    )
    assert together.high - together.low > 3 * (apart.high - apart.low)


def test_age_and_landmark_figures():
    ages = scored(
        Label("years", np.array([20.0, 50])), Label("years", np.array([[22, 18, 30], [40, 35, 45]]))
    )
    assert [figure.value for figure in ages.figures.values()] == [6, 0.5]
    true = np.zeros((1, 68, 2))
    true[0, 45] = 100, 0
    assert (
        scored(Label("points", true), Label("points", true + np.array([3, 4]))).figures["nme"].value
        == 0.05
    )


def test_age_bands_take_the_rounded_age():
    bands = Label("year_bands", np.array([[3.0, 9], [3, 9], [0, 2], [10, 19], [70, 100]]))
    years = np.array([9.4, 9.6, 17.6, 19, 85])
    scores = scored(bands, Label("years", np.c_[years, years - 5, years + 5]))
    assert values_of(scores) == {"band_accuracy": 0.6, "children_called_adults": 0.33333}
    adults = scored(bands.take(slice(3, 5)), Label("years", np.full((2, 3), 18.0)))
    assert values_of(adults) == {"band_accuracy": 0.5}


def test_projected_landmarks_ignore_the_jaw_and_count_a_miss_as_a_failure():
    true = np.zeros((3, 68, 2))
    true[:, 0] = 50, 200
    predicted = true + np.array([[3, 4], [9, 12], [np.nan] * 2])[:, None]
    predicted[0, :17] += 99
    scores = scored(Label("points", true, projected=True), Label("points", predicted))
    assert (scores.count, values_of(scores)) == (2, {"within_8_percent": 0.33333, "nme_inner": 0.1})


def test_the_majority_rule_counts_only_its_faces():
    true = Label("classes", np.eye(2)[[0, 0, 1]], ("a", "b"), has_majority=np.arange(3) > 0)
    figures = values_of(scored(true, Label("classes", np.eye(2)[[0, 0, 0]], ("a", "b"))))
    assert (figures["accuracy"], figures["majority_rule_accuracy"]) == (0.66667, 0.5)


def test_average_precision_of_boxes_by_hand():
    true = np.array([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [60, 0, 70, 10]])
    counted = np.array([True, True, False, True])
    found = np.c_[true[[0, 2, 0, 1]], [0.9, 0.8, 0.7, 0.6]]
    assert match_boxes(found[:, :4], true, counted).tolist() == [HIT, IGNORED, FALSE, HIT]
    assert detection_ap([found], [true], [counted], np.ones((1, 1))) == pytest.approx(
        [(1 + 2 / 3) / 3]
    )


def test_calibration_recovers_a_known_scale():
    random = np.random.default_rng(0)
    logits = random.normal(size=(20_000, 2)) * 4
    true = (random.random(logits.shape) < sigmoid(logits * [0.5, 1.5])).astype(float)
    true[::3, 0] = np.nan
    assert calibrate(OutputHead("x", "yes_no", "x"), logits, true).scale == pytest.approx(
        (0.5, 1.5), rel=0.06
    )


def test_age_calibration_reaches_80_percent():
    ages = np.random.default_rng(0).normal(40, 8, 2000)
    logits = np.tile(-0.5 * ((np.arange(101) - 40) / 4) ** 2, (2000, 1))
    (scale,) = calibrate(OutputHead("age", "years", "age"), logits, ages).scale
    assert age_estimates(softmax(scale * logits[:1]))[0] == pytest.approx([40, 29.7, 50.3], abs=0.4)


def test_calibrating_votes_gives_a_rare_class_its_due():
    random = np.random.default_rng(0)
    true = random.normal(size=(5000, 3)) * 2 + (1, 1, -2)
    votes = np.eye(3)[(true + random.gumbel(size=true.shape)).argmax(axis=1)]
    votes[::20] = np.nan
    head = calibrate_votes(OutputHead("x", "classes", "x"), true / 2 - (0, 0, 0.6), votes)
    assert head.scale == pytest.approx((2,), rel=0.06)
    assert head.bias == pytest.approx((-0.4, -0.4, 0.8), abs=0.15)
