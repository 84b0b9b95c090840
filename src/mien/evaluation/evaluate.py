"""Evaluating the shipped networks, or a model file, on labelled pictures."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mien.analysis.analyzer import Analyzer
from mien.analysis.describer import Description
from mien.analysis.settings import Settings
from mien.datasets import Dataset, Label, read_dataset, ucla_faces
from mien.datasets.dataset import SPLIT_NAMES, column, label_name
from mien.datasets.describing import (
    UNREADABLE,
    LeftOut,
    Progress,
    describe_dataset,
    no_progress,
    require_any,
)
from mien.errors import DatasetError, PictureError, UsageError
from mien.evaluation.answers import (
    ANGLES,
    SHIPPED_HEADS,
    Head,
    as_labels,
    pair_up,
    shipped_answers,
    stray_class,
    with_pose,
)
from mien.evaluation.audit import Audit, audit, group_column
from mien.geometry import Array
from mien.media.picture import Picture
from mien.models.card import picture_hash
from mien.parallel import ordered_map

TRAINED_ON = "used in training"
_OFFICIAL_DETECTION = Settings(min_score=0.02, min_face=0)


def evaluate(
    data: str | os.PathLike[str] | Dataset,
    model: str | os.PathLike[str] | None = None,
    *,
    split: str | None = None,
    by: Sequence[str] = (),
    cropped: bool = False,
    progress: Progress = no_progress,
) -> Audit:
    """Run the whole pipeline on labelled pictures, and hold its answers against the labels.

    Args:
        data: class folders, a CSV file, or a known data set.
        model: a model file. Default: the shipped networks.
        split: "train", "val", "test" or "all". Default: "test" if the data has it.
        by: columns to break each figure down by. "sex+age_band" crosses two.
        cropped: each picture is one face.
    """
    analyzer = Analyzer(models=[model] if model else ())
    dataset = data if isinstance(data, Dataset) else read_dataset(data)
    dataset = dataset if model else with_pose(dataset)
    dataset, basis = _choose_split(replace(dataset, cropped=cropped or dataset.cropped), split)
    by = [label_name(name) for name in by]
    for name in by:
        group_column(dataset, name)
    custom = analyzer.custom[0] if model else None
    heads = custom.model.card.heads if custom else SHIPPED_HEADS
    name = custom.model.path.name if custom else "the shipped networks"
    detects = not custom and any(label.kind == "boxes" for label in dataset.labels.values())
    notes = [] if detects else _check_labels(dataset, heads, name)

    networks = [custom.model] if custom else analyzer.networks
    dataset, seen = _without(dataset, set().union(*(net.card.picture_hashes() for net in networks)))
    notes += [] if custom else _flattery(dataset)
    if detects:
        result = _audit_boxes(name, basis, dataset, analyzer, seen, by, progress)
        return replace(result, notes=result.notes + notes)

    def answer(picture: Picture, description: Description) -> dict[str, Array]:
        return custom.predict(picture, description) if custom else shipped_answers(description)

    described = describe_dataset(dataset, analyzer, answer, progress)
    require_any(len(described.rows), described.left_out + seen)
    left_out = seen + described.left_out
    missed = {item.source for item in left_out if item.missed}
    rows = np.r_[described.rows, np.flatnonzero([path in missed for path in dataset.paths])]
    answers = {
        key: _padded(np.concatenate([row[key] for row in described.taken]), len(rows))
        for key in described.taken[0]
    }
    pairs = pair_up(dataset.take(rows).labels, as_labels(heads, answers))
    result = audit(name, basis, dataset, rows, described.frames, pairs, left_out, by)
    return replace(result, notes=result.notes + notes)


def _flattery(dataset: Dataset) -> list[str]:
    """Where the shipped networks look better than they would on new pictures."""
    if dataset.name == ucla_faces.NAME:
        return ["these faces are cut from CelebA's training pictures, so the figures flatter"]
    if dataset.official and "val" in dataset.splits:
        return [
            "the known sets' validation splits calibrated the shipped networks, so the calibration "
            "error flatters"
        ]
    return []


def _padded(values: Array, count: int) -> Array:
    """With NaN for the missed faces, which come last."""
    missing = np.full((count - len(values), *values.shape[1:]), np.nan, np.float32)
    return np.concatenate([values, missing])


def _choose_split(dataset: Dataset, split: str | None) -> tuple[Dataset, str]:
    present = sorted(set(dataset.splits) - {""})
    split = (
        SPLIT_NAMES.get(split.lower(), split) if split else "test" if "test" in present else "all"
    )
    if split == "all":
        return dataset, f"all pictures ({', '.join(present)})" if present else "all pictures"
    if split not in present:
        raise UsageError(
            f"{dataset.name} has no split {split!r}; choose {', '.join([*present, 'all'])}"
        )
    return dataset.split(split), f"{split} split"


def _check_labels(dataset: Dataset, heads: Sequence[Head], model: str) -> list[str]:
    """Refuse now, and not after the run, if nothing can be compared. Say what cannot be."""
    blank = as_labels(heads, {head.name: np.zeros((0, len(head.labels))) for head in heads})
    for name, problem in dataset.unusable.items():
        if name in blank and blank[name].kind != "angles":
            raise DatasetError(problem)
    paired = pair_up(dataset.labels, blank)
    unpaired = [name for name in dataset.labels if name not in paired]
    strays = {name: stray for name in unpaired if (stray := stray_class(dataset, name, blank))}
    if "pose" in blank.keys() - paired.keys() and blank["pose"].kind == "angles":
        need = f"the pose needs three columns of degrees: {', '.join(ANGLES)}"
        strays |= {name: need for name in ("pose", *ANGLES) if name in dataset.groups}
    reasons = list(dict.fromkeys(strays.values()))
    if not paired:
        true, answered = (
            ", ".join("/".join(label.classes[:12]) or key for key, label in labels.items())
            for labels in (dataset.labels, blank)
        )
        raise DatasetError(
            "; ".join(reasons)
            or f"no label of {dataset.name} ({true}) is among the answers of {model} ({answered})"
        )
    unknown = ", ".join(name for name in unpaired if name not in strays)
    notes = [f"not evaluated, as the model has no such answer: {unknown}"] if unknown else []
    return notes + [f"not evaluated: {reason}" for reason in reasons]


def _without(dataset: Dataset, hashes: set[bytes]) -> tuple[Dataset, list[LeftOut]]:
    seen = np.fromiter((picture_hash(path) in hashes for path in dataset.paths), bool)
    if seen.all():
        raise DatasetError(
            f"all {len(dataset):,} pictures were {TRAINED_ON} and are left out, since they would "
            "flatter the model; evaluate it on other pictures"
        )
    return dataset.take(~seen), [LeftOut(path, TRAINED_ON) for path in dataset.paths[seen]]


def _audit_boxes(
    name: str,
    basis: str,
    dataset: Dataset,
    analyzer: Analyzer,
    left_out: list[LeftOut],
    by: Sequence[str],
    progress: Progress,
) -> Audit:
    def detect(path: str) -> Array:
        try:
            with Picture(path) as picture:
                detections = analyzer.detector.detect(picture, _OFFICIAL_DETECTION)
        except PictureError as error:
            # Its faces still count, as missed.
            left_out.append(LeftOut(path, UNREADABLE, str(error)))
            return np.zeros((0, 5))
        return np.c_[detections.boxes, detections.scores][
            np.argsort(-detections.scores, kind="stable")
        ]

    predicted = column(progress(ordered_map(detect, dataset.paths, analyzer.threads), len(dataset)))
    pairs = {"boxes": (dataset.labels["boxes"], Label("boxes", predicted))}
    return audit(name, basis, dataset, np.arange(len(dataset)), None, pairs, left_out, by)
