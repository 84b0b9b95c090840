"""HEIC photos, drawings, averages and training, beside an earlier version, as Markdown.

python benchmarks/against_release.py DATA --release CHECKOUT [--heic PHOTO...]
    [--only analyze average train]

CHECKOUT holds that version's source. `--heic` adds a row for a phone's own photos.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import mien
from measuring import run_mien, write_labels
from mien.datasets import read_dataset
from phone_photos import save_heics, save_jpegs

# The command's CPU time without its start: a first call loads the modules and the networks.
TIMED = """
import sys, time
from mien.cli import main
first, listing, *options = sys.argv[1:]
for inputs in ([first], ["--files-from", listing]):
    sys.argv, started = ["mien", "analyze", *inputs, *options], time.process_time()
    try:
        main()
    except SystemExit as stop:
        assert not stop.code
print(time.process_time() - started)
"""


def cpu_milliseconds(source, paths, options):
    """For each picture."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "list").write_text("\n".join(map(str, paths)))
        printed = subprocess.run(
            [sys.executable, "-c", TIMED, paths[0], "list", "-o", "a.csv", "--overwrite", *options],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(source)},
            capture_output=True,
            text=True,
            check=False,
        )
    if printed.returncode:
        raise SystemExit(printed.stderr)
    return 1000 * float(printed.stdout) / len(paths)


def race(measure, sources, rounds):
    """Each version's median. They take turns, so that a busy moment falls on both alike."""
    times = [[measure(source) for source in sources] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*times, strict=True)]


def report(work, ours, theirs, unit):
    print(f"| {work} | {ours:.1f} {unit} | {theirs:.1f} {unit} | {theirs / ours:.2f} |", flush=True)


def test_sets(data):
    return [read_dataset(data / name).split("test") for name in ("wider_face", "celeba")]


def analyze(arguments, sources, folder):
    def times(paths, *options):
        return race(lambda own: cpu_milliseconds(own, paths, options), sources, arguments.rounds)

    wider, celeba = test_sets(arguments.data)
    heics = save_heics(wider, folder, 4)
    megabytes = statistics.mean(map(os.path.getsize, heics)) / 1e6
    report(f"a 12-megapixel HEIC of {megabytes:.1f} MB", *times(heics), "ms")
    if arguments.heic:
        report("a phone's own HEIC", *times([path.resolve() for path in arguments.heic]), "ms")
    for name, faces in (("CelebA", celeba.spread(150)), ("WIDER", wider.spread(30))):
        plain, saving = times(faces.paths), times(faces.paths, "--draw", "out", "--crops", "out")
        report(f"`--draw --crops` on {name}", *saving, "ms")
        report("what the two options add", saving[0] - plain[0], saving[1] - plain[1], "ms")


def seconds(sources, rounds, *command):
    """From start to exit."""
    return race(lambda own: run_mien(*command, "--overwrite", source=own).seconds, sources, rounds)


def average(arguments, sources, folder):
    wider, celeba = test_sets(arguments.data)
    for name, paths in {
        "CelebA pictures": celeba.spread(300).paths,
        "WIDER pictures": wider.spread(100).paths,
        # The release fails on a later one, whose face the edge cuts in half.
        "12-megapixel photos": save_jpegs(wider, folder, 40)[:36],
    }.items():
        listing = write_labels(folder / "photos.csv", paths, {"split": [""] * len(paths)})
        command = "space", "average", listing, "-o", folder / "average.png"
        work = f"`mien space average`, {len(paths)} {name}"
        report(work, *seconds(sources, arguments.rounds, *command), "s")


def train(arguments, sources, folder):
    """One round, since the release takes about an hour."""
    faces = read_dataset(arguments.data / "celeba").split("train").spread(1200)
    labels = {"smiling": faces.labels["smiling"].values.astype(int)}
    listing = write_labels(folder / "smiles.csv", faces.paths, labels)
    for method in ("small-vgg", "squeezenet"):
        command = "train", listing, "-o", folder / "model.onnx", "--method", method
        report(f"`mien train`, `{method}`, 1,200 faces", *seconds(sources, 1, *command), "s")


def main():
    parts = {part.__name__: part for part in (analyze, average, train)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--release", type=Path, required=True)
    parser.add_argument("--heic", type=Path, nargs="+", default=[])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    arguments.data = arguments.data.resolve()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    sources = Path(mien.__file__).parents[1], arguments.release.resolve() / "src"
    print("| work | now | the release | times as fast |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            parts[name](arguments, sources, Path(folder))


if __name__ == "__main__":
    main()
