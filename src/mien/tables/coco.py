"""Results in COCO's format for boxes and keypoints."""

import json
import shutil
from collections.abc import Iterable
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import mien
from mien.results import Face, Result
from mien.results.face import ANSWERS
from mien.results.rows import Columns, Row, face_rows, picture_row

# The lines of the 68 landmarks. COCO counts keypoints from 1.
_OPEN_LINES = (range(1, 18), range(18, 23), range(23, 28), range(28, 32), range(32, 37))
_CLOSED_LINES = (range(37, 43), range(43, 49), range(49, 61), range(61, 69))
_UNSEEN, _VISIBLE = 1, 2
_IN_OWN_FIELDS = {
    *picture_row(Result(None)),
    *(column for name in ("box", "score", "landmarks") for column in ANSWERS[name].columns()),
}


def write_coco(results: Iterable[Result], columns: Columns, path: Path) -> None:
    info = {"description": "Faces that a model has labelled", "version": f"Mien {mien.__version__}"}
    head = {"info": info, "licenses": [], "categories": [_category("landmark_0_x" in columns)]}
    attributes = [name for name in columns if name not in _IN_OWN_FIELDS]
    face_ids = count(1)
    # The annotations wait in a file, so that memory stays flat.
    with open(path, "w") as file, TemporaryFile("w+", dir=path.parent) as waiting:
        file.write(json.dumps(head).removesuffix("}") + ', "images": [')
        for image_id, result in enumerate((one for one in results if not one.error), 1):
            _append(file, {"id": image_id, **_image(result)})
            for face, row in zip(result.faces, face_rows(result), strict=True):
                ids = {"id": next(face_ids), "image_id": image_id, "category_id": 1}
                _append(waiting, ids | _annotation(result, face, row, attributes))
        file.write('\n], "annotations": [')
        waiting.seek(0)
        shutil.copyfileobj(waiting, file)
        file.write("\n]}\n")


def _append(file: IO[str], item: dict[str, Any]) -> None:
    file.write(("\n" if item["id"] == 1 else ",\n") + json.dumps(item, separators=(",", ":")))


def _category(has_landmarks: bool) -> dict[str, Any]:
    category: dict[str, Any] = {"id": 1, "name": "face", "supercategory": "person"}
    if has_landmarks:
        lines = [*_OPEN_LINES, *([*line, line[0]] for line in _CLOSED_LINES)]
        category["keypoints"] = [f"landmark_{point}" for point in range(68)]
        category["skeleton"] = [pair for line in lines for pair in pairwise(line)]
    return category


def _image(result: Result) -> dict[str, Any]:
    moment = {} if result.frame is None else {"frame": result.frame, "time": result.time}
    return {"file_name": result.source, "width": result.width, "height": result.height, **moment}


def _annotation(result: Result, face: Face, row: Row, attributes: list[str]) -> dict[str, Any]:
    x1, y1, x2, y2 = face.box
    width, height = round(x2 - x1, 1), round(y2 - y1, 1)
    annotation: dict[str, Any] = {
        "bbox": [x1, y1, width, height],
        "area": round(width * height, 1),
        "iscrowd": 0,
        "segmentation": [],
        "score": face.score,
    }
    if face.landmarks:
        annotation["num_keypoints"] = len(face.landmarks)
        annotation["keypoints"] = keypoints = []
        for x, y in face.landmarks:
            is_inside = 0 <= x <= (result.width or 0) and 0 <= y <= (result.height or 0)
            keypoints += [x, y, _VISIBLE if is_inside else _UNSEEN]
    cells = {name: row[name] for name in attributes if row.get(name) is not None}
    return annotation | {"attributes": cells}
