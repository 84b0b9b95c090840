"""A user's CSV file: one column of picture paths, and any number of label columns."""

import csv
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mien.datasets.cells import UNKNOWN, tidy, to_label, unknown_note, value_of
from mien.datasets.dataset import SPLIT_NAMES, Dataset, column, label_name
from mien.errors import DatasetError
from mien.media.formats import PICTURE_SUFFIXES

_PATH_HEADERS = re.compile(
    r"(?:(?:image|img|picture|photo|file|source)_?)?(?:file_?)?(?:path|name)?"
)
_NEVER_LABELS = re.compile(r"split|identity|(?:.*_)?(?:race|ethnic|ethnicity)(?:_.*)?")
_PICTURE_ON_A_LATER_LINE = re.compile(
    rf"\n.*(?:{'|'.join(map(re.escape, PICTURE_SUFFIXES))})\b", re.IGNORECASE
)

_Row = tuple[int, list[str]]


def read(path: Path) -> Dataset:
    try:
        return _read(path)
    except UnicodeDecodeError as error:
        raise DatasetError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    except DatasetError as error:
        raise DatasetError(f"{path}: {error}") from error


def _read(path: Path) -> Dataset:
    headers, rows = _table(path.read_text(encoding="utf-8-sig"))
    path_index = _path_column(headers, rows)
    rows = _distinct(rows, path_index, path.parent)
    lines = [line for line, _ in rows]
    columns = {
        name: [cells[index] for _, cells in rows]
        for index, name in enumerate(headers)
        if name and index != path_index
    }
    for name in columns.keys() & {"split", "identity"}:
        columns[name] = ["" if cell in UNKNOWN else cell for cell in columns[name]]
    labels, unusable = {}, {}
    for name, cells in columns.items():
        if not _NEVER_LABELS.fullmatch(name):
            try:
                labels[name] = to_label(name, cells, lines)
            except DatasetError as error:
                unusable[name] = f"{path}: {error}"
    notes = {
        name: note
        for name, label in labels.items()
        if label.classes and (note := unknown_note(name, columns[name], lines))
    }
    return Dataset(
        name=path.name,
        paths=column(cells[path_index] for _, cells in rows),
        splits=column(map(_split, columns.get("split", [""] * len(rows)), lines, strict=False)),
        labels=labels,
        groups={name: column(cells) for name, cells in columns.items()},
        unusable=unusable,
        notes=notes,
        official=False,
        lines=np.array(lines),
    )


def _table(text: str) -> tuple[list[str], list[_Row]]:
    """The header and the numbered rows, under whichever separator sets the pictures apart."""

    def fit(separator: str) -> tuple[int, int]:
        rows = [cells for _, cells in _records(text, separator) if any(cells)]
        pictures = sum(len(cells) > 1 and any(map(_names_a_picture, cells)) for cells in rows)
        return pictures, sum(len(cells) == len(rows[0]) > 1 for cells in rows)

    records = list(_records(text, max(",;\t|", key=fit)))
    for line, cells in records:
        swallows = any(_PICTURE_ON_A_LATER_LINE.search(cell) for cell in cells if "\n" in cell)
        if swallows or (cells and line == len(records)):
            raise DatasetError(f'row {line} opens a quote (") and does not close it')
    rows = [row for row in records if any(row[1])]
    # A title above the header fills one cell.
    start = next(
        (index for index, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), None
    )
    if start is None or start + 1 == len(rows):
        raise DatasetError("it needs a header, and rows with a picture's path and a label")
    (header_line, names), *rows = rows[start:]
    if any(map(_names_a_picture, names)):
        raise DatasetError(f"row {header_line} names a picture, where a header should be")
    headers = [label_name(name) for name in names]
    for name in filter(None, headers):
        if headers.count(name) > 1:
            raise DatasetError(f"row {header_line} has two columns named {name!r}")
    for line, cells in rows:
        # A table's row numbers, as pandas saves them, are a first column with no name.
        if any(cells[len(headers) :]) or any(
            cell for name, cell in zip(headers[1:], cells[1:], strict=False) if not name
        ):
            raise DatasetError(f"row {line} has a value in a column with no header")
    repeats = [name.lower() for name in names]
    return headers, [
        (line, (cells + [""] * len(headers))[: len(headers)])
        for line, cells in rows
        if [cell.lower() for cell in cells] != repeats
    ]


def _records(text: str, separator: str) -> Iterator[_Row]:
    """Rows as a spreadsheet numbers them. The last is empty unless a quote is left open."""
    reader = csv.reader(io.StringIO(text + "\n\n"), delimiter=separator, skipinitialspace=True)
    line = 0
    try:
        for line, cells in enumerate(reader, 1):
            yield line, [cell.strip() for cell in cells]
    except csv.Error:
        # In a long file, the open quote's cell outgrows the reader's limit before the end.
        yield line + 1, ['"']


def _names_a_picture(cell: str) -> bool:
    return os.path.splitext(cell)[1].lower() in PICTURE_SUFFIXES


def _path_column(headers: list[str], rows: list[_Row]) -> int:
    columns = range(len(headers))
    filled = [index for index in columns if any(_names_a_picture(row[index]) for _, row in rows)]
    named = [
        index
        for index in filled or columns
        if headers[index] and _PATH_HEADERS.fullmatch(headers[index])
    ]
    for candidates in (filled, named, [index for index in named if headers[index] == "path"]):
        if len(candidates) == 1:
            return candidates[0]
    raise DatasetError("cannot tell which column holds the pictures' paths; name it 'path'")


def _distinct(rows: list[_Row], path_index: int, folder: Path) -> list[_Row]:
    """The rows with tidy cells and usable paths, and each picture once."""
    by_picture: dict[str, _Row] = {}
    for line, raw in rows:
        if not raw[path_index]:
            raise DatasetError(f"row {line} has no picture's path")
        cells = [tidy(cell) for cell in raw]
        picture = cells[path_index] = _resolve(raw[path_index], folder)
        if not (_names_a_picture(picture) or os.path.isfile(picture)):
            raise DatasetError(f"row {line} has {raw[path_index]!r} where a picture's path belongs")
        earlier_line, earlier = by_picture.setdefault(picture, (line, cells))
        if earlier != cells and list(map(value_of, earlier)) != list(map(value_of, cells)):
            raise DatasetError(f"rows {earlier_line} and {line} disagree about {raw[path_index]}")
    return list(by_picture.values())


def _resolve(cell: str, folder: Path) -> str:
    """A path is relative to the file or else, as `mien analyze` writes it, to where one stands."""
    places = [
        os.path.join(base, spelling)
        for base in (folder, "")
        for spelling in (cell.replace("\\", "/"), cell)
    ]
    return str(Path(next(filter(os.path.isfile, places), places[0])))


def _split(cell: str, line: int) -> str:
    if cell and cell not in SPLIT_NAMES:
        raise DatasetError(f"row {line} has the split {cell!r}; use train, val or test")
    return SPLIT_NAMES.get(cell, "")
