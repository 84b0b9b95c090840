"""Whether the model files that an earlier version made keep their accuracy on today's crops.

python benchmarks/released_models.py DATA --release CHECKOUT
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import mien
from learning import write_labels
from mien.datasets import read_dataset

# Pixel comparisons are the most upset by a crop that moves.
METHODS = {"head": "wearing_lipstick", "pixel-boost": "smiling"}
PICTURES = 2000


def run(source, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "mien", *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(source)},
        capture_output=True,
        check=True,
    ).stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--release", type=Path, required=True)
    arguments = parser.parse_args()
    release, today = arguments.release.resolve() / "src", Path(mien.__file__).parents[1]
    celeba = read_dataset(arguments.data.resolve() / "celeba")
    print("| model | accuracy in the release | today |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for method, label in METHODS.items():
            train, test = Path(folder, "train.csv"), Path(folder, "test.csv")
            for path in (train, test):
                part = celeba.split(path.stem).spread(PICTURES)
                write_labels(path, part.paths, {label: part.labels[label].values.astype(int)})
            model = Path(folder, f"{method}.onnx")
            run(release, "train", train, "-o", model, "--method", method)
            audits = (run(one, "evaluate", test, "--model", model) for one in (release, today))
            figures = (json.loads(audit)["labels"][label]["figures"] for audit in audits)
            cells = " | ".join(f"{one['accuracy']['value']:.1%}" for one in figures)
            print(f"| `{method}`, `{label}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
