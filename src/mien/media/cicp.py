"""The colour spaces that ITU-T H.273 numbers (CICP), and tone mapping for those that are HDR."""

import numpy as np

from mien.geometry import Array

_LINEAR, _PQ, _HLG = 8, 16, 18
# Red, green and blue as CIE x and y. Other primaries in use are close to sRGB's.
_SRGB_PRIMARIES = ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06))
_BT2020, _DISPLAY_P3 = 9, 12
_WIDE_PRIMARIES = {
    _BT2020: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),
    _DISPLAY_P3: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),
}
_D65 = (0.3127, 0.329)
_UNSPECIFIED = 2
# ITU-R BT.2408 puts white paper at 203 cd/m², and shows HLG on a display of 1,000.
_WHITE_NITS, _HLG_PEAK_NITS = 203, 1000
# Light up to this share of white, which takes in skin, is left as it is.
_KNEE = 0.75


def is_hdr(transfer: int) -> bool:
    return transfer in (_PQ, _HLG)


def is_like_srgb(primaries: int, transfer: int) -> bool:
    return primaries not in _WIDE_PRIMARIES and transfer not in (_LINEAR, _PQ, _HLG)


def to_srgb(levels: Array, primaries: int, transfer: int) -> Array:
    """Both are RGB bytes, with the channels last."""
    if is_hdr(transfer) and primaries == _UNSPECIFIED:
        primaries = _BT2020
    light = _light(np.linspace(0, 1, 256), transfer)[levels]
    to_xyz = _to_xyz(_WIDE_PRIMARIES.get(primaries, _SRGB_PRIMARIES))
    if transfer == _HLG:
        # HLG holds the scene's light, to which a display adds a gamma of 1.2.
        light *= (light @ to_xyz[1:2].T) ** 0.2 * (_HLG_PEAK_NITS / _WHITE_NITS)
    light = light @ np.linalg.solve(_to_xyz(_SRGB_PRIMARIES), to_xyz).T
    return srgb_levels(_tone_mapped(light) if is_hdr(transfer) else light)


def srgb_levels(light: Array) -> Array:
    light = light.clip(0, 1)
    signal = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * signal).astype(np.uint8)


def _light(signal: Array, transfer: int) -> Array:
    """The constants are those of ITU-R BT.2100 and of sRGB."""
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        share = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        return share ** (1 / 0.1593017578125) * (10_000 / _WHITE_NITS)
    if transfer == _HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright)
    if transfer == _LINEAR:
        return signal
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _tone_mapped(light: Array) -> Array:
    """Squeeze the highlights in under white. As on film, the brightest colours turn pale."""
    excess, room = np.maximum(light - _KNEE, 0), 1 - _KNEE
    return np.minimum(light, _KNEE) + room * excess / (room + excess)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> Array:
    points = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*primaries, _D65)]).T
    return points[:, :3] * np.linalg.solve(points[:, :3], points[:, 3])
