"""How many faces `mien blur` hides and how fast, beside deface on the same files, as Markdown.

python benchmarks/blur.py DATA --deface PEER/bin/python

PEER is an environment of its own with deface, onnx and onnxruntime. Each tool has its defaults, one
core and one thread, and reads and writes every file. To choose Mien's default score:

python benchmarks/blur.py DATA --split val --scores 0.03 0.05 0.1
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

from mien import Analyzer
from mien.analysis.blurring import FaceSearch, boxes_of
from mien.analysis.bridging import Bridges
from mien.analysis.settings import BLUR_MIN_SCORE
from mien.datasets import read_dataset
from mien.datasets.wider_face import SUBSETS
from mien.drawing.hiding import hide
from mien.geometry import box_sizes

LEAST_FACE = 24
HIDDEN_SHARE = 0.7
# The large profile in videos/cuts_and_profiles.mp4, from its nose to its ear. Model-labelled.
PROFILE = {
    70: (494, 60, 610, 250),
    71: (480, 80, 594, 263),
    72: (462, 87, 579, 273),
    73: (460, 111, 573, 288),
    74: (461, 113, 576, 291),
    75: (457, 122, 581, 310),
    76: (452, 133, 577, 322),
    77: (443, 133, 568, 330),
    78: (443, 145, 557, 320),
    79: (443, 147, 557, 320),
    80: (445, 155, 566, 328),
    81: (446, 148, 568, 329),
}
# deface's own command, on one thread, which also notes the box of each ellipse that it draws.
DEFACE = """
import json, sys, cv2, onnxruntime, deface.deface as peer
cv2.setNumThreads(1)
options, session = onnxruntime.SessionOptions(), onnxruntime.InferenceSession
options.intra_op_num_threads = 1
onnxruntime.InferenceSession = lambda model, **rest: session(model, options, **rest)
boxes, detect, draw = {}, peer.image_detect, peer.draw_det

def noting(ipath, **rest):
    drawn = boxes[ipath] = []
    def draw_and_note(frame, score, index, *box, **style):
        drawn.append(list(map(int, box)))
        draw(frame, score, index, *box, **style)
    peer.draw_det = draw_and_note
    detect(ipath=ipath, **rest)

peer.image_detect, notes = noting, sys.argv.pop()
peer.main()
json.dump(boxes, open(notes, "w"))
"""


def cpu_seconds(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def mien_mask(boxes, size):
    image = Image.new("RGB", size, "white")
    hide(image, boxes, "solid")
    return np.asarray(image.getchannel(0)) == 0


def deface_mask(boxes, size):
    mask = np.zeros(size[::-1], bool)
    for x1, y1, x2, y2 in boxes:
        across, down = (x2 - x1) // 2, (y2 - y1) // 2
        if across > 0 and down > 0:
            y, x = np.ogrid[: y2 - y1, : x2 - x1]
            mask[y1:y2, x1:x2] |= (x / across - 1) ** 2 + (y / down - 1) ** 2 < 1
    return mask


def within(mask, box):
    x1, y1, x2, y2 = np.round(box).astype(int).clip(min=0)
    return mask[y1 : max(y2, y1 + 1), x1 : max(x2, x1 + 1)]


def judge(mask, rows):
    """Whether each face that counts is hidden, and the share of the picture hidden far from any.

    Far is more than a face's own size beyond its box. Only "test" has the hard list, so elsewhere
    every valid face counts.
    """
    boxes, hard, valid = rows[:, :4], *(rows[:, 4 + SUBSETS.index(n)] for n in ("hard", "valid"))
    counts = (np.where(np.isnan(hard), valid, hard) == 1) & (box_sizes(boxes) >= LEAST_FACE)
    hidden = [within(mask, box).mean() >= HIDDEN_SHARE for box in boxes[counts]]
    far = mask.copy()
    for box in boxes:
        within(far, box + box_sizes(box) * np.array([-1, -1, 1, 1]))[:] = False
    return hidden, far.mean()


def profile_shares(analyzer, path):
    stream, bridges = FaceSearch(analyzer).stream(threads=1), Bridges()
    video = SimpleNamespace(source=str(path), is_video=True)
    for step in islice(stream.steps([video]), max(PROFILE) + 15):
        bridges.add(step.result, step.frame.time, step.frame.shot)
    boxes, size = bridges.boxes(), (step.result.width, step.result.height)
    return [within(mien_mask(boxes[n], size), box).mean() for n, box in PROFILE.items()]


def mien_masks(analyzer, paths):
    for path in paths:
        with analyzer.opened(str(path)) as picture:
            yield mien_mask(boxes_of(FaceSearch(analyzer).describe(picture)), picture.size)


def judged(masks, wider):
    """The table's cells for the faces that are hidden, and for what is hidden far from any."""
    hidden, far = zip(*map(judge, masks, wider.labels["boxes"].values, strict=False), strict=True)
    faces = np.concatenate(hidden)
    return f"{faces.mean():.1%} of {len(faces):,} | {np.mean(far):.2%}"


def sweep(wider, video, scores):
    print("| score | faces hidden | hidden far from any face | of the profile, at worst |")
    print("|---|---|---|---|")
    for score in scores:
        analyzer = Analyzer(answers=["box"], min_score=score)
        shares = judged(mien_masks(analyzer, wider.paths), wider)
        print(f"| {score} | {shares} | {min(profile_shares(analyzer, video)):.1%} |", flush=True)


def race(wider, video, deface):
    with tempfile.TemporaryDirectory() as name:
        photos, notes = Path(name, "photos"), Path(name, "boxes.json")
        photos.mkdir()
        links = [photos / f"{index}.jpg" for index in range(len(wider))]
        for link, path in zip(links, wider.paths, strict=True):
            link.symlink_to(Path(path).absolute())
        seconds = {
            "Mien": cpu_seconds(sys.executable, "-m", "mien", "blur", photos, "-o", f"{name}/out"),
            "deface": cpu_seconds(deface, "-c", DEFACE, photos, notes),
        }
        ellipses = json.loads(notes.read_text())

    analyzer = Analyzer(answers=["box"], min_score=BLUR_MIN_SCORE)
    pairs = zip(links, wider.paths, strict=True)
    masks = {
        "Mien": mien_masks(analyzer, wider.paths),
        "deface": (deface_mask(ellipses[str(link)], Image.open(path).size) for link, path in pairs),
    }
    print("| | faces hidden | hidden far from any face | CPU a picture | over deface's |")
    print("|---|---|---|---|---|")
    for tool, took in seconds.items():
        times = f"{1000 * took / len(wider):.0f} ms | {took / seconds['deface']:.2f}"
        print(f"| {tool} | {judged(masks[tool], wider)} | {times} |")
    worst = min(profile_shares(analyzer, video))
    print(f"\nOf the large profile, Mien hides {worst:.1%} in the worst of frames 70 to 81.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    against = parser.add_mutually_exclusive_group(required=True)
    against.add_argument("--deface", help="the Python that has deface")
    against.add_argument("--scores", type=float, nargs="+", help="values of --min-score to try")
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--count", type=int, default=300, help="pictures, taken evenly")
    arguments = parser.parse_args()
    if arguments.scores and arguments.split != "val":
        parser.error("choose a score with --split val")
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    wider = read_dataset(arguments.data / "wider_face").split(arguments.split)
    wider, video = wider.spread(arguments.count), arguments.data / "videos/cuts_and_profiles.mp4"
    print(f"{len(wider)} pictures of the split {arguments.split}\n")
    if arguments.scores:
        sweep(wider, video, arguments.scores)
    else:
        race(wider, video, arguments.deface)


if __name__ == "__main__":
    main()
