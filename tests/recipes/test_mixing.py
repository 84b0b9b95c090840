import numpy as np
import pytest
from PIL import Image

from mien.geometry import Crop
from mien.recipes.face_targets import age_shares
from mien.recipes.mixing import blended, host_for
from mien.training.faces import LabelledFaces, Variation, View, draw_view


def flat_view(level, **targets):
    image = Image.new("RGB", (8, 8), (level,) * 3)
    return View(image, {"teachable": np.array(True)} | targets, 1.0, 1, 0.0, False, False, 0.0)


@pytest.mark.parametrize("seed", range(5))
def test_a_blend_shares_its_labels_as_it_shares_its_pixels(seed):
    views = [flat_view(250 * male, sex=male, landmarks=np.ones(2)) for male in (0, 1)]
    for view, male in zip(blended(views, 1, np.random.default_rng(seed)), (0, 1), strict=True):
        assert view.image.getpixel((0, 0))[0] / 250 == pytest.approx(view.targets["sex"], abs=0.005)
        assert 0 < abs(view.targets["sex"] - male) <= 0.5
        assert "landmarks" not in view.targets


def test_turned_views_and_judged_eyes_stay_as_they_are():
    random = np.random.default_rng(0)
    turned, judged = flat_view(0, teachable=np.array(False)), flat_view(0, judged=1.0)
    assert blended([turned, flat_view(9)], 1, random)[0] is turned
    assert blended([judged, flat_view(9)], 1, random)[0] is judged


def test_a_host_is_of_about_the_same_age_and_mostly_of_the_same_sex():
    males, years = np.array([0, 0, 1, 1]), np.array([5, 60, 5, 60])
    frames = np.c_[np.arange(4), np.ones(4)].astype(complex)
    pictures = np.zeros((4, 2, 2, 3), np.uint8)
    heads = LabelledFaces(pictures, frames, {"sex": males, "age": age_shares(years)})
    random = np.random.default_rng(0)
    chosen = [int(host_for(heads, 1, heads, random)[1][0].real) for _ in range(300)]
    assert (years[chosen] == 60).mean() > 0.95
    assert 0.08 < males[chosen].mean() < 0.25


@pytest.mark.parametrize("seed", range(5))
def test_a_face_set_into_its_own_photo_shows_that_photo(astronaut, seed):
    frame, crop = np.array([225 + 120j, 80 * np.exp(0.1j)]), Crop(96, 128, span=1.7)
    whole = LabelledFaces([np.asarray(astronaut)], frame[None], {})
    tight = LabelledFaces(
        [np.asarray(astronaut)[70:170, 175:275]], frame[None] - (175 + 70j, 0), {}
    )
    variation = Variation(window=0, occlude=0, roughen=0)

    def seen(faces, host=None):
        view = draw_view(faces, 0, crop, variation, np.random.default_rng(seed), host)
        return np.asarray(view.image, float)

    assert abs(seen(tight, (astronaut, frame)) - seen(whole)).mean() < 1
    assert abs(seen(tight) - seen(whole)).mean() > 20
