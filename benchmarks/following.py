"""Video beside MediaPipe on one core, and following faces beside a search of every frame.

python benchmarks/following.py DATA --mediapipe PEER/bin/python

PEER is an environment with mediapipe==0.10.21, since later versions report their use.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from mien import Analyzer
from mien.evaluation.metrics import landmark_errors
from mien.geometry import overlaps
from video import film_clip, repeated

LEAN = ["landmarks", "pose", "eyes", "blendshapes"]
# It prints the CPU seconds that a frame takes, decoding included and start-up not.
PEER = """
import sys, time
import cv2, mediapipe as mp
assert mp.__version__ == "0.10.21"
task, path = sys.argv[1:]
vision = mp.tasks.vision
landmarker = vision.FaceLandmarker.create_from_options(vision.FaceLandmarkerOptions(
    mp.tasks.BaseOptions(task), vision.RunningMode.VIDEO, output_face_blendshapes=True
))
cv2.setNumThreads(1)
video = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
frames, started = 0, time.process_time()
while (frame := video.read()[1]) is not None:
    image = mp.Image(mp.ImageFormat.SRGB, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
    assert landmarker.detect_for_video(image, 33 * frames).face_blendshapes
    frames += 1
print((time.process_time() - started) / frames)
"""


def own_seconds(path, answers):
    analyzer, started = Analyzer(answers=answers, threads=1), time.process_time()
    frames = sum(1 for _ in analyzer.analyze_many(path))
    return (time.process_time() - started) / frames


def race(path, peer, task, rounds=3):
    def peer_seconds():
        command = [peer, "-c", PEER, task, path]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)

    each = [
        (peer_seconds(), own_seconds(path, None), own_seconds(path, LEAN)) for _ in range(rounds)
    ]
    theirs, *ours = map(statistics.median, zip(*each, strict=True))
    print("| answers | Mien | MediaPipe | times as fast |\n|---|---|---|---|")
    for name, seconds in zip(("default", ",".join(LEAN)), ours, strict=True):
        times = f"{1000 * seconds:.1f} ms | {1000 * theirs:.1f} ms"
        print(f"| {name} | {times} | {theirs / seconds:.2f} |", flush=True)


def compare(path):
    stream = Analyzer(answers=["landmarks"]).stream(1)
    followed, searched = (
        [step.result for step in one.steps([SimpleNamespace(source=str(path), is_video=True)])]
        for one in (stream, replace(stream, tracker=None))
    )
    errors = []
    for ours, theirs in zip(followed, searched, strict=True):
        boxes = (np.reshape([face.box for face in r.faces], (-1, 4)) for r in (ours, theirs))
        for one, other in np.argwhere(overlaps(*boxes) > 0.5):
            points = ours.faces[one].landmarks, theirs.faces[other].landmarks
            errors.extend(landmark_errors(*np.array(points)[:, None]))
    kept, seen = (sum(len(result.faces) for result in run) for run in (followed, searched))
    counts = f"{seen} | {seen - len(errors)} | {kept - len(errors)}"
    print(f"| {path.name} | {counts} | {np.median(errors):.1%} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds `videos` and `teachers`")
    parser.add_argument("--mediapipe", type=Path, required=True)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        film_clip(clip := Path(folder, "clip.mp4"))
        task = arguments.data / "teachers" / "face_landmarker.task"
        race(repeated(clip, 10), arguments.mediapipe, task)
    print("\n| video | faces by a search of every frame | lost | added | median NME between them |")
    print("|---" * 5 + "|")
    for path in sorted((arguments.data / "videos").iterdir()):
        compare(path)


if __name__ == "__main__":
    main()
