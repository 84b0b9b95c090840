"""The shipped networks' accuracy on test data, through the whole pipeline, as Markdown.

python benchmarks/accuracy.py DATA [--split val] [--only SET ...]
"""

import argparse
from pathlib import Path

import numpy as np

from mien import Analyzer
from mien.datasets.wider_face import OCCLUSION, SUBSETS
from mien.evaluation import layout
from mien.evaluation.audit import MEAN
from mien.evaluation.evaluate import evaluate
from mien.geometry import box_sizes, intersections, overlaps
from mien.recipes.workspace import read_set

ADULT = 20


def row(measure, scores, name):
    value, interval = layout.cell(name, scores.figures[name])
    print(f"| {measure} | {value} | {interval} | {scores.count:,} |", flush=True)


def share_row(measure, outcomes):
    print(f"| {measure} | {np.mean(outcomes):.1%} | | {len(outcomes):,} |", flush=True)


def found_row(audit):
    missed = sum(item.missed for item in audit.left_out)
    share_row(f"{audit.data}, a face found", [True] * audit.evaluated + [False] * missed)


def group_table(audit, figures):
    """`figures` has a label and the name of one of its figures under each heading."""
    lines = [f"| {audit.data} | faces | missed | {' | '.join(figures)} |"]
    lines.append("|---" * (3 + len(figures)) + "|")
    for breakdown in audit.by.values():
        for group, scores in breakdown.groups.items():
            if all(label in scores for label, _ in figures.values()):
                cells = [
                    layout.cell(name, scores[label].figures[name])
                    for label, name in figures.values()
                ]
                counts = f"{scores['age'].count:,} | {breakdown.missed.get(group, 0)}"
                lines.append(
                    f"| {group} | {counts} | {' | '.join(f'{a} ({b})' for a, b in cells)} |"
                )
    return "\n".join(lines)


def found_by_default(dataset):
    """Every marked box, and whether the default settings give one that overlaps it by half."""
    results, found = Analyzer(answers=["box"]).analyze_many(dataset.paths), []
    for result, true in zip(results, dataset.labels["boxes"].values, strict=True):
        boxes = np.reshape([face.box for face in result.faces], (-1, 4))
        found.append(overlaps(true[:, :4], boxes).max(axis=1, initial=0) >= 0.5)
    return np.concatenate(dataset.labels["boxes"].values), np.concatenate(found)


def wider_face(dataset):
    scores = evaluate(dataset).labels["boxes"]
    for name in scores.figures:
        row(f"WIDER FACE AP, {name.removeprefix('ap_')}", scores, name)
    true, found = found_by_default(dataset)
    each = [boxes[:, :4] for boxes in dataset.labels["boxes"].values]
    touching = np.concatenate([(intersections(b, b) > 0).sum(axis=1) > 1 for b in each])
    # Only the test pictures have an easy list.
    easy = (true[:, 4] == 1) & (true[:, 4 + SUBSETS.index("easy")] != 0) & (box_sizes(true) >= 60)
    share_row("its easy faces of 60 pixels or more, found by default", found[easy])
    share_row("those of them that touch another", found[easy & touching])


def face_masks(dataset):
    true, found = found_by_default(dataset)
    masked = (true[:, OCCLUSION] == 2) & (box_sizes(true) >= 28)
    share_row("masked faces of 28 pixels or more, found", found[masked])


def backgrounds(dataset):
    results = Analyzer(answers=["box"]).analyze_many(dataset.paths)
    fooled = np.array([bool(result.faces) for result in results])
    pets = np.array([Path(path).name.startswith("pet") for path in dataset.paths])
    share_row("VOC pictures with no person in which a face is found", fooled[~pets])
    share_row("the same for pictures of cats and dogs", fooled[pets])


def celeba(dataset):
    audit = evaluate(dataset)
    found_row(audit)
    row("CelebA, mean of 40 attributes", audit.labels[MEAN], "accuracy")
    row("CelebA, majority baseline", audit.labels[MEAN], "majority_baseline")
    row("CelebA, mean calibration error", audit.labels[MEAN], "calibration_error")
    row("CelebA, sex", audit.labels["male"], "accuracy")


def ferplus(dataset):
    scores = evaluate(dataset).labels["expression"]
    row("FER+ accuracy", scores, "accuracy")
    row("FER+ accuracy by its official majority rule", scores, "majority_rule_accuracy")
    row("FER+ mean recall per class", scores, "balanced_accuracy")
    row("FER+ calibration error", scores, "calibration_error")
    return "FER+ recall: " + ", ".join(f"{k} {v.value:.0%}" for k, v in scores.recall.items())


def ibug_300w(dataset):
    audit = evaluate(dataset)
    found_row(audit)
    row("300-W common NME", audit.labels["landmarks"], "nme")


def aflw2000(dataset):
    for yaw, scores in evaluate(dataset, by=["yaw"]).by["yaw"].groups.items():
        row(
            f"AFLW2000 at a yaw of {yaw}°, inner points within 8%",
            scores["landmarks"],
            "within_8_percent",
        )


def exact_ages(dataset):
    by = [name for name in ("age_band", "sex", "ethnic_group") if name in dataset.groups]
    audit = evaluate(dataset, by=by)
    found_row(audit)
    row(f"{audit.data}, sex", audit.labels["male"], "accuracy")
    row(f"{audit.data}, age error in years", audit.labels["age"], "error_years")
    row(f"{audit.data}, ages inside the 80% interval", audit.labels["age"], "interval_coverage")
    figures = {
        "age error, years": ("age", "error_years"),
        "inside the interval": ("age", "interval_coverage"),
        "sex": ("male", "accuracy"),
    }
    return group_table(audit, figures)


def fairface(dataset):
    audit = evaluate(dataset)
    found_row(audit)
    row("FairFace, sex", audit.labels["male"], "accuracy")
    row("FairFace, calibration error of sex", audit.labels["male"], "calibration_error")
    row("FairFace, age band", audit.labels["age"], "band_accuracy")
    row(
        "FairFace, children under ten called 18 or more",
        audit.labels["age"],
        "children_called_adults",
    )
    adults = dataset.take(dataset.labels["age"].values[:, 0] >= ADULT)
    figures = {"sex": ("male", "accuracy"), "age band": ("age", "band_accuracy")}
    return group_table(evaluate(adults, by=["sex+ethnic_group"]), figures)


MEASURES = {
    "wider_face": wider_face,
    "face_masks": face_masks,
    "backgrounds": backgrounds,
    "fairface": fairface,
    "all_age_faces": exact_ages,
    "utkface": exact_ages,
    "celeba": celeba,
    "ferplus": ferplus,
    "300w": ibug_300w,
    "aflw2000": aflw2000,
}


def start_table(description, measures):
    """Read the command line, and print the header that `row` writes under."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--split", default="test")
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    arguments = parser.parse_args()
    print("| measure | result | 95% interval | count |\n|---|---|---|---|")
    return arguments


def main():
    arguments = start_table(__doc__, MEASURES)
    details = [
        MEASURES[name](read_set(arguments.data, name).split(arguments.split))
        for name in arguments.only
    ]
    print("", *filter(None, details), sep="\n\n")


if __name__ == "__main__":
    main()
