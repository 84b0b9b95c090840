import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mien.pose import axes_of, euler_angles, head_axes, mirrored, pose_of, turned

ANGLES = st.tuples(st.floats(-85, 85), st.floats(-85, 85), st.floats(-179, 179)).map(np.array)


@given(ANGLES, st.floats(0.5, 2))
def test_angles_come_back_from_axes_of_any_length(angles, length):
    assert euler_angles(length * head_axes(angles)) == pytest.approx(angles, abs=1e-6)


@given(ANGLES)
def test_axes_are_two_rows_of_the_rotation(angles):
    yaw, pitch, roll = angles
    rotation = Rotation.from_euler("XYZ", [-pitch, -yaw, -roll], degrees=True).as_matrix()
    assert head_axes(angles) * (1, -1) == pytest.approx(rotation[:2].T, abs=1e-9)


@given(ANGLES)
def test_a_mirror_reverses_yaw_and_roll(angles):
    assert euler_angles(mirrored(head_axes(angles))) == pytest.approx(
        angles * (-1, 1, -1), abs=1e-6
    )


@given(st.floats(-70, 70), st.floats(-25, 25), st.floats(-20, 20), st.integers(0, 3))
def test_a_turned_picture_changes_only_the_roll(yaw, pitch, roll, quarters):
    axes = turned(head_axes(np.array([yaw, pitch, roll])), 1j**-quarters)
    pose = pose_of(axes)
    gaps = pose - (yaw, pitch, roll + 90 * quarters)
    assert (gaps + 180) % 360 - 180 == pytest.approx([0, 0, 0], abs=1e-6)
    assert axes_of(pose) == pytest.approx(axes, abs=1e-6)


@given(st.floats(-179, 179))
def test_a_crop_that_follows_the_roll_shows_the_head_upright(roll):
    axes = turned(head_axes(np.array([0, 0, roll])), np.exp(1j * np.radians(roll)))
    assert euler_angles(axes) == pytest.approx([0, 0, 0], abs=1e-6)
