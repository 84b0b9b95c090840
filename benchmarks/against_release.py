"""HEIC photos, drawings and crops, beside an earlier version on the same files, as Markdown.

python benchmarks/against_release.py DATA --release CHECKOUT [--heic PHOTO...]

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
from mien.datasets import read_dataset
from phone_photos import save_heics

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--release", type=Path, required=True)
    parser.add_argument("--heic", type=Path, nargs="+", default=[])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    sources = Path(mien.__file__).parents[1], arguments.release.resolve() / "src"
    wider, celeba = (
        read_dataset(arguments.data.resolve() / name).split("test")
        for name in ("wider_face", "celeba")
    )

    def race(paths, *options):
        """Each version's median. They take turns, so that a busy moment falls on both alike."""
        rounds = [
            [cpu_milliseconds(source, paths, options) for source in sources]
            for _ in range(arguments.rounds)
        ]
        return [statistics.median(times) for times in zip(*rounds, strict=True)]

    def report(work, ours, theirs):
        print(f"| {work} | {ours:.1f} ms | {theirs:.1f} ms | {theirs / ours:.2f} |", flush=True)

    print("| CPU time a picture | now | the release | times as fast |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        heics = save_heics(wider, folder, 4)
        megabytes = statistics.mean(map(os.path.getsize, heics)) / 1e6
        report(f"a 12-megapixel HEIC of {megabytes:.1f} MB", *race(heics))
    if arguments.heic:
        report("a phone's own HEIC", *race([path.resolve() for path in arguments.heic]))
    for name, faces in (("CelebA", celeba.spread(150)), ("WIDER", wider.spread(30))):
        plain, saving = race(faces.paths), race(faces.paths, "--draw", "out", "--crops", "out")
        report(f"`--draw --crops` on {name}", *saving)
        report("what the two options add", saving[0] - plain[0], saving[1] - plain[1])


if __name__ == "__main__":
    main()
