"""A picture of the chosen pixel pairs on the mean face."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from mien.geometry import Array
from mien.methods.pixel_boost.committee import Committee
from mien.methods.pixel_boost.comparisons import BRIGHTER, SIDE

_FIRST = (10, 50)
_CELL = 16
_PANEL = _CELL * SIDE
_MARGIN = 32
# Pillow draws without anti-aliasing, so lines are drawn larger and then reduced.
_FINENESS = 3
_ORANGE, _BLUE = (255, 150, 20), (30, 140, 255)


def draw_pairs(committee: Committee, mean_face: Array) -> Image.Image:
    """Panels of the first few comparisons, and one of the votes that rest on each pixel."""
    comparisons = committee.comparisons.transpose(1, 0, 2).reshape(-1, 3)
    votes = np.abs(committee.votes.T).ravel()
    face = ImageOps.autocontrast(Image.fromarray(mean_face)).convert("RGB")
    face = face.resize((_PANEL * _FINENESS,) * 2, Image.Resampling.NEAREST)
    panels = {
        f"The first {count}": _lines(face, comparisons[:count], votes[:count])
        for count in sorted({min(count, len(votes)) for count in _FIRST})
    }
    panels[f"Votes on each pixel, of all {len(votes):,}"] = _dots(face, comparisons, votes)
    size = (len(panels) * (_PANEL + _CELL) + _CELL, _PANEL + 2 * _MARGIN)
    sheet = Image.new("RGB", size, "white")
    canvas, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for index, (title, panel) in enumerate(panels.items()):
        left = _CELL + index * (_PANEL + _CELL)
        sheet.paste(panel.reduce(_FINENESS), (left, _MARGIN))
        canvas.text((left, _MARGIN / 2), title, "black", font, "lm")
    for left, colour, text in ((_CELL, _ORANGE, "brighter than"), (170, _BLUE, "within a range")):
        middle = _PANEL + 1.5 * _MARGIN
        canvas.line((left, middle, left + 24, middle), colour, 4)
        canvas.text((left + 30, middle), text, "black", font, "lm")
    return sheet


def _centre(pixel: int) -> tuple[float, float]:
    y, x = divmod(pixel, SIDE)
    return (x + 0.5) * _CELL * _FINENESS, (y + 0.5) * _CELL * _FINENESS


def _lines(face: Image.Image, comparisons: Array, votes: Array) -> Image.Image:
    panel = face.copy()
    canvas = ImageDraw.Draw(panel)
    widths = _FINENESS * (1 + 3 * votes.astype(float) / max(votes.max(), 1))
    for (first, second, kind), width in zip(comparisons.tolist(), widths, strict=True):
        colour = _ORANGE if kind == BRIGHTER else _BLUE
        canvas.line([_centre(first), _centre(second)], colour, round(width))
        for pixel in (first, second):
            canvas.circle(_centre(pixel), 4 * _FINENESS, colour)
    return panel


def _dots(face: Image.Image, comparisons: Array, votes: Array) -> Image.Image:
    panel = face.copy()
    canvas = ImageDraw.Draw(panel)
    totals = np.bincount(comparisons[:, :2].ravel(), np.repeat(votes, 2))
    for pixel in np.flatnonzero(totals).tolist():
        radius = _CELL * _FINENESS / 2 * (totals[pixel] / totals.max()) ** 0.5
        canvas.circle(_centre(pixel), radius, (215, 30, 70))
    return panel
