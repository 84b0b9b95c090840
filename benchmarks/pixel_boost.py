"""The speed of pixel-boost's training and of its answers, against their goals, as Markdown.

Times are CPU time unless a row says otherwise.

python benchmarks/pixel_boost.py DATA [--faces N]
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from mien.datasets import read_dataset
from mien.methods import PixelBoost
from mien.methods.pixel_boost.header import c_header
from mien.models.model import Model
from mien.parallel import usable_cores

ROUNDS, CANDIDATES = 1000, 1500
# Every round of the plain loop does the same work, so a few are timed.
PLAIN_ROUNDS = 100
TIMER = """
#include <stdio.h>
#include <time.h>
#include "model.h"
static uint8_t faces[FACES][MODEL_SIDE * MODEL_SIDE];
int main(void)
{
    long yes = 0;
    if (fread(faces, sizeof faces, 1, stdin) != 1)
        return 1;
    const clock_t started = clock();
    for (int face = 0; face < FACES; face++)
        yes += model_predict(faces[face], 0);
    printf("%f %ld", (double)(clock() - started) / CLOCKS_PER_SEC, yes);
    return 0;
}
"""


def seconds(work, repeats=3, clock=time.process_time):
    times = []
    for _ in range(repeats):
        started = clock()
        work()
        times.append(clock() - started)
    return min(times)


def plain_adaboost(faces, answers, rounds):
    """NumPy without tuning: all of a round's candidates at once, as rows of a matrix."""
    pixels = np.ascontiguousarray(faces.reshape(len(faces), -1).T, np.int16)
    random, tolerances = np.random.default_rng(0), np.array([0, 5, 10, 25, 50], np.int16)
    weights = np.where(answers, 0.5 / answers.sum(), 0.5 / (~answers).sum()).astype(np.float32)
    for _ in range(rounds):
        first, second = random.integers(len(pixels), size=(2, CANDIDATES))
        tolerance = random.choice(tolerances, (CANDIDATES, 1))
        gaps = pixels[first] - pixels[second]
        wrong = np.where(tolerance == 0, gaps > 0, np.abs(gaps) <= tolerance) != answers
        errors = wrong @ weights
        best = np.abs(errors - 0.5).argmax()
        weights[wrong[best]] *= (1 - errors[best]) / errors[best]
        weights /= weights.sum()


def compiled_seconds(model, faces, folder, level):
    (folder / "model.h").write_text(c_header(model))
    (folder / "timer.c").write_text(TIMER)
    command = ["cc", "-std=c99", level, f"-DFACES={len(faces)}", "timer.c", "-o", "timer"]
    subprocess.run(command, cwd=folder, check=True)
    runs = [subprocess.check_output([folder / "timer"], input=faces.tobytes()) for _ in range(5)]
    if int(runs[0].split()[1]) != model.predict(faces).sum():
        raise SystemExit("C and Python disagree")
    return min(float(run.split()[0]) for run in runs)


def measure(faces, answers, folder):
    """Yield the work, its figure, and its goal with whether that is met."""
    model, count = PixelBoost(ROUNDS, CANDIDATES, threads=1), len(faces)
    training = f"{ROUNDS:,} rounds of {CANDIDATES:,} candidates on {count:,} faces"
    first = seconds(lambda: model.fit(faces, answers), 1)
    plain = seconds(lambda: plain_adaboost(faces, answers, PLAIN_ROUNDS), 1) * ROUNDS / PLAIN_ROUNDS
    yield f"{training}, plain NumPy, from {PLAIN_ROUNDS} rounds", f"{plain:.1f} s", None
    goal = "4 times as fast", plain >= 4 * first
    yield "the same, ours with compiling", f"{first:.2f} s, {plain / first:.0f} times as fast", goal
    for threads in sorted({1, usable_cores()}):
        model.set_params(threads=threads)
        wall = seconds(lambda: model.fit(faces, answers), 2, time.perf_counter)
        yield f"the same once compiled, `threads={threads}`, by the clock", f"{wall:.2f} s", None
    exhaustive = PixelBoost(2, exhaustive=True, threads=1)
    taken = seconds(lambda: exhaustive.fit(faces, answers), 2) / 2
    yield "one round of all 1,596,000 candidates", f"{taken:.2f} s", None

    model.save(folder / "model.onnx")
    file, colour = Model(folder / "model.onnx"), np.repeat(faces[..., None], 3, axis=3)
    batches, examples = np.array_split(colour, count // 64 + 1), model.prepare(faces)
    for work, taken, most in (
        ("compiled C, `-O2`", compiled_seconds(model, faces, folder, "-O2"), 2),
        ("compiled C, `-Os`", compiled_seconds(model, faces, folder, "-Os"), 2),
        ("Python, in an array of crops", seconds(lambda: model.predict(faces)), 5),
        ("Python, in a list from `prepare`", seconds(lambda: model.predict(examples)), 5),
        ("the model file, in batches of 64", seconds(lambda: list(map(file.run, batches))), 5),
    ):
        each = 1e6 * taken / count
        yield f"one face, {work}", f"{each:.2f} µs", (f"{most} µs", each <= most)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--faces", type=int, default=20_000)
    arguments = parser.parse_args()
    # Finding faces is slow and is not what is timed, so a few hundred are used many times over.
    celeba = read_dataset(arguments.data / "celeba").spread(500)
    rows = np.arange(arguments.faces) % len(celeba)
    faces = PixelBoost(cropped=True).crops(celeba.paths)[rows]
    grain = np.random.default_rng(0).integers(-8, 9, faces.shape)
    faces = (faces + grain).clip(0, 255).astype(np.uint8)
    print("| work | measured | goal |\n|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        for work, figure, goal in measure(
            faces, celeba.labels["male"].values[rows] == 1, Path(folder)
        ):
            text, met = goal or ("", True)
            print(f"| {work} | {figure} | {text}{'' if met else ', MISSED'} |", flush=True)
            missed |= not met
    raise SystemExit(int(missed))


if __name__ == "__main__":
    main()
