"""The figures of the R-Codean paper, in percent."""

from mien.results import ATTRIBUTES

# Table 2, on CelebA and on LFWA.
MEANS = {
    "R-Codean": (90.14, 84.90),
    "stacked autoencoder": (85.60, 76.22),
    "three-layer CNN": (87.39, 82.37),
    "ResNet, frozen": (84.03, 76.94),
    "ResNet, fine-tuned": (86.23, 78.98),
    "VGG-Face, frozen": (85.30, 81.04),
    "VGG-Face, fine-tuned": (87.45, 80.14),
}
# Table 3.
# fmt: off
BY_ATTRIBUTE = dict(zip(ATTRIBUTES, (
    92.88, 81.63, 79.67, 83.15, 99.52, 94.51, 79.89, 83.67, 84.80, 94.97,
    96.57, 82.97, 91.36, 95.51, 96.45, 98.18, 96.77, 97.92, 89.72, 86.74,
    95.87, 89.81, 96.31, 90.64, 94.64, 76.55, 96.93, 76.95, 93.64, 95.32,
    97.60, 92.83, 81.19, 75.42, 82.65, 97.93, 91.96, 89.82, 95.88, 86.63,
), strict=True))
# fmt: on
# Table 4.
ABLATIONS = {
    "the whole pipeline": 90.14,
    "whole face only": 86.86,
    "patches only": 88.16,
    "symmetric shortcuts only": 87.90,
    "cross shortcuts only": 88.81,
    "no shortcuts": 87.60,
    "Euclidean loss only": 88.30,
    "cosine loss only": 85.10,
    "no patch weights": 89.42,
    "SVM alone": 88.81,
    "neural network alone": 88.30,
    "random forest alone": 88.84,
}
# By the share of the training faces; its text gives only these two.
BY_SHARE = {0.5: 87.83, 1.0: 90.14}
