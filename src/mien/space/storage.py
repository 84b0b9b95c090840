"""The face-space file: a ZIP archive of one JSON record, NumPy arrays and ONNX graphs."""

import io
import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

import mien
from mien.errors import ModelError, UsageError
from mien.files import replacing
from mien.space.autoencoders import AppearanceAutoencoder, ShapeAutoencoder
from mien.space.coder import Part
from mien.space.combined import FaceSpace
from mien.space.linear import Eigenfaces, ShapeModes

FORMAT = "mien face space"
VERSION = 1

_RECORD = "space.json"
_SPREAD = ("centre.npy", "covariance.npy")
_LINEAR = (*_SPREAD, "mean.npy", "components.npy")
_NEURAL = (*_SPREAD, "mean.npy", "encoder.onnx", "decoder.onnx")
_WHOLE = (*_SPREAD, "mean_shape.npy", "triangles.npy", "mask.npy")
# Each member holds the fitted attribute of its name.
_KINDS: dict[str, tuple[type[Part], tuple[str, ...]]] = {
    "eigenfaces": (Eigenfaces, _LINEAR),
    "shape_modes": (ShapeModes, _LINEAR),
    "appearance_autoencoder": (AppearanceAutoencoder, _NEURAL),
    "shape_autoencoder": (ShapeAutoencoder, _NEURAL),
}


def save(space: FaceSpace, path: str | os.PathLike[str]) -> None:
    """Write a fitted space, in place of any file that is there."""
    record: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "mien": mien.__version__,
        "masked": space.masked,
        "directions": {key: row.tolist() for key, row in space.directions_.items()},
    }
    members = {name: getattr(space, _attribute(name)) for name in _WHOLE}
    for role, part in (("shape", space.shape_), ("appearance", space.appearance_)):
        kind = next((kind for kind, (made, _) in _KINDS.items() if type(part) is made), None)
        if kind is None:
            raise UsageError(f"a face-space file cannot hold a {type(part).__name__}")
        record[role] = {"kind": kind, "settings": part.get_params()}
        members |= {f"{role}/{name}": getattr(part, _attribute(name)) for name in _KINDS[kind][1]}
    members = {_RECORD: json.dumps(record, default=np.generic.item).encode()} | members
    with replacing(Path(path)) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, content in members.items():
            with archive.open(name, "w", force_zip64=True) as file:
                if isinstance(content, bytes):
                    file.write(content)
                else:
                    np.save(file, content, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> FaceSpace:
    with open(path, "rb") as file:
        try:
            space = _read(zipfile.ZipFile(file))
            # Parts that do not fit together fail here, and not in the middle of some work.
            space.encode(space.sample())
        except ModelError as error:
            raise ModelError(f"cannot use {path}: {error}") from error
        # The errors of ZIP, NumPy and ONNX Runtime share no base class.
        except Exception as error:
            raise ModelError(f"{path} is damaged, or not a face space") from error
    return space


def _read(archive: zipfile.ZipFile) -> FaceSpace:
    # With nothing compressed, a small file cannot unpack to a huge one.
    if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
        raise ModelError("it is a compressed archive, which no face space is")
    record = json.loads(archive.read(_RECORD))
    if record["format"] != FORMAT:
        raise ModelError("it is not a face space")
    if record["version"] > VERSION:
        raise ModelError(
            f"it has format {record['version']}, and this Mien reads up to {VERSION}; update Mien"
        )

    def fill(model: object, folder: str, names: tuple[str, ...]) -> None:
        for name in names:
            # Reading a member whole checks its CRC.
            content: Any = archive.read(folder + name)
            if name.endswith(".npy"):
                content = np.load(io.BytesIO(content), allow_pickle=False)
            setattr(model, _attribute(name), content)

    space = FaceSpace(masked=record["masked"])
    for role in ("shape", "appearance"):
        made, names = _KINDS[record[role]["kind"]]
        settings = record[role]["settings"]
        setattr(space, role, made(**settings))
        setattr(space, f"{role}_", part := made(**settings))
        fill(part, f"{role}/", names)
    fill(space, "", _WHOLE)
    space.directions_ = {
        key: np.array(row, np.float32).reshape(space.centre_.shape)
        for key, row in record["directions"].items()
    }
    return space


def _attribute(member: str) -> str:
    return f"{Path(member).stem}_"
