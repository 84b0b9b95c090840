"""Hard conditions made from a photo and its marked landmarks. Each gives the changed pair."""

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps


def turned(quarters):
    def change(image, marks):
        for _ in range(quarters):
            marks = np.c_[marks[:, 1], image.width - marks[:, 0]]
            image = image.transpose(Image.Transpose.ROTATE_90)
        return image, marks

    return change


def masked(colour):
    def change(image, marks):
        image = image.copy()
        ImageDraw.Draw(image).polygon(marks[[*range(2, 15), 29]].ravel().tolist(), fill=colour)
        return image, marks

    return change


def placed(face_size, canvas_size):
    """On a plain canvas, at a place that depends on the photo."""

    def change(image, marks):
        scale = face_size / np.ptp(marks, axis=0).max()
        small, marks = ImageOps.scale(image, scale, Image.Resampling.LANCZOS), marks * scale
        canvas = Image.new("RGB", canvas_size, small.resize((1, 1)).getpixel((0, 0)))
        place = np.random.default_rng(image.size).uniform(0.15, 0.85, 2) * canvas_size
        corner = (place - marks.mean(axis=0)).round().astype(int)
        canvas.paste(small, tuple(corner.tolist()))
        return canvas, marks + corner

    return change


def dark(image, marks):
    grain = np.random.default_rng(0).normal(0, 2, (image.height, image.width, 3))
    return Image.fromarray((np.asarray(image) * 0.15 + grain).clip(0, 255).astype(np.uint8)), marks


def backlit(image, marks):
    size, centre = float(np.ptp(marks, axis=0).max()), marks.mean(axis=0)
    head = Image.new("L", image.size)
    ImageDraw.Draw(head).circle(tuple(centre), 0.9 * size, fill=255)
    shadow, glare = (ImageEnhance.Brightness(image).enhance(gain) for gain in (0.25, 2.5))
    return Image.composite(shadow, glare, head.filter(ImageFilter.BoxBlur(0.1 * size))), marks


def faded(image, marks):
    size = float(np.ptp(marks, axis=0).max())
    soft = image.convert("L").filter(ImageFilter.GaussianBlur(0.008 * size))
    return ImageOps.colorize(soft, (125, 100, 75), (230, 215, 185)), marks


def _cut(image, marks, box):
    box = np.round(box).astype(int)
    return image.crop(tuple(box.tolist())), marks - box[:2]


def close_up(image, marks):
    (left, top), (right, _) = marks.min(axis=0), marks.max(axis=0)
    return _cut(image, marks, (left, top, right, marks[48:, 1].max()))


def cheek_cut_off(image, marks):
    return _cut(image, marks, (0, 0, marks[45, 0], image.height))


def spoilt(image, marks, random):
    """A loose crop of the face, turned any way, partly hidden and blurred."""
    size, centre = float(np.ptp(marks, axis=0).max()), marks.mean(axis=0)
    image, marks = _cut(image, marks, np.r_[centre - size, centre + size])
    hidden = Image.new("L", image.size)
    place = size * (1 + random.uniform(-0.4, 0.4, 2))
    ImageDraw.Draw(hidden).circle(tuple(place), size * random.uniform(0.25, 0.5), fill=255)
    scrap = image.crop((0, 0, image.width // 3, image.height // 3)).resize(image.size)
    image = Image.composite(scrap, image, hidden)
    blurred = image.filter(ImageFilter.GaussianBlur(size * random.uniform(0, 0.05)))
    return turned(random.integers(4))(blurred, marks)


CONDITIONS = {
    "as it is": lambda image, marks: (image, marks),
    "turned by 90°": turned(1),
    "turned by 180°": turned(2),
    "a black mask": masked((20, 20, 20)),
    "a pale blue mask": masked((170, 205, 230)),
    "130 pixels in a 12,000 by 2,000 panorama": placed(130, (12000, 2000)),
    "120 pixels in a 1,080 by 9,000 screenshot": placed(120, (1080, 9000)),
    "60 pixels in 12 megapixels": placed(60, (4000, 3000)),
    "28 pixels in 1080p": placed(28, (1920, 1080)),
    "dark": dark,
    "backlit": backlit,
    "a faded sepia print": faded,
    "a close-up from brows to lips": close_up,
    "a cheek cut off": cheek_cut_off,
}
