"""From blended values to a stimulus: its oval, its luminance, and colour or grey."""

from functools import cached_property

import numpy as np
from PIL import Image

from mien.geometry import Array
from mien.space.sampling import pixel_centres

# The oval's centre and half-axes and the width of its soft edge, as shares of the picture's side.
_OVAL_CENTRE = 0.5 + 0.55j
_OVAL_WIDTH, _OVAL_HEIGHT = 0.225, 0.315
_OVAL_EDGE = 0.012
_GREY = 128
_LUMA = np.array([0.299, 0.587, 0.114])
# Clipping at black and white undoes a little of each round.
_MATCHING_ROUNDS = 8


class Finish:
    """Values are (3, pixels), from 0 to 255, for a picture that is `size` square."""

    def __init__(self, size: int, oval: bool, grey: bool) -> None:
        self.size, self.oval, self.grey = size, oval, grey

    @cached_property
    def _shown(self) -> Array | None:
        if not self.oval:
            return None
        offsets = pixel_centres(self.size, self.size) / self.size - _OVAL_CENTRE
        radii = np.hypot(offsets.real / _OVAL_WIDTH, offsets.imag / _OVAL_HEIGHT)
        return ((1 - radii) * _OVAL_WIDTH / _OVAL_EDGE).clip(0, 1)

    def luminance(self, values: Array) -> tuple[float, float]:
        """The mean and the standard deviation, over what is shown."""
        luma = _luma(values)
        mean = np.average(luma, weights=self._shown)
        return float(mean), float(np.average((luma - mean) ** 2, weights=self._shown)) ** 0.5

    def picture(self, values: Array, luminance: tuple[float, float] | None = None) -> Image.Image:
        """With this `luminance`, if one is given. The picture's `info` has the one it came to."""
        values = _luma(values)[None] if self.grey else values
        mean, deviation = self.luminance(values)
        for _ in range(_MATCHING_ROUNDS):
            if luminance is None or np.allclose((mean, deviation), luminance, 0, 0.02):
                break
            # Every channel moves alike, which keeps the colours.
            offsets = _luma(values) - mean
            gain = luminance[1] / max(deviation, 1)
            values = (values + (luminance[0] - mean + (gain - 1) * offsets)).clip(0, 255)
            mean, deviation = self.luminance(values)
        if self._shown is not None:
            values = _GREY + (values - _GREY) * self._shown
        planes = (values + 0.5).astype(np.uint8).reshape(-1, self.size, self.size)
        picture = Image.merge("L" if self.grey else "RGB", list(map(Image.fromarray, planes)))
        picture.info |= {"luminance": mean, "contrast": deviation}
        return picture


def _luma(values: Array) -> Array:
    luma: Array = _LUMA @ values if len(values) == len(_LUMA) else values[0]
    return luma
