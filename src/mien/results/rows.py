"""Results as flat rows with plain column names, for tables and for `--where`."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from mien.errors import UsageError
from mien.results.answers import Cell
from mien.results.face import ANSWERS, COLUMN_ORDER, DEFAULT_ANSWERS, Face
from mien.results.result import Result
from mien.text import encodable

Columns = Mapping[str, type]
Row = dict[str, Cell]

_PICTURE_COLUMNS: dict[str, type] = {"source": str, "width": int, "height": int, "error": str}
_VIDEO_COLUMNS: dict[str, type] = {"frame": int, "time": float, "track": int}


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
    return columns | dict.fromkeys(names, float)


def face_row(result: Result, face: Face) -> Row:
    row = _picture_row(result) | {"track": face.track}
    for _, answer, value in face.answers():
        row |= answer.cells(value)
    for model, labels in face.custom.items():
        row |= {_custom_column(model, label): number for label, number in labels.items()}
    return row


def rows(results: Iterable[Result]) -> Iterator[Row]:
    """One row a face, or one for a picture that has none. A row lacks what it has no value for."""
    for result in results:
        yield from [face_row(result, face) for face in result.faces] or [_picture_row(result)]


def _picture_row(result: Result) -> Row:
    return {
        "source": result.source and encodable(result.source),
        "width": result.width,
        "height": result.height,
        "error": result.error and encodable(result.error),
        "frame": result.frame,
        "time": result.time,
    }


def _custom_column(model: str, label: str) -> str:
    return encodable(f"{model}.{label}")
