"""AdaBoost on comparisons of two pixels (Baluja and Rowley 2005), down to a C header."""

from mien.methods.pixel_boost.estimator import PixelBoost

__all__ = ["PixelBoost"]
