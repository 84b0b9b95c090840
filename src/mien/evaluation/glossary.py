"""What each measure is called, and what it means, in the order of a table's columns."""

from typing import NamedTuple


class Term(NamedTuple):
    title: str
    meaning: str


ANGLE_ERRORS = {
    "error_degrees": Term(
        "mean error",
        "The mean distance from the true yaw, pitch and roll, the shorter way round. "
        "Lower is better.",
    ),
    "yaw_error": Term("yaw error", "The same for the head's turn to the side."),
    "pitch_error": Term("pitch error", "The same for its nod up or down."),
    "roll_error": Term("roll error", "The same for its tilt towards a shoulder."),
}

TERMS = {
    "faces_found": Term(
        "faces found", "The share of pictures whose main face was found. The rest are missed."
    ),
    "accuracy": Term("accuracy", "The share of the faces found that are predicted rightly."),
    "majority_baseline": Term(
        "majority baseline", "The accuracy of always predicting the commonest class."
    ),
    "balanced_accuracy": Term(
        "balanced accuracy",
        "The mean of each class's recall, the share of its faces that are predicted rightly. "
        "With two classes, guessing gets 50%.",
    ),
    "f1": Term(
        "F1",
        'High only if few faces of "yes", or of each class, are overlooked or claimed falsely.',
    ),
    "average_precision": Term(
        "average precision",
        'How well the probabilities rank the faces of "yes", or of each class, above the others.',
    ),
    "calibration_error": Term(
        "calibration error",
        "The mean gap between a predicted probability and how often it came true. It is not the "
        "share of mistakes. Lower is better.",
    ),
    "majority_rule_accuracy": Term(
        "accuracy, official majority rule",
        "The accuracy on the faces where one class has over half of the votes.",
    ),
    "error_years": Term("error, years", "The mean distance from the true age. Lower is better."),
    "interval_coverage": Term(
        "inside the 80% interval", "The share of true ages in the predicted range. 80% is ideal."
    ),
    "band_accuracy": Term("inside the age band", "The share of predicted ages in the true band."),
    "children_called_adults": Term(
        "under 10, called 18 or more", "The share of such children. Lower is better."
    ),
    "nme": Term(
        "NME",
        "The mean distance from the true landmarks, over that between the outer eye corners. "
        "Lower is better.",
    ),
    "within_8_percent": Term(
        "within 8%, missed faces included", "The share of faces whose inner NME is 8% or less."
    ),
    "nme_inner": Term(
        "inner NME, by box size",
        "The mean distance from the true landmarks, without the jaw, over the face's size. "
        "Lower is better.",
    ),
    **ANGLE_ERRORS,
    **{
        f"ap_{subset}": Term(
            f"AP {subset}" if subset != "valid" else "AP, every face",
            f"Average precision of the boxes: 100% if {faces} is found before any false one.",
        )
        for subset, faces in (
            ("valid", "every marked face"),
            ("easy", "every large face"),
            ("medium", "every large and middling face"),
            ("hard", "even every tiny face"),
        )
    },
}
