import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.transform import PiecewiseAffineTransform, warp

import mien
from mien.geometry import Crop, to_complex, to_points
from mien.media.picture import Picture
from mien.space import Warp
from mien.space.framing import portrait_frame
from mien.space.portrait import Portrait
from mien.space.sampling import pixel_centres, sample, sample_rgba

SIZE = (40, 56)
seeds = st.integers(0, 10_000)


def scattered(random, count=20):
    return random.uniform(0.2, 0.8, (count, 2)) * SIZE[::-1]


def test_it_agrees_with_scikit_image(astronaut, face):
    picture = np.asarray(astronaut.crop((150, 40, 310, 200))) / 255
    own = np.array(face.landmarks) - (150, 40)
    mean = own * (0.9, 1.1) + 3 * np.sin(own / 15)
    ours = Warp(mean, (160, 160))
    points = (np.r_[shape, ours.anchors] - 0.5 for shape in (mean, own))
    expected = warp(picture, PiecewiseAffineTransform.from_estimate(*points), mode="edge")
    (aligned,) = ours.to_mean(picture[None], own[None])
    assert abs(aligned - expected).max() < 0.002
    (back,) = ours.from_mean(aligned[None], own[None])
    assert abs(back - picture).mean() < abs(aligned - picture).mean() / 5


@given(seeds)
def test_an_unmoved_face_stays_the_same(seed):
    random = np.random.default_rng(seed)
    shape, pictures = scattered(random), random.integers(0, 256, (1, *SIZE, 3), np.uint8)
    np.testing.assert_array_equal(Warp(shape, SIZE).from_mean(pictures, shape[None]), pictures)


@given(seeds, st.booleans())
def test_no_pixel_is_missed_however_the_mesh_folds(seed, on_centres):
    random = np.random.default_rng(seed)
    mean = scattered(random)
    target = mean + random.normal(0, 12, mean.shape)
    target = target.round() + 0.5 if on_centres else target
    # A pixel that took a triangle it is not in would show as one that looks outside it.
    mesh = Warp(mean, SIZE)
    corners = to_complex(np.r_[target, mesh.anchors])[mesh.triangles][mesh._owners(target)]
    sides, ways = np.roll(corners, -1, axis=1) - corners, pixel_centres(*SIZE)[:, None] - corners
    assert (sides.conj() * ways).imag.min() > -0.05
    assert np.isfinite(mesh.sources(mean, target)).all()


@given(seeds)
def test_neighbours_stay_neighbours_and_landmarks_meet(seed):
    random = np.random.default_rng(seed)
    mean = np.mgrid[12:50:8, 8:35:8].reshape(2, -1).T + 0.5
    target = mean + random.integers(-1, 2, mean.shape)
    sources = Warp(mean, SIZE).sources(mean, target).reshape(SIZE)
    assert max(abs(np.diff(sources, axis=axis)).max() for axis in (0, 1)) < 2.5
    columns, rows = target.astype(int).T
    np.testing.assert_allclose(sources[rows, columns], to_complex(mean), atol=1e-3)


@given(seeds)
def test_sampling_bytes_agrees_with_sampling_floats(seed):
    random = np.random.default_rng(seed)
    picture = random.integers(256, size=(5, 7, 4), dtype=np.uint8)
    x, y = random.integers(-32, 160, (2, 50)) / 16
    np.testing.assert_allclose(sample_rgba(picture, x, y), sample(picture, x + 1j * y), atol=1e-3)


def test_a_portrait_keeps_more_detail_than_linear_sampling(face):
    waves = np.tile(128 + 100 * np.sin(np.arange(512)), (512, 1))
    landmarks, between = np.array(face.landmarks), np.arange(190.0, 260) + 120j
    with Picture(waves.round().astype(np.uint8)) as picture:
        portrait = Portrait(picture, landmarks, 512)
    aligned = to_complex(Crop(512, 512).from_picture(to_points(between), portrait_frame(landmarks)))
    linear, sharp = (
        abs((values - 128) / 100 - np.sin(between.real - 0.5)).max()
        for values in (sample(waves, between)[0], portrait.at(aligned)[0][0])
    )
    assert sharp < 0.03 < 0.1 < linear


def test_mismatched_landmarks_are_refused():
    mesh = Warp(scattered(np.random.default_rng(0)), SIZE)
    with pytest.raises(mien.UsageError, match="mismatched landmarks"):
        mesh.to_mean(np.zeros((1, *SIZE)), np.zeros((1, 19, 2)))
