"""The accuracy, time and memory of `mien train`, as Markdown.

python benchmarks/learning.py DATA [--only small finetune scale]
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from measuring import run_mien, write_labels
from mien import Analyzer
from mien.datasets import read_dataset
from mien.evaluation.audit import MEAN


def report(work, run, audit, label):
    scores = json.loads(audit.output)["labels"][label]
    accuracy, baseline = (
        scores["figures"][name]["value"] for name in ("accuracy", "majority_baseline")
    )
    print(
        f"| {work} | {accuracy:.1%} | {baseline:.1%} | {scores['count']:,} "
        f"| {run.seconds:.1f} | {run.megabytes:,.0f} MB |",
        flush=True,
    )


def balanced(dataset, count, random):
    wears = dataset.labels["eyeglasses"].values
    rows = [
        random.choice(np.flatnonzero(wears == value), count // 2, replace=False) for value in (0, 1)
    ]
    return dataset.paths[np.concatenate(rows)], wears[np.concatenate(rows)].astype(int)


def painted(dataset, count, random, folder):
    """Every second face gets a mask of a random colour and height. All are saved again alike."""
    folder.mkdir()
    paths = random.choice(dataset.paths, count, replace=False)
    for index, result in enumerate(Analyzer(cropped=True).analyze_many(paths)):
        image, points = Image.open(result.source), result.faces[0].landmarks
        if index % 2:
            outline = [*points[2:15], points[random.integers(28, 31)]]
            ImageDraw.Draw(image).polygon(outline, tuple(random.integers(20, 255, 3).tolist()))
        image.save(folder / f"{index}.jpg", quality=92)
    return [folder / f"{index}.jpg" for index in range(count)], np.arange(count) % 2


def small(data, folder):
    celeba, random = read_dataset(data / "celeba"), np.random.default_rng(0)
    for label in ("eyeglasses", "painted_mask"):
        for split, count in (("train", 200), ("test", 1000)):
            part, place = celeba.split(split), folder / f"{label}-{split}"
            paths, answers = (
                balanced(part, count, random)
                if label == "eyeglasses"
                else painted(part, count, random, place)
            )
            write_labels(folder / f"{split}.csv", paths, {label: answers})
        model = folder / f"{label}.onnx"
        run = run_mien("train", folder / "train.csv", "-o", model)
        audit = run_mien("evaluate", folder / "test.csv", "--model", model)
        report(f"`head`, `{label}`, 200 CelebA pictures", run, audit, label)


def finetune(data, folder):
    for method in ("head", "finetune"):
        run = run_mien("train", data / "lfw", "-o", folder / f"{method}.onnx", "--method", method)
        report(f"`{method}`, LFWA's 40 attributes", run, run, MEAN)


def scale(data, folder):
    celeba = read_dataset(data / "celeba").split("train")
    brief = ("finetune", "--set", "epochs=0.1")
    for count, method in ((5_000, ("head",)), (50_000, ("head",)), (50_000, brief)):
        part = celeba.spread(count)
        labels = {name: label.values.astype(int) for name, label in part.labels.items()}
        listing = write_labels(folder / f"{count}.csv", part.paths, labels)
        run = run_mien(
            "train", listing, "-o", folder / "m.onnx", "--overwrite", "--method", *method
        )
        # The shipped network learnt these very pictures, so their accuracy would mean nothing.
        work = f"`{' '.join(method)}`, 40 labels, {count:,} CelebA pictures"
        print(f"| {work} | | | | {run.seconds:.1f} | {run.megabytes:,.0f} MB |", flush=True)


def main():
    parts = {part.__name__: part for part in (small, finetune, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    print("| training | test accuracy | majority | test faces | seconds | peak memory |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            parts[name](arguments.data.resolve(), Path(folder))


if __name__ == "__main__":
    main()
