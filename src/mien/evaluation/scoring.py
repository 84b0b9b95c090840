"""The figures of one label, by its kind."""

from dataclasses import dataclass, field

import numpy as np

from mien.datasets import Label
from mien.datasets.wider_face import SUBSETS
from mien.evaluation import metrics
from mien.evaluation.detection import detection_ap
from mien.evaluation.glossary import ANGLE_ERRORS
from mien.evaluation.metrics import Figure, Resampled
from mien.geometry import Array


@dataclass(frozen=True)
class Scores:
    """The first of `figures` is the headline. `confusion` has a row for each true class."""

    count: int
    figures: dict[str, Figure]
    recall: dict[str, Figure] = field(default_factory=dict)
    confusion: dict[str, dict[str, int]] = field(default_factory=dict)
    reliability: list[tuple[float, float, int]] = field(default_factory=list)


Measures = dict[str, Resampled]


def has_answer(label: Label) -> Array:
    return metrics.single_top(label.values) if label.kind == "classes" else label.known


def score(true: Label, predicted: Label, weights: Array) -> tuple[Scores, Measures] | None:
    """The scores over the faces that have a right answer, or None if none has.

    A face that was missed is predicted as NaN. It counts only against projected landmarks.
    """
    rows = has_answer(true) & (predicted.known | true.projected)
    if not rows.any():
        return None
    if not rows.all():
        true, predicted, weights = true.take(rows), predicted.take(rows), weights[:, rows]
    if true.kind in ("yes_no", "classes"):
        return _score_choices(true, predicted, weights)
    measures = _SCORERS[true.kind](true, predicted, weights)
    count = int(predicted.known.sum())
    return (Scores(count, figures(measures, count)), measures) if measures else None


def point_errors(true: Label, predicted: Label) -> Array:
    measure = metrics.inner_landmark_errors if true.projected else metrics.landmark_errors
    return measure(predicted.values, true.values)


def figures(measures: Measures, faces: float = np.inf) -> dict[str, Figure]:
    return {name: figure for name, part in measures.items() if (figure := part.figure(faces))}


def mean_scores(parts: list[tuple[Scores, Measures]]) -> tuple[Scores, Measures]:
    """Each figure's mean over the labels that have it."""
    means = {}
    for name in parts[0][1]:
        each = [measures[name] for scores, measures in parts if name in scores.figures]
        if each:
            count = sum(part.count or 0 for part in each) or None
            means[name] = Resampled(np.mean([part.values for part in each], axis=0), count)
    faces = max(scores.count for scores, _ in parts)
    return Scores(faces, figures(means, faces)), means


def _score_choices(true: Label, predicted: Label, weights: Array) -> tuple[Scores, Measures]:
    yes_no, classes = true.kind == "yes_no", true.as_choice().classes
    right, probabilities = true.as_choice().values.argmax(axis=1), predicted.as_choice().values
    chosen, count = probabilities.argmax(axis=1), len(right)
    matrix = metrics.confusion(right, chosen, len(classes), weights)
    hits, actual, claimed = (
        matrix.diagonal(axis1=1, axis2=2),
        matrix.sum(axis=2),
        matrix.sum(axis=1),
    )
    present = np.flatnonzero(actual[0])
    # F1 and precision are those of "yes", or the mean over the classes that occur.
    judged = present[present == 1] if yes_no else present
    happened, confidence = (
        (right == 1, probabilities[:, 1])
        if yes_no
        else (right == chosen, probabilities.max(axis=1))
    )

    def over(chosen_classes: Array, values: list[Array]) -> Resampled:
        # With one true class, these would be perfect whatever the model did with another.
        if len(present) < 2:
            return Resampled(np.full(len(weights), np.nan))
        worth = len(chosen_classes) ** 2 / (1 / actual[0, chosen_classes]).sum()
        return Resampled(np.mean(values, axis=0), worth)

    recall = {classes[c]: Resampled(hits[:, c] / actual[:, c], actual[0, c]) for c in present}
    measures = {
        "accuracy": Resampled(hits.sum(axis=1) / actual.sum(axis=1), count),
        "majority_baseline": Resampled(actual[:, actual[0].argmax()] / actual.sum(axis=1), count),
        "balanced_accuracy": over(present, [part.values for part in recall.values()]),
        "f1": over(judged, [2 * hits[:, c] / (actual[:, c] + claimed[:, c]) for c in judged]),
        "average_precision": over(
            judged,
            [metrics.average_precision(right == c, probabilities[:, c], weights) for c in judged],
        ),
        "calibration_error": Resampled(metrics.calibration_error(happened, confidence, weights)),
    }
    if true.has_majority is not None:
        hit = right == chosen
        measures["majority_rule_accuracy"] = metrics.mean_among(hit, true.has_majority, weights)
    counts = {
        classes[c]: dict(zip(classes, matrix[0, c].round().astype(int).tolist(), strict=True))
        for c in present
    }
    curve = metrics.reliability(happened, confidence)
    return Scores(count, figures(measures, count), figures(recall), counts, curve), measures


def _score_years(true: Label, predicted: Label, weights: Array) -> Measures:
    years, low, high = predicted.values.T
    inside = (low <= true.values) & (true.values <= high)
    return {
        "error_years": Resampled(metrics.mean(abs(years - true.values), weights)),
        "interval_coverage": Resampled(metrics.mean(inside, weights), len(inside)),
    }


def _score_bands(true: Label, predicted: Label, weights: Array) -> Measures:
    years, (first, last) = predicted.values[:, 0].round(), true.values.T
    inside = (first <= years) & (years <= last)
    return {
        "band_accuracy": Resampled(metrics.mean(inside, weights), len(inside)),
        "children_called_adults": metrics.mean_among(years >= 18, last < 10, weights),
    }


def _score_points(true: Label, predicted: Label, weights: Array) -> Measures:
    errors = point_errors(true, predicted)
    mean_error = metrics.mean_among(errors, predicted.known, weights)
    if not true.projected:
        return {"nme": mean_error}
    within = Resampled(metrics.mean(errors <= 0.08, weights), len(errors))
    return {"within_8_percent": within, "nme_inner": mean_error}


def _score_angles(true: Label, predicted: Label, weights: Array) -> Measures:
    errors = metrics.angle_errors(predicted.values, true.values)
    return {
        name: Resampled(metrics.mean(values, weights))
        for name, values in zip(ANGLE_ERRORS, [errors.mean(axis=1), *errors.T], strict=True)
    }


def _score_boxes(true: Label, predicted: Label, weights: Array) -> Measures:
    """The official lists where the set has them, or else every valid box."""
    listed = not np.isnan(np.concatenate(list(true.values))).any()
    measures = {}
    for subset in SUBSETS[1:] if listed else SUBSETS[:1]:
        counted = [boxes[:, 4 + SUBSETS.index(subset)] == 1 for boxes in true.values]
        if faces := sum(flags.sum() for flags in counted):
            areas = detection_ap(list(predicted.values), list(true.values), counted, weights)
            measures[f"ap_{subset}"] = Resampled(areas, faces)
    return measures


_SCORERS = {
    "years": _score_years,
    "year_bands": _score_bands,
    "points": _score_points,
    "angles": _score_angles,
    "boxes": _score_boxes,
}
