import numpy as np
import pytest

from mien.models.calibration import calibrate, calibrate_ages
from mien.models.card import OutputHead
from mien.models.probability import age_estimates, calibrated_logits, softmax

AGE = OutputHead("age", "years", "age")


def test_the_age_interval_holds_rare_ages_more_often_once_the_prior_is_undone():
    random, years = np.random.default_rng(0), np.arange(101)
    prior = 0.15 + np.exp(-0.5 * ((years - 27) / 7) ** 2)
    ages = random.choice(years, 4000, p=prior / prior.sum())
    looks = ages + random.normal(0, 9, len(ages))
    logits = np.log(prior) - 0.5 * ((years - looks[:, None]) / 9) ** 2

    def held(head):
        _, low, high = age_estimates(softmax(calibrated_logits([head], {"age": logits})["age"])).T
        return (low <= ages) & (ages <= high)

    plain = held(calibrate(AGE, logits, ages))
    even = held(calibrate_ages(AGE, logits, ages, 0.8, undone_prior=0.6))
    assert even.mean() == pytest.approx(0.8, abs=0.01)
    rare = (ages > 40) & (ages < 55)
    assert even[rare].mean() > plain[rare].mean() + 0.04
