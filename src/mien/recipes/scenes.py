"""Pictures with every face marked, and the random tiles that the detector learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from PIL import Image

from mien.geometry import MIRRORED_FIVE, Array, Crop, box_areas, box_sizes, intersections
from mien.media.crop import cut
from mien.training import augment

TILE = 256
_DECOY_SHARE = 0.16
_COVERED_SHARE = 0.13
_MASKED_SHARE = 0.09
_SMALLEST_COVERED = 18
# Past this many radians a face is turned, and must be so large to be told from clutter.
_TURNED, _SMALLEST_TURNED = 1.2, 18
_SMALLEST_FACE = 6
_LARGEST_FACE = 300


@dataclass(frozen=True)
class Scene:
    """`shapes` is (n, 7, 2) as in `Detections`, with NaN for unknown points.

    A face that is not `sure` is taught neither as a face nor as background. A `decoy` has no face
    at all: its shapes are false detections, which only draw views to themselves.
    """

    picture: Image.Image | str
    shapes: Array
    sure: Array
    decoy: bool = False

    @property
    def boxes(self) -> Array:
        return self.shapes[:, :2].reshape(-1, 4)

    def open(self) -> Image.Image:
        if isinstance(self.picture, str):
            return Image.open(self.picture).convert("RGB")
        return self.picture


def draw_tile(
    wide: Sequence[Scene], close: Sequence[Scene], decoys: Sequence[Scene], random: Generator
) -> Scene:
    """One view of a scene, or four small ones. `wide` has crowds and `close` has single faces."""

    def view(side: int, close_share: float, least: float) -> Scene:
        if decoys and random.random() < _DECOY_SHARE:
            scene, size = decoys[int(random.integers(len(decoys)))], (20.0, side * 0.9)
        elif random.random() < close_share:
            scene, size = (
                close[int(random.integers(len(close)))],
                (side / 3, side * 1.05),
            )
        else:
            scene = wide[int(random.integers(len(wide)))]
            size = (least, side * (0.8 if random.random() < 0.5 else 0.25))
        return _view(scene, side, augment.log_uniform(random, *size), random)

    if random.random() < 0.65:
        return view(TILE, close_share=0.06, least=10)
    half = TILE // 2
    image, shapes, sure = Image.new("RGB", (TILE, TILE)), [], []
    for corner in ((0, 0), (half, 0), (0, half), (half, half)):
        part = view(half, close_share=0.45, least=16)
        image.paste(part.open(), corner)
        shapes.append(part.shapes + corner)
        sure.append(part.sure)
    return Scene(image, np.concatenate(shapes), np.concatenate(sure))


def _view(scene: Scene, side: int, face_size: float, random: Generator) -> Scene:
    """A square of the scene in which one of its faces is about `face_size` pixels."""
    image = scene.open()
    frame, subject = _choose_frame(scene, image.size, side, face_size, random)
    crop = Crop(side, side)
    view = Scene(cut(image, frame, crop), _turned_shapes(scene.shapes, frame, crop), scene.sure)
    window = np.array([0.0, 0, side, side])
    if face_size > side / 4 and random.random() < 0.2:
        # A tight crop, or for balance a scrap of background, so that a border means nothing.
        around = view.boxes[subject] if subject is not None else random.uniform(0.25, 0.7) * window
        margins = random.uniform(-0.12, 0.3, 4) * (-1, -1, 1, 1) * box_sizes(around)
        window = (around + margins).clip(0, side)
        view = replace(view, picture=augment.keep_window(view.open(), window))
    shown = intersections(view.boxes, window[None])[:, 0] / box_areas(view.boxes).clip(min=1e-3)
    sizes = box_sizes(view.boxes)
    smallest = _SMALLEST_TURNED if abs(np.angle(frame[1])) > _TURNED else _SMALLEST_FACE
    sure = view.sure & (shown > 0.5) & (sizes >= smallest) & (sizes <= _LARGEST_FACE)
    kept = (shown > 0.2) & (not scene.decoy)
    for face in np.flatnonzero(sure & (sizes >= _SMALLEST_COVERED) & (not scene.decoy)):
        if random.random() < _COVERED_SHARE:
            augment.cover(view.open(), view.boxes[face], random)
        elif random.random() < _MASKED_SHARE and not np.isnan(scene.shapes[face]).any():
            outline = crop.from_picture(_mask_outline(scene.shapes[face], random), frame)
            augment.paint_mask(view.open(), outline, random)
    view = Scene(_vary(view.open(), random), view.shapes[kept], sure[kept])
    return _mirrored(view, side) if random.random() < 0.5 else view


def _choose_frame(
    scene: Scene, size: tuple[int, int], side: int, face_size: float, random: Generator
) -> tuple[Array, int | None]:
    candidates = np.flatnonzero(scene.sure)
    subject = None
    if len(candidates) and random.random() < 0.85:
        sizes = box_sizes(scene.boxes[candidates])
        subject = int(random.choice(candidates, p=sizes / sizes.sum()))
        extent = float(box_sizes(scene.boxes[subject]))
        # Enlarging tiny faces would teach that any blur is a face.
        scale = min(face_size / extent, random.uniform(0.7, 1.8) if max(size) > 300 else 3.0)
        slack = max(side / scale - 0.7 * extent, 0.15 * extent) / 2
        centre = scene.shapes[subject, :2].mean(axis=0) + random.uniform(-slack, slack, 2)
    else:
        scale = augment.log_uniform(random, 1.2, 6.0) * side / max(size)
        centre = random.random(2) * size
    if max(size) > 300 and random.random() < 0.85:
        # Padding teaches nothing, so fill the tile with scene.
        scale = max(scale, 0.9 * side / min(size))
        reach = np.minimum(side / scale, size) / 2
        centre = centre.clip(reach, size - reach)
    angle = _choose_angle(face_size, random)
    return np.array([complex(*centre), side / scale * np.exp(1j * angle)]), subject


def _choose_angle(face_size: float, random: Generator) -> float:
    chance, wobble = random.random(), random.normal() * 0.08
    if chance < 0.17 and face_size > 1.4 * _SMALLEST_TURNED:
        return float(random.integers(1, 4) * np.pi / 2 + wobble)
    if chance < 0.27 and face_size > 1.4 * _SMALLEST_TURNED:
        return random.uniform(-np.pi, np.pi)
    return random.uniform(-1.0, 1.0) if chance > 0.9 else wobble


def _mask_outline(shape: Array, random: Generator) -> Array:
    """The lower half of the oval in an upright face's box, rising to the bridge of its nose."""
    centre, halves = shape[:2].mean(axis=0), (shape[1] - shape[0]) / 2
    angles = np.linspace(0, np.pi, 9) + random.normal() * 0.08
    jaw = centre + halves * np.c_[np.cos(angles), np.sin(angles)] * random.uniform(0.92, 1.05)
    eyes, nose = shape[2:4].mean(axis=0), shape[4]
    return np.vstack([jaw, eyes + (nose - eyes) * random.uniform(0.2, 0.7)])


def _turned_shapes(shapes: Array, frame: Array, crop: Crop) -> Array:
    """A turned box is the bounds of the ellipse inside it, since its corners hold no face."""
    turned = crop.from_picture(shapes, frame)
    step = crop.placement(frame)[1]
    squares = ((shapes[:, 1] - shapes[:, 0]) / 2) ** 2
    halves = np.sqrt(squares * step.real**2 + squares[:, ::-1] * step.imag**2) / abs(step) ** 2
    centres = turned[:, :2].mean(axis=1)
    turned[:, 0], turned[:, 1] = centres - halves, centres + halves
    return turned


def _vary(image: Image.Image, random: Generator) -> Image.Image:
    if random.random() < 0.75:
        image = augment.recolour(image, random, amount=1.2, grey=0.12)
    if random.random() < 0.3:
        image = augment.relight(image, random)
    elif random.random() < 0.08:
        image = augment.fade(image, random)
    if random.random() < 0.08:
        image = augment.soften(image, random.uniform(1.2, 2.2))
    return augment.roughen(image, random) if random.random() < 0.1 else image


def _mirrored(view: Scene, side: int) -> Scene:
    shapes = view.shapes[:, np.r_[0, 1, 2 + MIRRORED_FIVE]] * (-1, 1) + (side, 0)
    shapes[:, :2, 0] = shapes[:, 1::-1, 0].copy()
    return Scene(view.open().transpose(Image.Transpose.FLIP_LEFT_RIGHT), shapes, view.sure)
