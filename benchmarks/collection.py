"""The pictures on which the server and the cluster are compared with the plain command."""

import argparse
from pathlib import Path

from mien.datasets import read_dataset


def picture_sets(description, small, large):
    """CelebA's small portraits show overhead the most, and WIDER's pictures are like photos."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--share", type=float, default=1, help="scales the numbers of pictures")
    arguments = parser.parse_args()
    for name, folder, count in (("CelebA", "celeba", small), ("WIDER", "wider_face", large)):
        dataset = read_dataset(arguments.data / folder)
        yield name, list(dataset.spread(round(count * arguments.share)).paths)
