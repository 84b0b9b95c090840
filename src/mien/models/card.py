"""What a model file says about itself, in its ONNX metadata."""

import base64
import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from mien.errors import ModelError
from mien.geometry import Array, Crop

FORMAT_VERSION = 1
CARD_KEY = "mien"
CHECKSUM_KEY = "mien.crc32"
_HASH_BYTES = 6


@dataclass(frozen=True)
class OutputHead:
    """One answer of the graph. Its calibrated logits are `scale` * output + `bias`.

    By `kind`, the output holds: one logit for each yes/no label; one for each class; one for each
    year of age; landmarks as fractions of the crop; or the detector's cells. Heads with `labels`
    may share an output, in which each starts at its `first` column.
    """

    name: str
    kind: Literal["yes_no", "classes", "years", "points", "cells"]
    output: str
    labels: tuple[str, ...] = ()
    first: int = 0
    scale: tuple[float, ...] = (1.0,)
    bias: tuple[float, ...] = (0.0,)

    @property
    def columns(self) -> slice:
        return slice(self.first, self.first + len(self.labels) if self.labels else None)

    def calibrated(self, output: Array) -> Array:
        columns, scale, bias = self._calibration
        return output[:, columns] * scale + bias

    @cached_property
    def _calibration(self) -> tuple[slice, Array, Array]:
        return self.columns, np.array(self.scale), np.array(self.bias)


@dataclass(frozen=True)
class Shortcut:
    """Says that the graph is the network with hash `base`, and then one linear layer.

    `layer` is that layer's little-endian float32 weights in base64, with the bias as the last row.
    """

    base: str
    layer: str


@dataclass(frozen=True)
class Card:
    """`crop` is None for the detector, which reads whole pictures.

    `aligned_by` names the points that place the crop, and `pictures` is `pack_hashes` of the
    pictures that the model learnt from.
    """

    method: str
    crop: Crop | None
    heads: tuple[OutputHead, ...]
    training_data: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    aligned_by: Literal["detector", "landmarks"] = "landmarks"
    pictures: str = ""
    shortcut: Shortcut | None = None

    def picture_hashes(self) -> set[bytes]:
        packed = base64.b64decode(self.pictures)
        return {packed[start : start + _HASH_BYTES] for start in range(0, len(packed), _HASH_BYTES)}

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> "Card":
        fields = _with_tuples(json.loads(text))
        if (version := fields.pop("format")) > FORMAT_VERSION:
            raise ModelError(f"it has format {version}, newer than {FORMAT_VERSION}; upgrade Mien")
        fields["crop"] = fields["crop"] and Crop(**fields["crop"])
        fields["heads"] = tuple(OutputHead(**_with_tuples(head)) for head in fields["heads"])
        fields["shortcut"] = fields["shortcut"] and Shortcut(**fields["shortcut"])
        return cls(**fields)


def picture_hash(path: str) -> bytes:
    """The start of a file's SHA-256, or nothing if it cannot be read."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return b""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()[:_HASH_BYTES]


def pack_hashes(hashes: Iterable[bytes]) -> str:
    return base64.b64encode(b"".join(sorted(set(hashes)))).decode()


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in dict(fields).items()
    }
