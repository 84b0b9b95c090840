"""Writing results in the format that a file's name asks for."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from itertools import batched, chain, groupby
from pathlib import Path

from mien.errors import UsageError, needs_extra
from mien.results import Result
from mien.results.answers import Cell
from mien.results.rows import Columns, Row, rows

Writer = Callable[[Iterable[Result], Columns, Path], None]

_ROWS_A_GROUP = 4096


def json_line(result: Result) -> str:
    return json.dumps(result.to_dict(), separators=(",", ":")) + "\n"


def writer_for(path: Path) -> Writer:
    """The writer that a file's extension asks for. It fails now, and not after the run."""
    match path.suffix.lower():
        case ".jsonl":
            return lambda results, columns, to: _write_lines(map(json_line, results), to)
        case ".csv":
            return lambda results, columns, to: write_csv(
                columns, (map(row.get, columns) for row in rows(results)), to
            )
        case ".parquet":
            with needs_extra("parquet", "Parquet"):
                import pyarrow.parquet  # noqa: F401
            return lambda results, columns, to: write_parquet(rows(results), columns, to)
        case ".txt":
            return lambda results, columns, to: _write_lines(_path_lines(results), to)
        case ".json" if path.name.lower().endswith(".coco.json"):
            from mien.tables.coco import write_coco

            return write_coco
    raise UsageError(
        f"cannot tell the format of {path}; "
        "end it in .html, .txt, .coco.json, .jsonl, .csv or .parquet"
    )


def _path_lines(results: Iterable[Result]) -> Iterable[str]:
    """A video's many frames give one line."""
    return (f"{path}\n" for path, _ in groupby(one.source for one in results if not one.error))


def write_csv(names: Iterable[str], table: Iterable[Iterable[Cell]], path: Path) -> None:
    _write_lines((csv_line(row) + "\r\n" for row in chain([names], table)), path)


def csv_line(cells: Iterable[Cell]) -> str:
    # Quoted text stays in one cell even where a spreadsheet splits at semicolons.
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_STRINGS, lineterminator="").writerow(map(_guarded, cells))
    return line.getvalue()


def _guarded(cell: Cell) -> Cell:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@", "'"))
    return f"'{cell}" if is_formula else cell


def _write_lines(lines: Iterable[str], path: Path) -> None:
    # A listed path keeps its own bytes, whether they are UTF-8 or not.
    with open(path, "w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        file.writelines(lines)


def write_parquet(
    table: Iterable[Row], columns: Columns, path: Path, notes: Callable[[], dict[str, str]] = dict
) -> None:
    """`notes` is asked for the file's metadata once the rows are written."""
    import pyarrow
    import pyarrow.parquet

    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64()}
    schema = pyarrow.schema({name: types[kind] for name, kind in columns.items()})
    waiting = (list(map(row.get, columns)) for row in table)
    with open(path, "wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for group in batched(waiting, _ROWS_A_GROUP, strict=False):
            writer.write_table(pyarrow.table(list(zip(*group, strict=True)), schema=schema))
        writer.add_key_value_metadata(notes())
