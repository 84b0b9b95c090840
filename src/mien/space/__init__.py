"""Face space: models of shape and appearance, and averages and morphs of photos."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mien.space.autoencoders import AppearanceAutoencoder as AppearanceAutoencoder
    from mien.space.autoencoders import ShapeAutoencoder as ShapeAutoencoder
    from mien.space.blending import average as average
    from mien.space.blending import morph as morph
    from mien.space.coder import Coder as Coder
    from mien.space.combined import FaceSpace as FaceSpace
    from mien.space.faces import Faces as Faces
    from mien.space.fisher import discriminate as discriminate
    from mien.space.linear import Eigenfaces as Eigenfaces
    from mien.space.linear import ShapeModes as ShapeModes
    from mien.space.reading import FaceReader as FaceReader
    from mien.space.storage import load as load
    from mien.space.storage import save as save
    from mien.space.warp import Warp as Warp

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


def __dir__() -> list[str]:
    return __all__


# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
