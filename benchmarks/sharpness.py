"""How well `sharpness` tells photos from their defocused and shaken copies, as Markdown.

python benchmarks/sharpness.py DATA [--split val]

Each face of 300-W gets a size and a roll. Each of its copies then gets an exposure, grain and JPEG
quality of its own, so one threshold must serve them all. The photo itself counts as sharp.
"""

import argparse
import io
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.signal import fftconvolve
from sklearn.metrics import roc_auc_score

from mien import Analyzer
from mien.analysis.picture_quality import sharpness_and_brightness
from mien.datasets import read_dataset
from mien.geometry import Crop, face_frames, five_points
from mien.media.picture import Picture

WIDTHS = (40, 400)
# The diameter of a blur's disc or the length of its streak, in hundredths of the face's width. A
# face under 128 pixels is blurred by as many pixels as one of 128.
BLURS = {
    "defocused": (3, 7),
    "shaken": (5, 12),
    "slightly defocused": (2, 3),
    "slightly shaken": (3, 5),
}
FAIRFACE_SAMPLE = 1500
GAMMA = 2.2


def resized(path, marks, random):
    """The face in a square picture, never enlarged. One in four is turned by any angle."""
    centre, axis = face_frames(five_points(marks))
    width = min(np.exp(random.uniform(*np.log(WIDTHS))), abs(axis))
    side, reach = round(1.3 * width), round(0.65 * abs(axis))
    left, top = round(centre.real) - reach, round(centre.imag) - reach
    image = Image.open(path).convert("RGB").crop((left, top, left + 2 * reach, top + 2 * reach))
    turn = random.uniform(0, 360) * (random.random() < 0.25)
    image = image.rotate(turn, Image.Resampling.BICUBIC)
    frame = np.array(
        [complex(left + reach, top + reach), 2 * reach * np.exp(1j * np.radians(turn))]
    )
    marks = Crop(side, side).from_picture(marks, frame)
    return image.resize((side, side), Image.Resampling.LANCZOS), marks, width


def kernel(blur, pixels, random):
    side, fine = int(pixels) // 2 * 2 + 3, 8
    canvas, middle = Image.new("L", (side * fine,) * 2), side * fine / 2 - 0.5
    if blur.endswith("defocused"):
        ImageDraw.Draw(canvas).circle((middle, middle), pixels * fine / 2, fill=255)
    else:
        angle = random.uniform(0, np.pi)
        reach = pixels * fine / 2 * np.array([np.cos(angle), np.sin(angle)])
        ImageDraw.Draw(canvas).line([*(middle - reach), *(middle + reach)], fill=255, width=2)
    weights = np.asarray(canvas.reduce(fine), np.float32)
    return weights / weights.sum()


def blurred(levels, weights):
    """A lens mixes light, not levels, which leaves highlights with sharp rims."""
    margin = len(weights) // 2
    light = np.pad(levels**GAMMA, [(margin, margin)] * 2 + [(0, 0)], mode="edge")
    return fftconvolve(light, weights[..., None], "valid", axes=(0, 1)).clip(0) ** (1 / GAMMA)


def exposed(levels, gain, random):
    haze = random.uniform(0, 40) * gain
    grain = random.uniform(0, 3) * random.standard_normal((*levels.shape[:2], 1), np.float32)
    file = io.BytesIO()
    pixels = (levels * gain * (1 - haze / 255) + haze + grain).round().clip(0, 255)
    Image.fromarray(pixels.astype(np.uint8)).save(
        file, "JPEG", quality=int(random.integers(75, 96))
    )
    return Image.open(file).convert("RGB")


def copies(dataset):
    """The kind of each copy, its face's width, its gain, the picture and the landmarks."""
    random = np.random.default_rng(0)
    for path, marks in zip(dataset.paths, dataset.labels["landmarks"].values, strict=True):
        image, marks, width = resized(path, marks, random)
        versions = {"sharp": np.asarray(image, np.float32)}
        for blur, extents in BLURS.items():
            pixels = random.uniform(*extents) * max(width, 128) / 100
            versions[blur] = blurred(versions["sharp"], kernel(blur, pixels, random))
        for kind, levels in versions.items():
            gain = np.exp(random.uniform(np.log(0.25), np.log(1.3)))
            yield kind, width, gain, exposed(levels, gain, random), marks


def row(measure, result, count):
    print(f"| {measure} | {result} | {count:,} |", flush=True)


def blurred_copies(dataset):
    rows = []
    for kind, width, gain, image, marks in copies(dataset):
        with Picture(image) as picture:
            (value, _), *_ = sharpness_and_brightness(picture, marks[None])
        rows.append((kind, width, gain, value))
    kinds, widths, gains, values = map(np.array, zip(*rows, strict=True))
    sharp, plain = kinds == "sharp", np.isin(kinds, ["sharp", "defocused", "shaken"])
    parts = {
        "sharp against defocused or shaken copies": plain,
        "the same for faces under 100 pixels": plain & (widths < 100),
        "the same for faces over 200 pixels": plain & (widths > 200),
        "the same at under 0.4 of the levels": plain & (gains < 0.4),
        **{f"sharp against {blur} copies": sharp | (kinds == blur) for blur in BLURS},
    }
    for name, part in parts.items():
        row(f"{name}, AUC", f"{roc_auc_score(sharp[part], values[part]):.3f}", part.sum())
    row("sharp copies at 0.5 or more", f"{np.mean(values[sharp] >= 0.5):.1%}", sharp.sum())
    soft = values[plain & ~sharp]
    row("defocused or shaken copies under 0.5", f"{np.mean(soft < 0.5):.1%}", len(soft))


def groups(dataset):
    analyzer, values = Analyzer(answers=["landmarks"], cropped=True), defaultdict(list)
    for index, path in enumerate(dataset.paths):
        with Picture(path) as picture:
            (face,) = analyzer.describe(picture).faces
            (value, _), *_ = sharpness_and_brightness(picture, np.array([face.landmarks]))
        for column in ("ethnic_group", "age_band"):
            values[column, dataset.groups[column][index]].append(value)
    for (_, group), found in sorted(values.items()):
        margin = 1.96 * np.std(found) / len(found) ** 0.5
        row(f"FairFace, {group}, mean", f"{np.mean(found):.2f} ± {margin:.2f}", len(found))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    print("| sharpness | result | count |\n|---|---|---|")
    blurred_copies(read_dataset(arguments.data / "300w").split(arguments.split))
    groups(read_dataset(arguments.data / "fairface").split(arguments.split).spread(FAIRFACE_SAMPLE))


if __name__ == "__main__":
    main()
