"""Results as flat rows with plain column names, for tables and for `--where`."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from mien.analysis.custom import CustomModel
from mien.errors import UsageError
from mien.results import ATTRIBUTES, EXPRESSIONS, Face, Result

Value = str | float | None

_PICTURE_COLUMNS: dict[str, type] = {"source": str, "width": int, "height": int, "error": str}
_VIDEO_COLUMNS: dict[str, type] = {"frame": int, "time": float, "track": int}
_NUMBERS = ("x1", "y1", "x2", "y2", "score", "age", "age_low", "age_high", "female")
_LANDMARKS = [f"landmark_{point}_{axis}" for point in range(68) for axis in "xy"]

COLUMNS: dict[str, type] = {
    **_PICTURE_COLUMNS,
    **_VIDEO_COLUMNS,
    **dict.fromkeys(_NUMBERS, float),
    "expression": str,
    **dict.fromkeys([*EXPRESSIONS, *ATTRIBUTES, *_LANDMARKS], float),
}


def columns_with(models: Iterable[CustomModel], video: bool = True) -> dict[str, type]:
    """`COLUMNS`, and then `model.label` for each answer of the custom models.

    A table of pictures alone goes without the columns of `video`.
    """
    names = [encodable(f"{model.name}.{key}") or "" for model in models for key in model.keys]
    if len(set(names)) < len(names):
        raise UsageError("two models' answers would share a column; rename one of the files")
    kept = {name: kind for name, kind in COLUMNS.items() if video or name not in _VIDEO_COLUMNS}
    return kept | dict.fromkeys(names, float)


def face_row(result: Result, face: Face, video: bool = True) -> list[Value]:
    """One face's values, in the order of the columns."""
    return [
        *_place(result, face.track, video),
        *face.box,
        face.score,
        face.age.years,
        face.age.low,
        face.age.high,
        face.sex.female,
        face.expression.likeliest,
        *face.expression.values(),
        *face.attributes.values(),
        *chain.from_iterable(face.landmarks),
        *(value for answers in face.custom.values() for value in answers.values()),
    ]


def rows(result: Result, columns: Mapping[str, type]) -> Iterator[list[Value]]:
    """One row a face, or one for a picture that has none."""
    video = "frame" in columns
    for face in result.faces:
        yield face_row(result, face, video)
    if not result.faces:
        place = _place(result, None, video)
        yield place + [None] * (len(columns) - len(place))


def _place(result: Result, track: int | None, video: bool) -> list[Value]:
    source, error = encodable(result.source), encodable(result.error)
    moment = (result.frame, result.time, track) if video else ()
    return [source, result.width, result.height, error, *moment]


def encodable(text: str | None) -> str | None:
    """A file's name may hold bytes that are not UTF-8."""
    return text and text.encode(errors="backslashreplace").decode()
