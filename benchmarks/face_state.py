"""The accuracy of pose, eyes, quality and blendshapes, through the whole pipeline, as Markdown.

python benchmarks/face_state.py DATA [--split val] [--only MEASURE ...]

The labels in `eyes.csv` are model-labelled: a vision-language model judged enlarged crops of test
pictures, and left out faces that it could not judge, which include most profiles and lowered eyes.
MediaPipe's blink score chose the candidates, and was not shown. It was 0.5 or more for 154 of the
164 shut faces, so shut eyes that MediaPipe overlooks are rare here. The open faces are harder than
usual: it was 0.25 or more for 138 of the 164. `laughing` marks a smile that shows the teeth.
"""

from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics import roc_auc_score

from accuracy import row, share_row, start_table
from conditions import CONDITIONS, spoilt
from mien import Analyzer
from mien.datasets.dataset import read_rows
from mien.datasets.wider_face import OCCLUSION
from mien.evaluation import metrics
from mien.evaluation.evaluate import evaluate
from mien.evaluation.glossary import TERMS
from mien.geometry import box_centres, box_sizes, face_frames, five_points, overlaps
from mien.recipes.teachers import mediapipe
from mien.recipes.workspace import read_set

EYE_LABELS = Path(__file__).with_name("eyes.csv")
NONE, HEAVY = 0, 2
LOST = 0.15
# The outer eye corners of a frontal face lie this share of its size apart. In profile they meet.
EYE_DISTANCE = 0.6
# The others only make a face hard to find.
HARD_CONDITIONS = [change for name, change in CONDITIONS.items() if "pixels" not in name]
EVERYDAY = ("people/heads", "people/actions")


def number_row(measure, value, count):
    print(f"| {measure} | {value} | | {count:,} |", flush=True)


def auc_row(measure, true, scores):
    number_row(f"{measure}, AUC", f"{roc_auc_score(true, scores):.3f}", len(true))


def boxes_of(result):
    return np.reshape([face.box for face in result.faces], (-1, 4))


def face_at(result, point):
    """Of the faces whose box holds the point, the one centred nearest to it, or None."""
    boxes = boxes_of(result)
    holds = ((boxes[:, :2] <= point) & (point <= boxes[:, 2:])).all(axis=1)
    distances = np.where(holds, np.linalg.norm(box_centres(boxes) - point, axis=1), np.inf)
    return result.faces[distances.argmin()] if holds.any() else None


def face_under(result, box, least_overlap):
    shared = overlaps(box[None], boxes_of(result))[0]
    return result.faces[shared.argmax()] if shared.max(initial=0) >= least_overlap else None


def pose(data, split):
    audit = evaluate(read_set(data, "aflw2000").split(split), by=["yaw"])
    scores, by_yaw = audit.labels["pose"], audit.by["yaw"]
    for name in scores.figures:
        row(f"AFLW2000 pose, {TERMS[name].title}", scores, name)
    for yaw, labels in by_yaw.groups.items():
        measure = f"its error at a yaw of {yaw}° (missed: {by_yaw.missed.get(yaw, 0)})"
        row(measure, labels["pose"], "error_degrees")


def eye_opening(landmarks):
    """The gap between the lids over the eye's length, as a mean of both eyes."""
    eyes = np.reshape(landmarks[36:48], (2, 6, 2))
    gaps = np.linalg.norm(eyes[:, [1, 2]] - eyes[:, [5, 4]], axis=2).mean(axis=1)
    return np.mean(gaps / np.linalg.norm(eyes[:, 0] - eyes[:, 3], axis=1))


def eyes(data, split):
    if split != "test":
        number_row("eyes open or shut", "only test pictures are labelled", 0)
        return
    rows, analyzer = read_rows(EYE_LABELS), Analyzer(answers=["landmarks", "eyes"])
    results = analyzer.analyze_many([data / line["path"] for line in rows])
    faces = [
        face_at(result, np.array([line["x"], line["y"]], float))
        for line, result in zip(rows, results, strict=True)
    ]
    found = np.array([face is not None for face in faces])
    is_open, laughing = (np.array([x[key] == "1" for x in rows]) for key in ("open", "laughing"))
    stated = np.array([face.eyes.open if face else np.nan for face in faces])
    right = found & ((stated > 0.5) == is_open)
    share_row("faces with labelled eyes, found", found)
    share_row("eyes open or shut, accuracy, with a missed face as wrong", right)
    share_row("the same for shut eyes", right[~is_open])
    share_row("the same for open eyes", right[is_open])
    share_row("the same for open eyes in a laughing face", right[is_open & laughing])
    (error,) = metrics.calibration_error(is_open[found], stated[found], np.ones((1, found.sum())))
    number_row("eyes open, calibration error", f"{error:.1%}", found.sum())
    auc_row("eyes open", is_open[found], stated[found])
    openings = [eye_opening(face.landmarks) for face in faces if face]
    auc_row("eyes open by the eyelid landmarks alone", is_open[found], openings)


def shut_by_group(data, split):
    dataset = read_set(data, "fairface").split(split)
    # Its faces fill a third of the picture, so a small search finds them.
    results = Analyzer(answers=["eyes"], max_side=160).analyze_many(dataset.paths)
    faces = [face_at(result, np.array([result.width, result.height]) / 2) for result in results]
    shut = np.array([face.eyes.open < 0.5 for face in faces if face])
    groups = dataset.groups["ethnic_group"][[face is not None for face in faces]]
    by_group = {group: shut[groups == group] for group in sorted(set(groups))}
    for group, own in by_group.items():
        share_row(f"FairFace, {group}, called shut-eyed", own)
    gap = np.ptp([own.mean() for own in by_group.values()])
    number_row("the highest group less the lowest", f"{100 * gap:.1f} points", len(shut))


def covered_or_bare(boxes, least_size):
    judged = (boxes[:, 4] == 1) & np.isin(boxes[:, OCCLUSION], (NONE, HEAVY))
    return boxes[judged & (box_sizes(boxes) >= least_size)]


def covers(dataset, least_size, answer):
    """For the marked faces that are found: whether each is heavily covered, and this answer."""
    results, pairs = Analyzer(answers=["quality"]).analyze_many(dataset.paths), []
    for result, boxes in zip(results, dataset.labels["boxes"].values, strict=True):
        for box in covered_or_bare(boxes, least_size):
            face = face_under(result, box[:4], 0.5)
            pairs.append((box[OCCLUSION] == HEAVY, face.quality[answer] if face else np.nan))
    covered, stated = map(np.array, zip(*pairs, strict=True))
    found = ~np.isnan(stated)
    share_row(f"{dataset.name}, heavily covered faces found", found[covered])
    return covered[found], stated[found]


def occluded(data, split):
    dataset = read_set(data, "wider_face").split(split)
    marked = [covered_or_bare(boxes, 48)[:, OCCLUSION] for boxes in dataset.labels["boxes"].values]
    # Bare faces abound, so every tenth of the other pictures gives enough of them.
    chosen = [HEAVY in own or (NONE in own and index % 10 == 0) for index, own in enumerate(marked)]
    covered, stated = covers(dataset.take(np.array(chosen)), 48, "occluded")
    auc_row("`occluded`, heavy against none at 48 pixels or more", covered, stated)


def masks(data, split):
    masked, stated = covers(read_set(data, "face_masks").split(split), 0, "wearing_mask")
    right = (stated > 0.5) == masked
    balanced = (right[masked].mean() + right[~masked].mean()) / 2
    number_row("`wearing_mask`, balanced accuracy", f"{balanced:.1%}", len(right))
    share_row("the same for masked faces", right[masked])
    share_row("the same for bare faces", right[~masked])


def marked_photos(dataset):
    for path, marks in zip(dataset.paths, dataset.labels["landmarks"].values, strict=True):
        image = Image.open(path)
        width = image.width
        image.thumbnail((512, 512))
        yield image.convert("RGB"), marks * image.width / width


def in_hard_conditions(photos):
    """Each photo in two of the conditions, in turn."""
    changes = cycle(HARD_CONDITIONS)
    return (next(changes)(*photo) for photo in photos for _ in range(2))


def landmark_score(data, split):
    def inner_errors(predicted, true):
        return metrics.inner_landmark_errors(predicted, true) / EYE_DISTANCE

    answers, random = ["landmarks", "quality"], np.random.default_rng(0)
    usual, cropped = Analyzer(answers=answers), Analyzer(answers=answers, cropped=True)
    frontal, turned = (
        list(marked_photos(read_set(data, folder).split(split))) for folder in ("300w", "aflw2000")
    )
    for name, analyzer, photos, measure in (
        ("300-W in hard conditions", usual, in_hard_conditions(frontal), metrics.landmark_errors),
        ("AFLW2000's inner points", usual, turned, inner_errors),
        # Few faces that are found have wrong landmarks, but a crop always gets an answer.
        (
            "spoilt crops of 300-W",
            cropped,
            (spoilt(*photo, random) for photo in frontal for _ in range(2)),
            metrics.landmark_errors,
        ),
    ):
        pairs = []
        for image, marks in photos:
            box = np.r_[marks.min(axis=0), marks.max(axis=0)]
            if face := face_under(analyzer.analyze(image), box, 0.3 * (analyzer is usual)):
                (error,) = measure(np.array([face.landmarks]), marks[None])
                pairs.append((error, face.quality.landmark_score))
        score_rows(name, *np.transpose(pairs))


def score_rows(name, errors, scores):
    lost = errors > LOST
    if lost.any():
        share_row(f"{name}, NME over 15%, with `landmark_score` under 0.5", scores[lost] < 0.5)
        auc_row(f"{name}, `landmark_score`", ~lost, scores)
    share_row(f"{name}, the other faces, at 0.5 or more", scores[~lost] >= 0.5)


def blendshapes(data, split):
    teacher = mediapipe.Landmarker(data / "teachers" / "face_landmarker.task")
    analyzer = Analyzer(answers=["landmarks", "blendshapes"], min_face=40, max_side=256)
    own, taught = [], []
    for folder in EVERYDAY:
        for path in read_set(data, folder).split(split).spread(700).paths:
            image = Image.open(path).convert("RGB")
            for face in analyzer.analyze(image).faces:
                answer = teacher.describe(image, face_frames(five_points(np.array(face.landmarks))))
                if answer["presence"] > 0:
                    own.append(face.blendshapes)
                    taught.append(
                        dict(zip(mediapipe.BLENDSHAPES, answer["blendshapes"], strict=True))
                    )
    for name in own[0]:
        correlation = np.corrcoef([[face[name] for face in side] for side in (own, taught)])[0, 1]
        number_row(f"`{name}`, correlation with MediaPipe", f"{correlation:.2f}", len(own))


MEASURES = {
    measure.__name__: measure
    for measure in (pose, eyes, shut_by_group, occluded, masks, landmark_score, blendshapes)
}


def main():
    arguments = start_table(__doc__, MEASURES)
    for name in arguments.only:
        MEASURES[name](arguments.data, arguments.split)


if __name__ == "__main__":
    main()
