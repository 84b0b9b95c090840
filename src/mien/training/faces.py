"""Faces with their targets, and random views of them for a network to learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.spatial import ConvexHull

from mien.datasets.dataset import column
from mien.geometry import MIRRORED_68, Array, Crop
from mien.media.crop import cut
from mien.training import augment

_POINTS = {"landmarks", "outline"}


@dataclass(frozen=True)
class LabelledFaces:
    """`pictures` holds paths of small files, or arrays cut from large ones.

    `targets` has NaN for what is unknown, and its landmarks are in the pictures' pixels. An
    `outline` among them is 68 rough landmarks that serve only to place painted masks.
    """

    pictures: Sequence[str] | Sequence[Array] | Array
    frames: Array
    targets: Mapping[str, Array]

    def __len__(self) -> int:
        return len(self.frames)

    def take(self, rows: Array) -> "LabelledFaces":
        targets = {name: values[rows] for name, values in self.targets.items()}
        return LabelledFaces(column(self.pictures[row] for row in rows), self.frames[rows], targets)

    def open(self, row: int) -> Image.Image:
        picture = self.pictures[row]
        if isinstance(picture, str):
            return Image.open(picture).convert("RGB")
        return Image.fromarray(picture)


@dataclass(frozen=True)
class Variation:
    """How much views differ. `jitter` and `colour` are amounts, and the rest are chances."""

    jitter: float = 1.0
    colour: float = 1.0
    window: float = 0.25
    grey: float = 0.15
    soften: float = 0.25
    occlude: float = 0.15
    roughen: float = 0.12
    mirror: float = 0.5
    mask: float = 0.0
    cover: float = 0.0
    fade: float = 0.0
    relight: float = 0.0
    tilt: float = 0.0
    turn: float = 0.0
    surround: float = 0.0
    blend: float = 0.0


@dataclass(frozen=True)
class View:
    """Landmarks among the `targets` are fractions of the crop.

    Before mirroring, the crop's x ran along `direction` in the picture, `angle` radians from the
    face's own. `hidden` is the share of the eyes, nose and mouth that was painted over.
    """

    image: Image.Image
    targets: dict[str, Array]
    softened: float
    direction: complex
    angle: float
    mirrored: bool
    masked: bool
    hidden: float


def draw_view(
    faces: LabelledFaces,
    row: int,
    crop: Crop,
    variation: Variation,
    random: Generator,
    host: tuple[Image.Image, Array] | None = None,
) -> View:
    """`host` is another face's picture and frame, which then lend the hair and clothes."""
    picture, frame = faces.open(row), _vary_frame(faces.frames[row], variation, random)
    image = cut(picture, frame, crop)
    if host:
        shift, scale = (frame - (faces.frames[row, 0], 0)) / faces.frames[row, 1]
        host_picture, (centre, axis) = host
        around = cut(host_picture, np.array([centre + axis * shift, axis * scale]), crop)
        image = Image.composite(
            image, around, cut(_soft_edge(picture.size), frame, crop).convert("L")
        )
    targets = {name: values[row] for name, values in faces.targets.items()}
    for name in _POINTS.intersection(targets):
        targets[name] = crop.from_picture(targets[name], frame) / image.size
    outline = targets.pop("outline", None)
    if masked := (outline is not None and random.random() < variation.mask):
        augment.paint_mask(image, _mask_outline(outline * image.size, random), random)
    plain = image.copy()
    if random.random() < variation.cover:
        augment.cover(image, _window_box(crop, np.full(4, 0.42)), random)
    if random.random() < variation.occlude:
        image = augment.occlude(image, random)
    hidden = 0.0 if outline is None else _changed_share(plain, image, outline[27:])
    if random.random() < 0.8:
        image = augment.recolour(image, random, variation.colour, variation.grey)
    if random.random() < variation.fade:
        image = augment.fade(image, random)
    elif random.random() < variation.relight:
        image = augment.relight(image, random)
    if random.random() < variation.window:
        image = augment.keep_window(image, _window_box(crop, random.uniform(0.42, 0.8, 4)))
    softened = augment.log_uniform(random, 1.2, 6) if random.random() < variation.soften else 1.0
    if softened > 1:
        # The factor is the face's, whatever share of the crop it takes.
        blur = augment.defocus if random.random() < 0.5 else augment.soften
        image = blur(image, max(softened * crop.width / crop.span / 77, 1.05))
    if random.random() < variation.roughen:
        image = augment.roughen(image, random)
    if mirrored := random.random() < variation.mirror:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        if "landmarks" in targets:
            targets["landmarks"] = mirrored_landmarks(targets["landmarks"])
    angle = float(np.angle(frame[1] / faces.frames[row, 1]))
    return View(image, targets, softened, frame[1], angle, mirrored, masked, hidden)


def stacked(views: Sequence[View]) -> dict[str, Array]:
    """The views' `pixels` and each of their targets, with NaN for the views that lack it."""
    batch = {"pixels": np.stack([np.asarray(view.image) for view in views])}
    for row, view in enumerate(views):
        for name, value in view.targets.items():
            if name not in batch:
                batch[name] = np.full((len(views), np.size(value)), np.nan, np.float32)
            batch[name][row] = np.ravel(value)
    return batch


@lru_cache(maxsize=8)
def _soft_edge(size: tuple[int, int]) -> Image.Image:
    """White, fading to black at the sides and in the corners."""
    x, y = np.meshgrid(*(np.linspace(-1, 1, side) for side in size))
    shade = np.interp((x**4 + y**4) ** 0.25, (0.8, 1), (255, 0))
    return Image.fromarray(shade.astype(np.uint8)).convert("RGB")


def _vary_frame(frame: Array, variation: Variation, random: Generator) -> Array:
    frame = augment.jitter(frame, random, variation.jitter * random.uniform(0.3, 1.4))
    if random.random() < variation.turn:
        return frame * (1, np.exp(1j * random.uniform(0.2, 1.8) * np.pi))
    return frame * (1, np.exp(1j * random.normal() * 0.3 * (random.random() < variation.tilt)))


def _mask_outline(landmarks: Array, random: Generator) -> Array:
    first = random.integers(1, 4)
    covered = landmarks[np.r_[first : 17 - first, random.integers(28, 31) : 36, 48:60]]
    return covered[ConvexHull(covered, qhull_options="QJ").vertices]


def _changed_share(before: Image.Image, after: Image.Image, fractions: Array) -> float:
    x, y = (fractions.clip(0, 0.999) * before.size).astype(int).T
    return float((np.asarray(before)[y, x] != np.asarray(after)[y, x]).any(axis=1).mean())


def _window_box(crop: Crop, reach: Array) -> Array:
    """The box in a crop that reaches left, up, right and down from the face's centre, in frames."""
    corners = (reach * (-1, -1, 1, 1)).reshape(2, 2)
    return (
        crop.from_picture(corners, np.array([0j, 1])).ravel().clip(0, [crop.width, crop.height] * 2)
    )


def mirrored_landmarks(fractions: Array) -> Array:
    return fractions[..., MIRRORED_68, :] * (-1, 1) + (1, 0)
