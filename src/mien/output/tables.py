"""Writing results as JSON Lines, CSV or Parquet."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from mien.errors import UsageError, needs_extra
from mien.output.rows import Value, rows
from mien.results import Result

Writer = Callable[[Iterable[Result], Mapping[str, type], Path], None]

_ROWS_A_GROUP = 4096


def json_line(result: Result) -> str:
    return json.dumps(result.to_dict(), separators=(",", ":")) + "\n"


def writer_for(path: Path) -> Writer:
    """The writer that a file's extension asks for. It fails now, and not after the run."""
    match path.suffix.lower():
        case ".jsonl":
            return _write_jsonl
        case ".csv":
            return _write_csv
        case ".parquet":
            with needs_extra("parquet", "Parquet"):
                import pyarrow.parquet  # noqa: F401
            return write_parquet
    raise UsageError(f"cannot tell the format of {path}; end it in .html, .jsonl, .csv or .parquet")


def _all_rows(results: Iterable[Result], columns: Mapping[str, type]) -> Iterator[list[Value]]:
    return (row for result in results for row in rows(result, columns))


def _write_jsonl(results: Iterable[Result], columns: Mapping[str, type], path: Path) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        file.writelines(map(json_line, results))


def _write_csv(results: Iterable[Result], columns: Mapping[str, type], path: Path) -> None:
    write_csv(columns, _all_rows(results, columns), path)


def write_csv(names: Iterable[str], table: Iterable[Sequence[Value]], path: Path) -> None:
    import csv

    with open(path, "w", encoding="utf-8", newline="") as file:
        # Quoted text stays in one cell even where a spreadsheet splits at semicolons.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for row in chain([names], table):
            writer.writerow([_inert(value) if isinstance(value, str) else value for value in row])


def _inert(text: str) -> Value:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@", "'")) else text


def write_parquet(
    results: Iterable[Result],
    columns: Mapping[str, type],
    path: Path,
    notes: Callable[[], dict[str, str]] = dict,
) -> None:
    """`notes` is asked for the file's metadata once the results are written."""
    import pyarrow
    import pyarrow.parquet

    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64()}
    schema = pyarrow.schema({name: types[kind] for name, kind in columns.items()})
    waiting = _all_rows(results, columns)
    with open(path, "wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while group := list(islice(waiting, _ROWS_A_GROUP)):
            writer.write_table(pyarrow.table(list(zip(*group, strict=True)), schema=schema))
        writer.add_key_value_metadata(notes())
