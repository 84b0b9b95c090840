"""The report's second part: the autoencoders."""

import shutil
from collections.abc import Iterator

from mien.papers.experiment import Experiment
from mien.papers.face_space.linear import SHOWN, Models
from mien.papers.page import Block, Plate, table
from mien.space.autoencoders import AppearanceAutoencoder, ShapeAutoencoder
from mien.space.autoencoders.variation import with_mirror_images
from mien.space.coder import Part
from mien.space.combined import FaceSpace
from mien.space.faces import Faces, pixel_error, shape_error
from mien.space.linear import Eigenfaces
from mien.space.sheets import comparison, traversals
from mien.space.storage import load, save

_DROPOUT = 0.8
_QUICK_STEPS = 4
_TRAVERSED = 4


def blocks(experiment: Experiment, models: Models, train: Faces, test: Faces) -> Iterator[Block]:
    spaces = {
        "colour PCA": models.colour,
        "autoencoder": _fitted(experiment, "autoencoder", train, 0.0),
        f"dropout {_DROPOUT}": _fitted(experiment, "autoencoder with dropout", train, _DROPOUT),
    }
    seen, unseen = models.colour.textures(train), models.colour.textures(test)

    def texture_errors(model: Part) -> list[str]:
        return [f"{pixel_error(model.reconstruct(part), part):.5f}" for part in (seen, unseen)]

    def whole_errors(space: FaceSpace) -> list[str]:
        rebuilt = space.reconstruct(test)
        shape = shape_error(rebuilt.landmarks, test.landmarks)
        return [f"{shape:.3f}", f"{pixel_error(rebuilt.pictures, test.pictures):.5f}"]

    rows = [
        [name, *texture_errors(space.appearance_), *whole_errors(space)]
        for name, space in spaces.items()
    ]
    shortcut = Eigenfaces().fit(with_mirror_images(seen))
    yield table(
        "Autoencoders beside PCA",
        ["", "appearance, training", "appearance, test", "shape, test", "whole face, test"],
        [*rows, ["colour PCA with mirror images", *texture_errors(shortcut), "-", "-"]],
        "How far rebuilt faces lie from their originals; lower is better. Appearance is the pixel "
        "error in the mean shape, on the training and on the test faces. Shape is the mean "
        "distance between landmarks, in pixels. The whole face is the pixel error once the "
        "rebuilt appearance is warped to the rebuilt shape.",
    )
    yield (
        "The report gives neither its networks nor their errors. Ours have as many dimensions as "
        "PCA: 50 for appearance (convolutional) and 10 for shape (dense). Each has a linear "
        "shortcut, fixed at the principal components, and its layers learn what that leaves. The "
        "appearance shortcut is fitted on mirror images too, and the last row shows it alone."
    )
    shown = test[:SHOWN]
    rebuilt = {name: space.reconstruct(shown).pictures for name, space in spaces.items()}
    yield Plate(
        "Fig. 2-1: test faces from the autoencoders",
        comparison({"original": shown.pictures, **rebuilt}),
        "The report's autoencoder learns fine detail, but overfits and exaggerates features; "
        "dropout of 0.8 in the appearance model helps somewhat.",
    )
    yield Plate(
        "Fig. 2-2a: the first four appearance variables",
        traversals(spaces["autoencoder"], ["appearance"], _TRAVERSED),
        "Ten steps over two standard deviations either way, with no dropout. The report's change "
        "the nose, the eyes, the eyes and the mouth. Ours keep the order of the shortcut's "
        "components, so the largest changes come first.",
    )
    yield Plate(
        "Fig. 2-2b and c: the first four shape variables",
        traversals(spaces["autoencoder"], ["shape"], _TRAVERSED),
        "On the mean appearance. The report's change the face's direction and shape.",
    )


def _fitted(experiment: Experiment, name: str, train: Faces, dropout: float) -> FaceSpace:
    path, checkpoint = experiment.file(name, ".space"), experiment.checkpoint(name)
    if not path.exists():
        steps = _QUICK_STEPS if experiment.quick else None
        shape = ShapeAutoencoder(steps=steps, device=experiment.device)
        appearance = AppearanceAutoencoder(dropout=dropout, steps=steps, device=experiment.device)
        save(FaceSpace(shape, appearance, masked=False).fit(train, checkpoint=checkpoint), path)
    shutil.rmtree(checkpoint.parent, ignore_errors=True)
    return load(path)
