"""Mien describes the faces in photos and videos: landmarks, attributes, expression, age, sex."""

import importlib
from typing import TYPE_CHECKING, Any

from mien.errors import DatasetError, MienError, ModelError, PictureError, UsageError

if TYPE_CHECKING:
    from mien.analysis.analyzer import Analyzer, analyze
    from mien.analysis.blurring import blur
    from mien.analysis.live import LiveTracker
    from mien.results import (
        ATTRIBUTES,
        BLENDSHAPES,
        EXPRESSIONS,
        Age,
        Eyes,
        Face,
        Pose,
        Probabilities,
        Quality,
        Result,
        Sex,
    )
    from mien.tables.data_frame import to_pandas

__version__ = "0.3.0"
__all__ = [
    "ATTRIBUTES",
    "BLENDSHAPES",
    "EXPRESSIONS",
    "Age",
    "Analyzer",
    "DatasetError",
    "Eyes",
    "Face",
    "LiveTracker",
    "MienError",
    "ModelError",
    "PictureError",
    "Pose",
    "Probabilities",
    "Quality",
    "Result",
    "Sex",
    "UsageError",
    "analyze",
    "blur",
    "to_pandas",
]

# Each name loads on first use, so that `mien --help` is quick. The rest are in `mien.results`.
_MODULES = {
    "Analyzer": "mien.analysis.analyzer",
    "LiveTracker": "mien.analysis.live",
    "analyze": "mien.analysis.analyzer",
    "blur": "mien.analysis.blurring",
    "to_pandas": "mien.tables.data_frame",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'mien' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES.get(name, "mien.results")), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
