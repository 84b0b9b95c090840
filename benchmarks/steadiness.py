"""How far answers move between copies of a photo, and how honest they stay on hard faces.

python benchmarks/steadiness.py DATA [--split val]
"""

import argparse
import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from conditions import CONDITIONS
from mien import Analyzer
from mien.datasets import read_dataset
from mien.evaluation.metrics import calibration_error, landmark_errors, single_top
from mien.geometry import MIRRORED_68, to_complex, to_points
from mien.parallel import ordered_map

TILT = 20
PHOTOS = 300
FACES = 2000
# About how wide each set's faces are, in pixels.
FACE_WIDTHS = {"celeba": 100, "ferplus": 44, "utkface": 180}
SMALL_FACE = 22
BLUR_A_FACE_WIDTH = 0.035
TURNED_SHARE = 0.1


def recompressed(image):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=40)
    return Image.open(file)


def untilted(points, image):
    centre = complex(*image.size) / 2
    return to_points((to_complex(points) - centre) * np.exp(1j * np.radians(TILT)) + centre)


# How each copy is made, and how its landmarks map back.
COPIES = {
    "mirrored": (ImageOps.mirror, lambda p, image: p[MIRRORED_68] * (-1, 1) + (image.width, 0)),
    "halved": (lambda image: image.reduce(2), lambda points, image: 2 * points),
    "JPEG quality 40": (recompressed, lambda points, image: points),
    f"tilted by {TILT}°": (lambda image: image.rotate(TILT, Image.BICUBIC), untilted),
}


def values(mapping):
    return np.array(list(mapping.values()))


def moves(face, other, landmarks):
    return (
        100 * landmark_errors(landmarks[None], np.array([face.landmarks]))[0],
        100 * abs(values(face.attributes) - values(other.attributes)).mean(),
        50 * abs(values(face.expression) - values(other.expression)).sum(),
        100 * abs(face.sex.male - other.sex.male),
        abs(face.age.years - other.age.years),
    )


def steadiness(paths):
    analyzer, moved, count = Analyzer(), {name: [] for name in COPIES}, 0
    for path in paths:
        image = Image.open(path).convert("RGB")
        image.thumbnail((1024, 1024))
        copies = [make(image) for make, _ in COPIES.values()]
        original, *others = analyzer.analyze_many([image, *copies])
        count += bool(original.faces)
        for face in original.faces[:1]:
            for (name, (_, back)), result in zip(COPIES.items(), others, strict=True):
                found = [moves(face, f, back(np.array(f.landmarks), image)) for f in result.faces]
                # Landmarks that lie half an eye distance off are another face's.
                moved[name] += [move for move in sorted(found)[:1] if move[0] < 50]
    print("| copy | found again | landmarks | attributes | expression | sex | age, years |")
    print("|---" * 7 + "|")
    for name, rows in moved.items():
        pairs = zip(np.mean(rows, axis=0), np.percentile(rows, 95, axis=0), strict=True)
        cells = " | ".join(f"{mean:.1f} / {worst:.1f}" for mean, worst in pairs)
        print(f"| {name} | {len(rows) / count:.1%} | {cells} |", flush=True)


def hard_conditions(dataset):
    """A face is found when landmarks lie within 15% of the eye distance from the marked ones."""
    analyzer = Analyzer()

    def ages_under_each(row):
        image = Image.open(dataset.paths[row]).convert("RGB")
        width, marks = image.width, dataset.labels["landmarks"].values[row]
        image.thumbnail((1024, 1024))
        each = []
        for change in CONDITIONS.values():
            changed, moved = change(image, marks * image.width / width)
            faces = analyzer.analyze(changed).faces
            errors = [landmark_errors(np.array([f.landmarks]), moved[None])[0] for f in faces]
            age = faces[np.argmin(errors)].age if min(errors, default=1) < 0.15 else None
            each.append((age.years, age.low, age.high) if age else (np.nan,) * 3)
        return each

    ages = np.array(list(ordered_map(ages_under_each, range(len(dataset))))).transpose(1, 2, 0)
    plain = ages[0, 0]
    print("\n| condition | found | age moves by | interval holds the plain photo's age |")
    print("|---" * 4 + "|")
    for name, (years, low, high) in zip(CONDITIONS, ages, strict=True):
        both = ~np.isnan(years - plain)
        move, held = abs(years - plain)[both], ((low <= plain) & (plain <= high))[both]
        print(
            f"| {name} | {np.mean(~np.isnan(years)):.0%} | {move.mean():.1f} | {held.mean():.0%} |",
            flush=True,
        )


def turn(face):
    """How much nearer the nose is to one side of the jaw than to the other."""
    left, nose, right = to_complex(np.array(face.landmarks))[[2, 30, 14]]
    return abs(np.log(abs(nose - left) / abs(nose - right)))


def described(dataset, width):
    """For each condition, the rows and their faces."""
    scale = SMALL_FACE / width
    changes = {
        "as they are": lambda image: image,
        "small": lambda image: ImageOps.scale(image, scale, Image.BOX),
        "blurred": lambda image: image.filter(ImageFilter.GaussianBlur(BLUR_A_FACE_WIDTH * width)),
    }
    analyzer, found = Analyzer(cropped=True), {}
    for name, change in changes.items():
        images = (change(Image.open(path).convert("RGB")) for path in dataset.paths)
        faces = [result.faces[0] for result in analyzer.analyze_many(images)]
        found[name] = np.arange(len(faces)), faces
    _, faces = found["as they are"]
    rows = np.argsort([-turn(face) for face in faces])[: round(TURNED_SHARE * len(faces))]
    return found | {"turned": (rows, [faces[row] for row in rows])}


def honesty(confidence, right):
    """`confidence` is the probability of each answer that was given."""
    confidence, right = np.ravel(confidence), np.ravel(right)
    error = calibration_error(right, confidence, np.ones((1, len(right))))[0]
    return f"{100 * confidence.mean():.1f} / {100 * right.mean():.1f} / {100 * error:.1f}"


def yes_no_honesty(probabilities, true):
    return honesty(np.maximum(probabilities, 1 - probabilities), (probabilities > 0.5) == true)


def on_celeba(labels, faces):
    true = np.stack([label.values for label in labels.values()], axis=1)
    return [yes_no_honesty(np.array([values(face.attributes) for face in faces]), true)]


def on_ferplus(labels, faces):
    votes, predicted = labels["expression"].values, np.array([values(f.expression) for f in faces])
    rows = single_top(votes)
    return [
        honesty(
            predicted[rows].max(axis=1), (predicted.argmax(axis=1) == votes.argmax(axis=1))[rows]
        )
    ]


def on_utkface(labels, faces):
    ages, male = labels["age"].values, labels["male"]
    low, high = np.array([(face.age.low, face.age.high) for face in faces]).T
    probabilities = np.array([face.sex.male for face in faces])
    return [
        yes_no_honesty(probabilities[male.known], male.values[male.known]),
        f"{(high - low).mean():.1f} / {100 * ((low <= ages) & (ages <= high)).mean():.1f}",
    ]


def hard_faces(data, split):
    table = {}
    for name, judge in {"celeba": on_celeba, "ferplus": on_ferplus, "utkface": on_utkface}.items():
        dataset = read_dataset(data / name).split(split).spread(FACES)
        for condition, (rows, faces) in described(dataset, FACE_WIDTHS[name]).items():
            table.setdefault(condition, []).extend(judge(dataset.take(rows).labels, faces))
    print("\n| faces | CelebA attributes | FER+ expression | UTKFace sex | UTKFace age |")
    print("|---" * 5 + "|")
    for condition, cells in table.items():
        print(f"| {condition} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    photos = read_dataset(arguments.data / "300w").split(arguments.split).spread(PHOTOS)
    steadiness(photos.paths)
    hard_conditions(photos)
    hard_faces(arguments.data, arguments.split)


if __name__ == "__main__":
    main()
