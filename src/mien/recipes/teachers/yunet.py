"""YuNet, a second opinion on where the faces of unlabelled photos are."""

from pathlib import Path

import numpy as np
from PIL import Image

from mien.analysis.detections import Detections
from mien.geometry import STRIDES, cells
from mien.models.runtime import open_session


class YuNet:
    """Runs `yunet_n_dynamic.onnx` from the libfacedetection.train repository."""

    def __init__(self, path: Path) -> None:
        self._session = open_session(path.read_bytes())

    def detect(self, image: Image.Image, side: int, least_score: float) -> Detections:
        """Faces in the picture's own pixels, found with its longer side at `side`."""
        scale, margin = side / max(image.size), 32
        size = np.round(np.multiply(image.size, scale)).astype(int)
        width, height = (size + 2 * margin + 31) // 32 * 32
        canvas = Image.new("RGB", (width, height))
        canvas.paste(image.resize(tuple(size), Image.Resampling.BILINEAR), (margin, margin))
        planes = np.asarray(canvas)[None, :, :, ::-1].transpose(0, 3, 1, 2).astype(np.float32)
        outputs = self._session.run(None, {"input": planes})
        classes, objects, extents, points = (
            np.concatenate(outputs[start : start + len(STRIDES)], axis=1)[0]
            for start in range(0, len(outputs), len(STRIDES))
        )
        scores = np.sqrt(classes * objects)[:, 0]
        chosen = scores > least_score
        grid = cells(width, height)[chosen, None]
        centres, halves = extents[chosen, None, :2], np.exp(extents[chosen, None, 2:]) / 2
        parts = [centres - halves, centres + halves, points[chosen].reshape(-1, 5, 2)]
        # YuNet counts in cells, from a cell's corner.
        shapes = (np.concatenate(parts, axis=1) - 0.5) * grid[..., 2:] + grid[..., :2]
        return Detections(scores[chosen], shapes).merged().moved(1 / scale, -margin)
