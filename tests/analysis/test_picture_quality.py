import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from scipy import ndimage

from helpers import encoded
from mien.analysis.picture_quality import sharpness_and_brightness
from mien.geometry import Crop
from mien.media.picture import Picture


@pytest.fixture(scope="module")
def marks(face):
    return np.array(face.landmarks)


def measure(image, marks):
    with Picture(image) as picture:
        return sharpness_and_brightness(picture, marks[None])[0]


def sharpness(image, marks):
    return measure(image, marks)[0]


def defocused(image, radius=2):
    return image.filter(ImageFilter.GaussianBlur(radius))


def shaken(image, degrees):
    levels = np.asarray(image.convert("L"), float)
    way = np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    moments = [ndimage.shift(levels, way * step, order=1) for step in range(-5, 6)]
    return np.mean(moments, axis=0).astype(np.uint8)


def test_sharpness_falls_with_defocus(astronaut, marks):
    sharp, slight, plain, heavy = (
        sharpness(defocused(astronaut, radius), marks) for radius in (0, 1, 2, 4)
    )
    assert sharp > 0.7
    assert sharp > slight > plain > heavy
    assert plain < 0.45


@pytest.mark.parametrize("degrees", range(0, 180, 30))
def test_shake_in_any_direction_is_soft(astronaut, marks, degrees):
    assert sharpness(shaken(astronaut, degrees), marks) < 0.5


@pytest.mark.parametrize("radius", [0, 2])
@pytest.mark.parametrize(
    ("gain", "haze", "grain"), [(0.2, 0, 0), (0.3, 150, 0), (1, 0, 6), (0.3, 0, 2)]
)
def test_exposure_and_grain_barely_move_sharpness(astronaut, marks, radius, gain, haze, grain):
    grey = defocused(astronaut, radius).convert("L")
    levels = np.asarray(grey) * gain + haze + np.random.default_rng(0).normal(0, grain, grey.size)
    changed = sharpness(levels.round().clip(0, 255).astype(np.uint8), marks)
    assert changed == pytest.approx(sharpness(grey, marks), abs=0.15)


@pytest.mark.parametrize("degrees", [30, 45, 90, 180, 250])
def test_a_rolled_head_is_judged_alike(astronaut, marks, degrees):
    frame = np.array([256 + 256j, 512 * np.exp(1j * np.radians(degrees))])
    turned_marks = Crop(512, 512).from_picture(marks, frame)
    turned = astronaut.rotate(degrees, Image.Resampling.BICUBIC)
    assert measure(turned, turned_marks) == pytest.approx(measure(astronaut, marks), abs=0.15)
    assert sharpness(defocused(turned), turned_marks) < 0.5


def test_only_the_eyes_count(astronaut, marks):
    around = Image.new("L", astronaut.size)
    corners = np.r_[marks[36:48].min(axis=0) - 16, marks[36:48].max(axis=0) + 16]
    ImageDraw.Draw(around).rectangle(corners.tolist(), fill=255)
    soft = defocused(astronaut, 3)
    assert sharpness(Image.composite(astronaut, soft, around), marks) > 0.7
    assert sharpness(Image.composite(soft, astronaut, around), marks) < 0.5


def test_a_small_face_is_sharp_in_its_own_pixels_and_soft_when_enlarged(astronaut, marks):
    small = ImageOps.scale(astronaut, 0.25, Image.Resampling.LANCZOS)
    assert sharpness(small, marks / 4) > 0.7
    assert sharpness(ImageOps.scale(small, 4), marks) < 0.5


def test_a_large_face_is_judged_as_a_whole_and_from_a_reduced_decode(astronaut, marks):
    large = ImageOps.scale(astronaut.crop((128, 0, 384, 256)), 7)
    large_marks = (marks - (128, 0)) * 7
    with Picture(encoded(large, quality=95)) as picture:
        (values,) = sharpness_and_brightness(picture, large_marks[None])
        assert picture.stored_view(8)[1] == 4
    assert values[0] > 0.5
    assert values == pytest.approx(measure(large, large_marks), abs=0.05)


def test_each_face_gets_its_own_values(astronaut, marks):
    both = np.hstack([astronaut, np.asarray(defocused(astronaut)) // 2])
    with Picture(both) as picture:
        first, second = sharpness_and_brightness(
            picture, np.stack([marks, np.add(marks, (512, 0))])
        )
        assert sharpness_and_brightness(picture, np.empty((0, 68, 2))).shape == (0, 2)
    assert first == pytest.approx(measure(astronaut, marks))
    assert second[0] < 0.5
    assert second[1] == pytest.approx(first[1] / 2, abs=0.01)


def test_brightness_is_the_luma_of_the_face_alone(marks):
    image = Image.new("RGB", (512, 512), "white")
    ImageDraw.Draw(image).rectangle([*marks.min(axis=0), *marks.max(axis=0)], fill=(200, 100, 0))
    assert measure(image, marks)[1] == pytest.approx((0.299 * 200 + 0.587 * 100) / 255, abs=0.005)


def test_the_border_of_the_picture_is_no_edge(astronaut, marks):
    soft = defocused(astronaut, 3)
    cut = soft.crop((0, 0, round(marks[42, 0]), 512))
    assert measure(cut, marks) == pytest.approx(measure(soft, marks), abs=0.2)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_is_not_sharp(marks, level):
    assert measure(Image.new("L", (512, 512), level), marks) == pytest.approx((0, level / 255))


@given(
    size=st.tuples(st.integers(1, 90), st.integers(1, 90)),
    scale=st.sampled_from([0, 1e-3, 0.2, 1, 1e4, np.nan]),
    shift=st.tuples(st.floats(-1e3, 1e3), st.floats(-1e3, 1e3)),
)
def test_any_landmarks_in_any_picture_give_values_from_0_to_1(astronaut, marks, size, scale, shift):
    values = measure(astronaut.resize(size), marks * scale + shift)
    assert ((values >= 0) & (values <= 1)).all()
