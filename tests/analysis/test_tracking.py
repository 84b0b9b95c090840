import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mien.analysis import smoothing
from mien.analysis.matching import Matcher
from mien.media.cuts import GLIMPSE_SIZE, Shots
from mien.results.face import ANSWERS

FACE = np.random.default_rng(0).uniform(0, 100, (68, 2))


def steadied(landmarks, seconds, now, size):
    seen = landmarks.reshape(len(landmarks), -1)
    return smoothing.steadied(ANSWERS["landmarks"], seen, seconds, now, size).reshape(-1, 2)


def boxes(*lefts, size=100):
    return np.reshape([(left, 0, left + size, size) for left in lefts], (-1, 4))


def tracks_of(frames, rate=25):
    matcher = Matcher()
    return [matcher.match(found, index / rate) for index, found in enumerate(frames)]


@pytest.mark.parametrize(("missing", "after"), [(1, 1), (50, 1), (51, 2)])
def test_a_track_lasts_across_two_seconds_and_no_more(missing, after):
    assert tracks_of([boxes(0), *[boxes()] * missing, boxes(10)])[-1] == [after]


def test_a_face_elsewhere_or_of_another_size_is_another_track():
    assert tracks_of([boxes(0), boxes(), boxes(400)])[-1] == [2]
    assert tracks_of([boxes(0), boxes(35, size=30)])[-1] == [2]


def test_a_face_is_expected_where_it_was_heading():
    walk = [boxes() if 20 <= step < 60 else boxes(10 * step) for step in range(61)]
    assert tracks_of(walk)[-1] == [1]


def test_faces_that_cross_keep_their_tracks():
    lefts = [(10 * step, 600 - 10 * step) for step in range(60)]
    frames = [
        boxes(first) if abs(first - other) < 70 else boxes(first, other) for first, other in lefts
    ]
    assert tracks_of(frames)[-1] == [1, 2]


def test_frames_that_are_sampled_far_apart_leave_no_gap():
    assert tracks_of([boxes(0), boxes(30), boxes(50)], rate=0.2) == [[1]] * 3


@given(st.lists(st.lists(st.floats(0, 500), max_size=6), max_size=12), st.floats(0.1, 100))
def test_no_two_faces_of_a_frame_share_a_track(frames, rate):
    for lefts, tracks in zip(frames, tracks_of([boxes(*f) for f in frames], rate), strict=True):
        assert len(set(tracks)) == len(lefts)


@given(st.lists(st.floats(0.02, 0.1), min_size=1, max_size=13), st.floats(-900, 900), st.data())
def test_steady_movement_does_not_lag_even_at_a_tracks_ends(steps, speed, data):
    seconds, now = np.cumsum(steps), data.draw(st.integers(0, len(steps) - 1))
    path = FACE + speed * seconds[:, None, None]
    assert steadied(path, seconds, now, 100) == pytest.approx(path[now], abs=0.01)


def test_jitter_goes_while_a_blink_and_a_jerk_stay():
    seconds = np.arange(13) / 30
    seen = FACE + np.random.default_rng(1).normal(0, 0.15, (13, 68, 2))
    assert (steadied(seen, seconds, 6, 100) - FACE).std() < 0.08
    seen[6, [37, 38, 43, 44], 1] += 3
    assert (steadied(seen, seconds, 6, 100) - FACE)[[37, 38, 43, 44], 1].min() > 2.6
    seen[7:] += 20
    for now in (6, 7):
        assert steadied(seen, seconds, now, 100) == pytest.approx(seen[now], abs=0.1)


@pytest.mark.parametrize("depth", [0.2, 1, 4])
def test_smoothing_leaves_the_eyelids_as_far_apart_as_they_were(depth):
    seen = np.tile(FACE, (13, 1, 1))
    seen[5:8, [37, 38, 43, 44], 1] += depth
    steady = steadied(seen, np.arange(13) / 30, 6, 100)
    upper, lower = [37, 38, 43, 44], [41, 40, 47, 46]
    assert steady[lower] - steady[upper] == pytest.approx(seen[6, lower] - seen[6, upper])


def test_a_roll_is_steadied_across_the_half_turn():
    seen = np.array([[0, 0, 179.8 * (-1) ** step] for step in range(13)])
    _, _, roll = smoothing.steadied(ANSWERS["pose"], seen, np.arange(13) / 30, 6, 100)
    assert abs(roll) > 179.8


def test_a_cut_is_told_from_a_swing_a_change_of_light_and_a_blank(astronaut):
    def glimpse(left, top=0, side=400):
        box = (left, top, left + side, top + side * 3 // 4)
        return np.asarray(astronaut.resize(GLIMPSE_SIZE, Image.BOX, box))

    def shots(*glimpses):
        return list(map(Shots().see, glimpses))

    wide, close = glimpse(0), glimpse(140, 40, 180)
    assert shots(wide, glimpse(30), glimpse(30) // 2, wide * 0, wide) == [0] * 5
    assert shots(wide, close, close * 0, wide) == [0, 1, 1, 2]
    assert shots(wide // 6, close // 6) == [0, 1]
    between_bars = (abs(np.arange(32) - 15.5) < 5)[:, None]
    assert shots(wide * between_bars, close * between_bars) == [0, 1]
