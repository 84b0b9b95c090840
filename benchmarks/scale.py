"""Each way of running Mien at a usual size and at ten times that, as Markdown.

python benchmarks/scale.py DATA

Large trainings, video, the server and the cluster have scripts of their own.
"""

import argparse
import csv
import tempfile
import time
from pathlib import Path

from PIL import Image

from measuring import run_mien
from mien import Analyzer
from mien.datasets import read_dataset

SIZES = (200, 2000)


def timed(*arguments):
    run = run_mien(*arguments)
    return f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB"


def in_python(paths):
    started = time.perf_counter()
    list(Analyzer().analyze_many(paths))
    return f"{time.perf_counter() - started:.1f} s"


def crowd(paths, path):
    """One picture of all these portraits, at half their size."""
    tiles = [Image.open(portrait).reduce(2) for portrait in paths]
    (width, height), columns = tiles[0].size, round(len(tiles) ** 0.5)
    image = Image.new("RGB", (columns * width, -(-len(tiles) // columns) * height))
    for index, tile in enumerate(tiles):
        image.paste(tile, (index % columns * width, index // columns * height))
    image.save(path)
    return path


def measure(faces, folder):
    listing, labels = folder / "list", folder / "labels.csv"
    listing.write_text("\n".join(faces.paths))
    with open(labels, "w", newline="") as file:
        smiles = faces.labels["smiling"].values.astype(int)
        csv.writer(file).writerows([("path", "smiling"), *zip(faces.paths, smiles, strict=True)])
    analyze = ("analyze", "--files-from", listing)
    return {
        "`analyze_many`": in_python(faces.paths),
        "`analyze`, JSON Lines": timed(*analyze),
        "`analyze -o faces.csv`": timed(*analyze, "-o", folder / "faces.csv"),
        "`analyze -o faces.parquet`": timed(*analyze, "-o", folder / "faces.parquet"),
        "`analyze -o faces.html`": timed(*analyze, "-o", folder / "faces.html"),
        "`analyze --draw --crops`": timed(*analyze, "--draw", folder, "--crops", folder),
        "`analyze`, all in one picture": timed("analyze", crowd(faces.paths, folder / "all.jpg")),
        "`train`, one label": timed("train", labels, "-o", folder / "model.onnx"),
        "`evaluate --report`": timed("evaluate", labels, "--report", folder / "report.html"),
        "`space fit`": timed("space", "fit", labels, "-o", folder / "faces.space"),
        "`space average`": timed("space", "average", labels, "-o", folder / "average.png"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    celeba = read_dataset(parser.parse_args().data.resolve() / "celeba").split("test")
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(celeba.spread(size), Path(folder)))
    print(f"| CelebA pictures | {' | '.join(f'{size:,}' for size in SIZES)} |\n|---|---|---|")
    for work in columns[0]:
        print(f"| {work} | {' | '.join(column[work] for column in columns)} |")


if __name__ == "__main__":
    main()
