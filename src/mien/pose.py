"""A head's pose as its three axes, which turn and mirror with a picture as points do.

`axes` is (..., 3, 2): how the head's own sideways, upward and forward directions look in the
picture, as x and y with y pointing down. Angles are yaw, pitch and roll in degrees, as AFLW2000
gives them.
"""

import numpy as np

from mien.geometry import Array, to_complex, to_points

# A head that leans by more radians than this is taken to lie in a picture that is turned.
_MOST_LEAN = np.radians(60)


def pose_of(axes: Array) -> Array:
    """Euler angles, but such that turning a picture by quarters changes only the roll.

    The Euler angles themselves would trade yaw for pitch, since their roll is the head's own.
    """
    quarters = _quarter_turns(axes)
    angles = euler_angles(turned(axes, 1j ** quarters[..., None]))
    angles[..., 2] = (angles[..., 2] + 90 * quarters + 180) % 360 - 180
    return angles


def axes_of(pose: Array) -> Array:
    """The reverse of `pose_of`, for one head."""
    quarters = round(pose[2] / 90) if abs(pose[2]) > np.degrees(_MOST_LEAN) else 0
    return turned(head_axes(pose - (0, 0, 90 * quarters)), 1j**-quarters)


def _quarter_turns(axes: Array) -> Array:
    lean = np.angle(1j * to_complex(axes[..., 1, :]))
    return np.where(abs(lean) > _MOST_LEAN, np.round(lean / (np.pi / 2)), 0)


def head_axes(angles: Array) -> Array:
    """The first two rows of the rotation Rx(pitch) Ry(yaw) Rz(roll), in which y points up."""
    yaw, pitch, roll = np.moveaxis(np.radians(angles), -1, 0)
    # A row of Rx Ry, with its first two columns as one complex number, is then turned by the roll.
    across = np.cos(yaw) * np.exp(1j * roll)
    up = (np.sin(pitch) * np.sin(yaw) + 1j * np.cos(pitch)) * np.exp(1j * roll)
    x = np.stack([across.real, across.imag, -np.sin(yaw)], axis=-1)
    y = np.stack([up.real, up.imag, np.sin(pitch) * np.cos(yaw)], axis=-1)
    return np.stack([x, -y], axis=-1)


def euler_angles(axes: Array) -> Array:
    """The angles of the rotation that is nearest to these axes."""
    left, _, right = np.linalg.svd(axes * (1, -1), full_matrices=False)
    x, y = (left @ right).T
    yaw, pitch = np.arcsin(-x[2].clip(-1, 1)), np.arctan2(y[2], x[0] * y[1] - x[1] * y[0])
    return np.degrees([yaw, pitch, np.arctan2(x[1], x[0])]).T


def turned(axes: Array, direction: Array | complex) -> Array:
    """The axes as they look in a crop whose x runs along this complex direction."""
    return to_points(to_complex(axes) * np.exp(-1j * np.angle(direction)))


def mirrored(axes: Array) -> Array:
    """In a mirror image, the head's own left and right change places too."""
    return axes * np.array([[1, -1], [-1, 1], [-1, 1]])
