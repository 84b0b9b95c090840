"""The shipped networks' accuracy on test data, through the whole pipeline, as Markdown.

python benchmarks/accuracy.py DATA
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from mien import EXPRESSIONS, Analyzer
from mien.datasets import read_dataset
from mien.datasets.describing import describe_dataset
from mien.evaluation import layout
from mien.evaluation.audit import MEAN
from mien.evaluation.evaluate import evaluate
from mien.recipes.workspace import Workspace


def row(measure, audit, label, name):
    scores = audit.labels[label]
    value, interval = layout.cell(name, scores.figures[name])
    print(f"| {measure} | {value} | {interval} | {scores.count:,} |", flush=True)


def found_row(audit):
    total = audit.evaluated + sum(item.missed for item in audit.left_out)
    print(f"| a face found, {audit.data} | {audit.evaluated / total:.2%} | | {total:,} |")


def false_face_row(paths):
    if paths:
        fooled = np.mean([bool(result.faces) for result in Analyzer().analyze_many(paths)])
        print(f"| pictures with no face in which one is found | {fooled:.1%} | | {len(paths)} |")


def transfer_rows(celeba):
    """Whether expression and age, learnt on other sets, hold on CelebA's pictures."""
    happiness = EXPRESSIONS.index("happiness")
    found = describe_dataset(
        celeba, Analyzer(), lambda _, said: (said.expression[0, happiness], -said.age[0, 0])
    )
    measures = {"smiling": "happiness", "young": "age"}
    for (label, answer), scores in zip(measures.items(), np.transpose(found.taken), strict=True):
        area = roc_auc_score(celeba.labels[label].values[found.rows], scores)
        print(f"| CelebA, AUC of {answer} for `{label}` | {area:.3f} | | {len(scores):,} |")


def group_table(audit, adults):
    print(
        "\n| group | faces | missed | age error, years | inside the interval | sex | sex, adults |"
    )
    print("|---|---|---|---|---|---|---|")
    for column, breakdown in audit.by.items():
        for group, scores in breakdown.groups.items():
            if "male" not in scores:
                continue
            grown = adults.by[column].groups.get(group) if column != "age_band" else None
            figures = [
                *scores["age"].figures.items(),
                ("accuracy", scores["male"].figures["accuracy"]),
            ]
            figures += [("accuracy", grown["male"].figures["accuracy"])] if grown else []
            cells = ["{} ({})".format(*layout.cell(*figure)) for figure in figures] + [""] * (
                not grown
            )
            counts = f"{scores['age'].count:,} | {breakdown.missed.get(group, 0)}"
            print(f"| {group} | {counts} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    wider, celeba, utkface, ferplus, ibug = (
        read_dataset(arguments.data / name).split(arguments.split)
        for name in ("wider_face", "celeba", "utkface", "ferplus", "300w")
    )

    print("| measure | result | 95% interval | pictures |\n|---|---|---|---|")
    audit = evaluate(wider)
    for name in audit.labels["boxes"].figures:
        row(f"WIDER FACE AP, {name.removeprefix('ap_')}", audit, "boxes", name)
    false_face_row(Workspace(arguments.data, Path()).backgrounds(arguments.split))
    audit = evaluate(celeba)
    found_row(audit)
    row("CelebA, mean of 40 attributes", audit, MEAN, "accuracy")
    row("CelebA, majority baseline", audit, MEAN, "majority_baseline")
    row("CelebA, mean calibration error", audit, MEAN, "calibration_error")
    row("CelebA, sex", audit, "male", "accuracy")
    transfer_rows(celeba)
    audit = evaluate(ferplus)
    row("FER+ accuracy", audit, "expression", "accuracy")
    row("FER+ mean recall per class", audit, "expression", "balanced_accuracy")
    row("FER+ calibration error", audit, "expression", "calibration_error")
    recall = {
        name: f"{figure.value:.0%}" for name, figure in audit.labels["expression"].recall.items()
    }
    audit = evaluate(ibug)
    found_row(audit)
    row("300-W common NME", audit, "landmarks", "nme")
    by = ["age_band", "sex", "ethnic_group"]
    audit = evaluate(utkface, by=by)
    found_row(audit)
    row("UTKFace, sex", audit, "male", "accuracy")
    row("UTKFace, age error in years", audit, "age", "error_years")
    row("UTKFace, ages inside the 80% interval", audit, "age", "interval_coverage")
    print("\nFER+ recall:", ", ".join(f"{name} {value}" for name, value in recall.items()))
    group_table(audit, evaluate(utkface.take(utkface.labels["age"].values >= 18), by=by))


if __name__ == "__main__":
    main()
