"""The one class that runs every model file."""

import hashlib
import os
import zlib
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from mien.errors import ModelError
from mien.geometry import Array, Crop
from mien.media.crop import cut_all
from mien.models.card import CARD_KEY, Card
from mien.models.probability import calibrated_logits
from mien.models.runtime import open_session

WEIGHTS = Path(__file__).with_name("weights")
# The `features` of a shipped network start with this many from its last layer.
LAST_FEATURES = 960
# Larger batches fall out of the processor's cache.
_BATCH = 8


class Model:
    """An ONNX graph from RGB bytes (batch, height, width, 3) to logits, with its card."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        try:
            self.content = self.path.read_bytes()
        except OSError as error:
            raise ModelError(f"cannot read the model {path}: {error.strerror}") from error
        try:
            self._session = open_session(self.content)
        # ONNX Runtime's errors share no base class.
        except Exception as error:
            if "external data" in str(error).lower():
                raise ModelError(
                    f"{path} keeps weights in other files (ONNX external data), "
                    "but a model must be one file"
                ) from error
            raise ModelError(f"{path} is damaged, or not an ONNX model") from error
        metadata = self._session.get_modelmeta().custom_metadata_map
        if CARD_KEY not in metadata:
            raise ModelError(f"{path} is an ONNX model, but not one of Mien's")
        try:
            self.card = Card.from_json(metadata[CARD_KEY])
        except (ModelError, ValueError, LookupError, TypeError) as error:
            raise ModelError(f"cannot use {path}: {error}") from error
        self._outputs = [output.name for output in self._session.get_outputs()]

    @property
    def crop(self) -> Crop:
        if self.card.crop is None:
            raise ModelError(f"{self.path} detects faces, and does not classify them")
        return self.card.crop

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def verify(self) -> None:
        """Damaged weights still run, so only the checksum can tell."""
        if b"%08x" % zlib.crc32(self.content[:-8]) != self.content[-8:]:
            raise ModelError(f"{self.path} is damaged or was edited: its checksum does not match")

    def run(self, pixels: Array) -> dict[str, Array]:
        """Every output of the graph, before calibration."""
        outputs = self._session.run(self._outputs, {"pixels": pixels})
        return dict(zip(self._outputs, outputs, strict=True))

    def run_on(self, image: Image.Image, frames: Array) -> dict[str, Array]:
        """The same, for the faces in `frames`."""
        batches = [
            self.run(cut_all(image, frames[start : start + _BATCH], self.crop))
            for start in range(0, len(frames), _BATCH)
        ]
        return {name: np.concatenate([batch[name] for batch in batches]) for name in self._outputs}

    def calibrate(self, outputs: Mapping[str, Array]) -> dict[str, Array]:
        """The calibrated logits of each head."""
        return calibrated_logits(self.card.heads, outputs)


@cache
def shipped(network: str) -> Model:
    """The detector, face, portrait or eye network, loaded once a process."""
    return Model(WEIGHTS / f"{network}.onnx")
