"""The enhanced SqueezeNet: normalised fire modules, and a large kernel after every two."""

from mien.methods.squeezenet.estimator import SqueezeNet, capped

__all__ = ["SqueezeNet", "capped"]
