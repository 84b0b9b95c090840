"""Wu's report on PCA, autoencoders and Fisher's discriminant, on the UCLA faces."""

from collections.abc import Iterator

import numpy as np

from mien.errors import DatasetError, PictureError
from mien.geometry import Array
from mien.media.picture import Picture
from mien.papers.experiment import Experiment
from mien.papers.face_space import discriminant, linear, neural
from mien.papers.page import Block, table
from mien.space.classes import sides
from mien.space.faces import Faces

TITLE = "Face space: PCA, autoencoders and Fisher's discriminant"

_QUICK_FACES = 100


def run(experiment: Experiment) -> Iterator[Block]:
    folder, dataset = experiment.data / "ucla_faces", experiment.dataset("ucla_faces")
    if not {"landmarks", "sex"} <= set(dataset.labels):
        raise DatasetError(f"{folder} needs images, landmarks, male_images and female_images")
    dataset = dataset.take(dataset.labels["sex"].known)
    dataset = dataset.spread(_QUICK_FACES) if experiment.quick else dataset
    pictures = [_pixels(path) for path in dataset.paths]
    if len({picture.shape for picture in pictures}) > 1:
        raise DatasetError(f"the pictures of {folder} differ in size")
    faces = Faces(np.stack(pictures), dataset.labels["landmarks"].values, dataset)
    train, test = faces[dataset.splits == "train"], faces[dataset.splits == "test"]
    if not len(test):
        raise DatasetError(f"{folder} has no test split")
    males = int(sides(dataset, discriminant.MALE).sum())
    height, width = faces.pictures.shape[1:3]

    models = linear.Models(train)
    yield (
        "After Jiayu Wu, Face Image Recognition: Compression & Discrimination by PCA, AutoEncoder, "
        "FLD. Each picture bears the number of the report's figure, and its caption says what the "
        "report found. Every model is fitted on the training faces, and measured on the test "
        "faces. A pixel error is the mean squared difference of values from 0 to 1, and a "
        "shape error the mean distance between landmarks."
    )
    yield table(
        "The data",
        ["", "ours", "the report"],
        [
            ("faces to train and to test", f"{len(train):,} and {len(test):,}", "800 and 200"),
            ("male and female", f"{males:,} and {len(faces) - males:,}", "588 and 412"),
            ("pixels", f"{width} x {height}", "256 x 256, used at 128 x 128"),
            ("landmarks", str(faces.landmarks.shape[1]), "68"),
            ("pixels for each of 50 eigenfaces", f"{width * height / 50:.0f}", "300"),
        ],
    )
    yield from linear.blocks(models, test)
    yield from neural.blocks(experiment, models, train, test)
    yield from discriminant.blocks(experiment, models, faces)


def _pixels(path: str) -> Array:
    """As they are, for the report neither levels nor scales them."""
    try:
        with Picture(path) as picture:
            return np.asarray(picture.view()[0])
    except PictureError as error:
        raise DatasetError(f"{path}: {error}") from error
