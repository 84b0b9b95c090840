import csv
import io
import shutil
from pathlib import Path

import numpy as np
from PIL import ImageDraw

from mien.geometry import overlaps

ROOT = Path(__file__).resolve().parents[1]
ASTRONAUT = ROOT / "examples" / "astronaut.jpg"
SHARED = ROOT.parent / "shared" / "data"
FIRST_FORMAT = ROOT / "tests" / "fixtures" / "format_1.onnx"
MARKUP = "<img src=x onerror=alert(1)><!--<script>"


def encoded(image, format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def overlap(first, second):
    return overlaps(np.array([first], float), np.array([second], float))[0, 0]


def assert_alike(found, expected, shift=(0, 0), scale=1):
    """Two descriptions of one face, where `found` is in a picture scaled and then shifted."""
    landmarks = (np.array(found.landmarks) - shift) / scale
    width = expected.box[2] - expected.box[0]
    assert np.linalg.norm(landmarks - expected.landmarks, axis=1).mean() < 0.05 * width
    assert found.expression.likeliest == expected.expression.likeliest
    assert abs(found.age.years - expected.age.years) < 8


def paint_mask(image, face, seed):
    colour = np.random.default_rng(seed).integers(40, 255, 3).tolist()
    painted = image.copy()
    outline = [*face.landmarks[2:15], face.landmarks[29]]
    ImageDraw.Draw(painted).polygon(outline, fill=tuple(colour))
    return painted


def with_answers(declarations, folder):
    """The environment of a copy of Mien, made in `folder`, with more fields in `Face`."""
    package = folder / "mien"
    shutil.copytree(ROOT / "src" / "mien", package, ignore=shutil.ignore_patterns("*.safetensors"))
    module = package / "results" / "face.py"
    before, after = module.read_text().split("    custom: Mapping")
    module.write_text(f"{before}{declarations}    custom: Mapping{after}")
    return {"PYTHONPATH": str(folder)}


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
