"""R-Codean: residual autoencoders on ten regions of a face, a network on each code, and a vote."""

from mien.methods.rcodean.autoencoder import CodeanAutoencoder
from mien.methods.rcodean.estimator import RCodean

__all__ = ["CodeanAutoencoder", "RCodean"]
