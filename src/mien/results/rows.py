"""Results as flat rows with plain column names, for tables and for `--where`."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from mien.errors import UsageError
from mien.results.answers import Cell
from mien.results.face import ANSWERS, COLUMN_ORDER, DEFAULT_ANSWERS, Face
from mien.results.result import Result
from mien.text import encodable

Columns = Mapping[str, type]
Row = dict[str, Cell]

_PICTURE_COLUMNS: dict[str, type] = {"source": str, "width": int, "height": int, "error": str}
_VIDEO_COLUMNS: dict[str, type] = {"frame": int, "time": float, "track": int}
PLACE_COLUMNS: dict[str, type] = {"face": int, "faces": int, "size": float, "relative_size": float}


def table_columns(
    answers: Collection[str] = DEFAULT_ANSWERS,
    custom: Mapping[str, Iterable[str]] | None = None,
    video: bool = True,
) -> dict[str, type]:
    """The type of each column. `custom` holds the labels of each of the user's models."""
    columns = _PICTURE_COLUMNS | (_VIDEO_COLUMNS if video else {})
    for name in COLUMN_ORDER:
        columns |= ANSWERS[name].columns() if name in answers else {}
    names = [_custom_column(model, key) for model, keys in (custom or {}).items() for key in keys]
    if len(set(names)) < len(names):
        raise UsageError("two models' answers would share a column; rename one of the files")
    return columns | dict.fromkeys(names, float) | PLACE_COLUMNS


def rows(results: Iterable[Result]) -> Iterator[Row]:
    """One row a face, or one for a picture that has none. A row lacks what it has no value for."""
    for result in results:
        yield from face_rows(result) or [
            picture_row(result) | {"faces": None if result.error else 0}
        ]


def face_rows(result: Result) -> list[Row]:
    pairs = zip(result.faces, result.extra_cells or places(result.faces), strict=True)
    return [{**picture_row(result), **_face_cells(face), **extra} for face, extra in pairs]


def places(faces: Sequence[Face]) -> list[Row]:
    """How each face stands among all those of its picture."""
    sizes = [round(max(x2 - x1, y2 - y1), 1) for x1, y1, x2, y2 in (face.box for face in faces)]
    largest = max(sizes, default=0) or 1
    return [
        {
            "face": number,
            "faces": len(faces),
            "size": size,
            "relative_size": round(size / largest, 4),
        }
        for number, size in enumerate(sizes, 1)
    ]


def picture_row(result: Result) -> Row:
    return {
        "source": result.source and encodable(result.source),
        "width": result.width,
        "height": result.height,
        "error": result.error and encodable(result.error),
        "frame": result.frame,
        "time": result.time,
    }


def _face_cells(face: Face) -> Row:
    row: Row = {"track": face.track}
    for _, answer, value in face.answers():
        row |= answer.cells(value)
    for model, labels in face.custom.items():
        row |= {_custom_column(model, label): number for label, number in labels.items()}
    return row


def _custom_column(model: str, label: str) -> str:
    return encodable(f"{model}.{label}")
