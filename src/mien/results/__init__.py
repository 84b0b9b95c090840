"""What an analysis returns: its types, the one declaration of each answer, and flat rows."""

from mien.results.face import Face
from mien.results.result import Result
from mien.results.values import (
    ATTRIBUTES,
    BLENDSHAPES,
    EXPRESSIONS,
    Age,
    Eyes,
    Pose,
    Probabilities,
    Quality,
    Sex,
)

__all__ = [
    "ATTRIBUTES",
    "BLENDSHAPES",
    "EXPRESSIONS",
    "Age",
    "Eyes",
    "Face",
    "Pose",
    "Probabilities",
    "Quality",
    "Result",
    "Sex",
]
