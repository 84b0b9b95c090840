"""Results as a pandas DataFrame."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from mien.errors import needs_extra
from mien.results import Result
from mien.results.face import DEFAULT_ANSWERS
from mien.results.rows import rows, table_columns

if TYPE_CHECKING:
    import pandas

# These two can hold a missing value.
_DTYPES = {str: "string", int: "Int64", float: "float64"}


def to_pandas(results: Iterable[Result] | Result) -> "pandas.DataFrame":
    """The table that `-o faces.csv` holds: one row a face, and one for a picture with none."""
    with needs_extra("pandas", "mien.to_pandas"):
        import pandas

    many = [results] if isinstance(results, Result) else list(results)
    faces = [face for result in many for face in result.faces]
    columns = table_columns(
        answers={name for face in faces for name, *_ in face.answers()} or DEFAULT_ANSWERS,
        custom={model: labels for face in faces for model, labels in face.custom.items()},
        video=any(result.frame is not None for result in many),
    )
    table = pandas.DataFrame(
        (list(map(row.get, columns)) for row in rows(many)), columns=[*columns]
    )
    return table.astype({name: _DTYPES[kind] for name, kind in columns.items()})
