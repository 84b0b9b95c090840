"""Two classifiers' answers about apparent sex, drawn on two copies of a photo."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mien.analysis.analyzer import Analyzer
from mien.geometry import box_centres, box_sizes
from mien.media.picture import Picture

LABEL = "male"
_LONGEST_SIDE = 1000
_GAP = 12
_BLUE, _PINK = (20, 110, 255), (255, 70, 170)


def draw_answers(photo: Path, circles: Path, squares: Path) -> Image.Image:
    """`circles` and `squares` are model files, whose answers go on the left and on the right."""
    with Picture(photo) as picture:
        faces = Analyzer(models=[circles, squares]).describe(picture).faces
        scale = _LONGEST_SIDE / max(picture.size)
        width, height = (max(round(side * scale), 1) for side in picture.size)
        image = picture.view(1 / scale)[0].resize((width, height))
    sheet = Image.new("RGB", (2 * width + _GAP, height), "white")
    for left, model in ((0, circles), (width + _GAP, squares)):
        panel = image.copy()
        canvas = ImageDraw.Draw(panel)
        outline = canvas.ellipse if model is circles else canvas.rectangle
        for face in faces:
            box, male = np.array(face.box) * scale, face.custom[model.stem][LABEL]
            (x, y), half = box_centres(box), float(box_sizes(box)) / 2
            colour = _BLUE if male >= 0.5 else _PINK
            outline((x - half, y - half, x + half, y + half), None, colour, round(2 + half / 25))
            size = min(max(half / 3, 11), 32)
            canvas.text(
                (x, min(y + half + 3, height - 1.3 * size)),
                f"{'male' if male >= 0.5 else 'female'} {max(male, 1 - male):.2f}",
                "white",
                ImageFont.load_default(size),
                "ma",
                stroke_width=2,
                stroke_fill=colour,
            )
        sheet.paste(panel, (left, 0))
    return sheet
