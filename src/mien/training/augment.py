"""Random changes of framing, colour and quality, so that a network cannot tell the sets apart."""

import io

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from mien.geometry import Array

LUMA = (0.299, 0.587, 0.114)
# Black, surgical blue and white. Other masks get any colour.
_MASK_COLOURS = np.array([[25, 25, 28], [160, 200, 225], [230, 230, 232]])


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** random.random())


def jitter(frame: Array, random: Generator, amount: float = 1.0) -> Array:
    """A frame moved, scaled and turned by `amount` times a detector's error on a hard face."""
    x, y, scale, angle = random.normal(size=4) * (0.035, 0.035, 0.06, 0.08) * amount
    return np.array([frame[0] + frame[1] * complex(x, y), frame[1] * np.exp(complex(scale, angle))])


def recolour(image: Image.Image, random: Generator, amount: float, grey: float) -> Image.Image:
    """Another light and camera. `grey` is the chance of losing all colour."""
    saturation = 0.0 if random.random() < grey else np.exp(random.normal() * 0.3 * amount)
    cast = np.exp(random.normal(size=3) * 0.07 * amount * (saturation > 0))
    gain = np.exp((random.normal() * 0.25 - 0.08) * amount)
    matrix = gain * cast[:, None] * (LUMA + saturation * (np.eye(3) - LUMA))
    offset = np.full((3, 1), random.normal() * 14 * amount)
    return image.convert("RGB", tuple(np.hstack([matrix, offset]).ravel()))


def relight(image: Image.Image, random: Generator) -> Image.Image:
    """Another tone curve: deep shadows, or washed out."""
    curve = 255 * np.linspace(0, 1, 256) ** log_uniform(random, 0.55, 2.2)
    return image.point(curve.round().astype(int).tolist() * 3)


def fade(image: Image.Image, random: Generator) -> Image.Image:
    """An old print: little contrast, and little colour but a brown or purple cast."""
    saturation, contrast = (
        random.uniform(0, 0.5) * (random.random() < 0.5),
        random.uniform(0.3, 0.8),
    )
    cast = np.array([1.0, random.uniform(0.8, 0.97), random.uniform(0.6, 0.92)])[:, None]
    matrix = contrast * (LUMA + saturation * (np.eye(3) - LUMA))
    offset = np.full((3, 1), 255 * (1 - contrast) * random.uniform(0.3, 0.9))
    return image.convert("RGB", tuple((cast * np.hstack([matrix, offset])).ravel()))


def soften(image: Image.Image, factor: float) -> Image.Image:
    """As if the picture had been taken `factor` times smaller."""
    small = (round(image.width / factor), round(image.height / factor))
    return image.resize(small, Image.Resampling.BOX).resize(image.size, Image.Resampling.BILINEAR)


def defocus(image: Image.Image, factor: float) -> Image.Image:
    """Out of focus, with about as much detail lost as by `soften`."""
    return image.filter(ImageFilter.GaussianBlur(0.6 * (factor**2 - 1) ** 0.5))


def roughen(image: Image.Image, random: Generator) -> Image.Image:
    """Sensor noise or JPEG blocks."""
    if random.random() < 0.4:
        grain = random.standard_normal((image.height, image.width, 1), np.float32)
        noisy = np.asarray(image) + grain * random.uniform(2, 10)
        return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=int(random.integers(15, 70)))
    return Image.open(encoded, formats=["JPEG"]).copy()


def keep_window(image: Image.Image, box: Array) -> Image.Image:
    """Black outside `box`, as if the picture ended there."""
    left, top, right, bottom = box.round().astype(int).tolist()
    window = Image.new(image.mode, image.size)
    window.paste(image.crop((left, top, right, bottom)), (left, top))
    return window


def occlude(image: Image.Image, random: Generator) -> Image.Image:
    """A patch of one colour somewhere, like a hand or a microphone."""
    size = random.uniform(0.12, 0.4, 2) * image.size
    corner = random.random(2) * (image.size - size)
    covered = image.copy()
    colour = (random.integers(30, 220) + random.integers(-30, 30, 3)).tolist()
    covered.paste(tuple(colour), tuple(np.r_[corner, corner + size].astype(int).tolist()))
    return covered


def cover(image: Image.Image, box: Array, random: Generator) -> None:
    """Hide one side of `box` behind an oval of something else in the picture."""
    sides = box[2:] - box[:2]
    size = np.ceil(random.uniform(0.4, 1.1, 2) * sides).astype(int)
    angle = random.uniform(0, 2 * np.pi)
    centre = (
        box[:2] + sides / 2 + random.uniform(0.3, 0.55) * sides * (np.cos(angle), np.sin(angle))
    )
    source = (random.random(2) * (image.size - size)).astype(int)
    oval = Image.new("L", tuple(size))
    ImageDraw.Draw(oval).ellipse((0, 0, *size), fill=255)
    patch = image.crop(tuple(np.r_[source, source + size].tolist()))
    image.paste(patch, tuple((centre - size / 2).astype(int).tolist()), oval)


def paint_mask(image: Image.Image, outline: Array, random: Generator) -> None:
    """Fill a polygon with plain or pleated cloth."""
    usual = _MASK_COLOURS[random.integers(len(_MASK_COLOURS))] * random.uniform(0.7, 1.1)
    colour = usual if random.random() < 0.7 else random.uniform(20, 240, 3)
    folds = random.normal(1, random.uniform(0, 0.2), (random.integers(2, 9), 2, 1))
    cloth = Image.fromarray((colour * folds).clip(0, 255).astype(np.uint8))
    corner = np.floor(outline.min(axis=0))
    size = tuple((np.ceil(outline.max(axis=0)) - corner + 1).astype(int).tolist())
    shape = Image.new("L", size)
    ImageDraw.Draw(shape).polygon((outline - corner).ravel().tolist(), fill=255)
    place = tuple(corner.astype(int).tolist())
    image.paste(cloth.resize(size, Image.Resampling.BILINEAR), place, shape)
