"""Mien describes the faces in photos and videos: landmarks, attributes, expression, age, sex."""

from typing import TYPE_CHECKING, Any

from mien.errors import DatasetError, MienError, ModelError, PictureError, UsageError
from mien.results import ATTRIBUTES, EXPRESSIONS, Age, Face, Probabilities, Result, Sex

if TYPE_CHECKING:
    from mien.analysis.analyzer import Analyzer, analyze

__version__ = "0.2.0"
__all__ = [
    "ATTRIBUTES",
    "EXPRESSIONS",
    "Age",
    "Analyzer",
    "DatasetError",
    "Face",
    "MienError",
    "ModelError",
    "PictureError",
    "Probabilities",
    "Result",
    "Sex",
    "UsageError",
    "analyze",
]


def __getattr__(name: str) -> Any:
    # ONNX Runtime loads on first use, so that `mien --help` is quick.
    if name in ("Analyzer", "analyze"):
        from mien.analysis import analyzer

        return getattr(analyzer, name)
    raise AttributeError(f"module 'mien' has no attribute {name!r}")
