"""Face space: models of shape and appearance, and averages and morphs of photos."""

import importlib
from typing import Any

# Each name is imported when it is first used, so that a morph does not wait for scikit-learn.
_HOMES = {
    "AppearanceAutoencoder": "autoencoders",
    "ShapeAutoencoder": "autoencoders",
    "average": "blending",
    "morph": "blending",
    "Coder": "coder",
    "FaceSpace": "combined",
    "Faces": "faces",
    "discriminate": "fisher",
    "Eigenfaces": "linear",
    "ShapeModes": "linear",
    "FaceReader": "reading",
    "load": "storage",
    "save": "storage",
    "Warp": "warp",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
