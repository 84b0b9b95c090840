"""The time and memory of `mien space`, as Markdown.

python benchmarks/face_space.py DATA [--only warp commands scale]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from skimage.transform import PiecewiseAffineTransform
from skimage.transform import warp as skimage_warp

from measuring import run_mien, write_labels
from mien.datasets import read_dataset
from mien.space import FaceReader, Warp

_WARPED = 50


def warp(data, folder):
    faces = FaceReader().faces(read_dataset(data / "ucla_faces").spread(_WARPED))
    pictures, shapes = faces.pictures / np.float32(255), faces.landmarks
    mean = shapes.mean(axis=0)
    anchors = Warp(mean, (128, 128)).anchors

    def theirs(picture, source, target):
        # scikit-image puts the first pixel's centre at 0, and maps the result to its source.
        points = (np.r_[shape, anchors] - 0.5 for shape in (target, source))
        return skimage_warp(picture, PiecewiseAffineTransform.from_estimate(*points), mode="edge")

    def timed(work):
        started = time.process_time()
        return np.array(work()), 1000 * (time.process_time() - started) / len(faces)

    def own_mesh(picture, shape):
        return Warp(shape, (128, 128)).to_mean(picture[None], mean[None])[0]

    theirs(pictures[0], mean, mean)
    pairs = list(zip(pictures, shapes, strict=True))
    to_mean = timed(lambda: [theirs(picture, shape, mean) for picture, shape in pairs])
    from_mean = timed(lambda: [theirs(picture, mean, shape) for picture, shape in pairs])
    rows = {
        "to the mean shape": (lambda: Warp(mean, (128, 128)).to_mean(pictures, shapes), to_mean),
        "from it, on the mean's triangles": (
            lambda: Warp(mean, (128, 128)).from_mean(pictures, shapes),
            from_mean,
        ),
        "from it, on each face's own triangles": (
            lambda: [own_mesh(*pair) for pair in pairs],
            from_mean,
        ),
    }
    print("| warp of a colour face | Mien | scikit-image | ratio | mean, largest gap of 255 |")
    print("|---|---|---|---|---|")
    for name, (work, (expected, slow)) in rows.items():
        warped, quick = timed(work)
        gaps = 255 * abs(warped - expected)
        print(
            f"| {name} | {quick:.2f} ms | {slow:.1f} ms | {slow / quick:.0f} "
            f"| {gaps.mean():.3f}, {gaps.max():.2f} |"
        )


def listing(dataset, path):
    return write_labels(path, dataset.paths, {"split": [""] * len(dataset)})


def report(work, *arguments):
    run = run_mien("space", *arguments)
    print(f"| {work} | {run.seconds:.1f} | {run.megabytes:,.0f} MB |", flush=True)
    return run


def commands(data, folder):
    lfw = read_dataset(data / "lfw")
    seen, unseen = lfw.split("train").spread(300), lfw.split("test").spread(100)
    photos, others = listing(seen, folder / "seen.csv"), listing(unseen, folder / "unseen.csv")
    space = folder / "lfw.space"
    print("| `mien space` | seconds | peak memory |\n|---|---|---|")
    report("`fit`, 800 UCLA faces", "fit", data / "ucla_faces", "-o", folder / "ucla.space")
    report("`fit`, 300 LFW photos", "fit", photos, "-o", space)
    run = report("`reconstruct`, 100 others", "reconstruct", space, others, "-o", folder / "r.png")
    report("`average`, 300 LFW photos", "average", photos, "-o", folder / "average.png")
    report("`morph`, 11 steps", "morph", *unseen.paths[:2], "-o", folder / "morph")
    print(f"\nThe LFW reconstructions: {json.loads(run.output)}")


def scale(data, folder):
    print("| `mien space` | seconds | peak memory |\n|---|---|---|")
    photos = listing(read_dataset(data / "celeba").spread(10_000), folder / "many.csv")
    report("`fit`, 10,000 CelebA photos", "fit", photos, "-o", folder / "many.space")


def main():
    parts = {part.__name__: part for part in (warp, commands, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            parts[name](arguments.data.resolve(), Path(folder))
            print()


if __name__ == "__main__":
    main()
