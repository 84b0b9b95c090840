"""Mien's whole job beside its peers' parts of it, in one run on the same files, as Markdown.

python benchmarks/speed.py DATA --yunet yunet_n_dynamic.onnx

It needs the train extra and opencv-python-headless, and Linux.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from bisect import bisect
from pathlib import Path
from types import SimpleNamespace

import cv2
import timm
import torch

from measuring import run_mien
from mien import Analyzer
from mien.analysis.settings import MIN_FACE
from mien.datasets import read_dataset
from mien.models.runtime import open_session
from mien.training.export import export
from phone_photos import save_jpegs

EXAMPLE = Path(__file__).parents[1] / "examples" / "astronaut.jpg"
# OpenCV's default, and then those at which YuNet finds more faces.
YUNET_SCORES = (0.9, 0.88, 0.86, 0.84, 0.82, 0.8, 0.78, 0.76, 0.74, 0.72, 0.7)


def efficientnet():
    """EmotiEffLib's network. Untrained weights cost the same."""
    network = timm.create_model("efficientnet_b0", num_classes=8)
    graph = export(network, torch.zeros(2, 3, 224, 224), "input", ["logits"])
    return open_session(graph.SerializeToString())


def yunet_job(model, classifier=None, score=YUNET_SCORES[0]):
    cv2.setNumThreads(1)
    detector = cv2.FaceDetectorYN.create(str(model), "", (640, 640), score)

    def job(paths):
        classified = 0
        for path in paths:
            image = cv2.imread(path)
            scale = 640 / max(image.shape)
            small = cv2.resize(image, None, fx=scale, fy=scale)
            detector.setInputSize(small.shape[1::-1])
            _, faces = detector.detect(small)
            for face in faces if classifier and faces is not None else ():
                x, y, width, height = (face[:4] / scale).astype(int).clip(min=0)
                if max(width, height) >= MIN_FACE:
                    crop = image[y : y + height, x : x + width]
                    classifier.run(
                        None, {"input": cv2.dnn.blobFromImage(crop, 1 / 255, (224, 224))}
                    )
                    classified += 1
        return classified

    return job


def matching_score(model, paths, faces):
    """The lowest score at which YuNet hands no more than so many faces to a classifier."""
    counter = SimpleNamespace(run=lambda *_: None)
    over = bisect(YUNET_SCORES, faces, key=lambda score: yunet_job(model, counter, score)(paths))
    return YUNET_SCORES[max(over - 1, 0)]


def mien_job(threads, answers=None):
    analyzer = Analyzer(threads=threads, answers=answers)
    return lambda paths: sum(len(result.faces) for result in analyzer.analyze_many(paths))


def race(jobs, argument, rounds=3):
    """Each job's median seconds. They take turns, so that a busy moment falls on all alike."""
    seconds = [[] for _ in jobs]
    for _ in range(rounds):
        for job, times in zip(jobs, seconds, strict=True):
            started = time.perf_counter()
            job(argument)
            times.append(time.perf_counter() - started)
    return [statistics.median(times) for times in seconds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--yunet", type=Path, required=True)
    arguments = parser.parse_args()
    wider = read_dataset(arguments.data / "wider_face").split("test")
    pictures, cores = list(wider.spread(300).paths), os.sched_getaffinity(0)

    print("| work | Mien | baseline | times as fast |\n|---|---|---|---|")

    def report(work, ours, baseline, theirs, count=1):
        times = f"{1000 * ours / count:.1f} ms | {baseline}: {1000 * theirs / count:.1f} ms"
        print(f"| {work} | {times} | {theirs / ours:.2f} |", flush=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.sched_setaffinity(0, {min(cores)})
        detection, faces = yunet_job(arguments.yunet), mien_job(1)(pictures)
        baselines = {"YuNet": detection}
        for score in (matching_score(arguments.yunet, pictures, faces), YUNET_SCORES[0]):
            job = yunet_job(arguments.yunet, efficientnet(), score)
            count = job(pictures) / len(pictures)
            baselines[f"YuNet at {score}, and EfficientNet-B0 on {count:.1f} faces"] = job
        work = f"a WIDER picture, {faces / len(pictures):.1f} faces, one core"
        jobs = [mien_job(1), mien_job(1, ["box"]), *baselines.values()]
        ours, boxes, *others = race(jobs, pictures)
        report("a WIDER picture, boxes alone", boxes, "YuNet", others[0], len(pictures))
        for baseline, theirs in zip(baselines, others, strict=True):
            report(work, ours, baseline, theirs, len(pictures))
        photos = save_jpegs(wider, folder, 40)
        work = f"a 12-megapixel photo, {mien_job(1)(photos) / len(photos):.1f} faces, one core"
        ours, theirs = race([mien_job(1), detection], photos)
        report(work, ours, "YuNet", theirs, len(photos))
        os.sched_setaffinity(0, cores)
        ours, theirs = race([mien_job(2), mien_job(1)], pictures)
        report("a WIDER picture, two cores", ours, "one core", theirs, len(pictures))

        imports = [sys.executable, "-c", "import numpy, onnxruntime, PIL.Image"]
        jobs = [
            lambda _: run_mien("analyze", EXAMPLE),
            lambda _: subprocess.run(imports, check=True),
        ]
        ours, theirs = race(jobs, None, rounds=15)
        report("one photo, start to exit", ours, "importing NumPy, ONNX Runtime and Pillow", theirs)


if __name__ == "__main__":
    main()
