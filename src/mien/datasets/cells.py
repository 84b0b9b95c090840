"""From a column of a label file, as people type it, to a label."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from mien.datasets.dataset import Label
from mien.errors import DatasetError
from mien.geometry import Array

UNKNOWN = {"", "?", "-", "na", "n/a", "#n/a", "nan", "null"}
_YES_WORDS, _NO_WORDS = {"yes", "true"}, {"no", "false"}
_YES, _NO = {*_YES_WORDS, "y", "t", "1"}, {*_NO_WORDS, "n", "f", "0", "-1"}
YES_OR_NO = _YES | _NO
_NUMBER = re.compile(r"[-+]?\d{1,20}(?:[.,]\d*)?(?:e[-+]\d\d)?")
_MOST_CLASSES = 100
_OLDEST = 130
_FULL_TURN = 360
# A number in no more of the rows than this, among 0 and 1, is a slip and not a class.
_SLIP_SHARE = 0.05


def tidy(cell: str) -> str:
    """Without differences of case, spacing and Unicode form."""
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    return " ".join(text.lower().split())


def value_of(cell: str) -> str:
    """For a tidy cell: one spelling for each number, and "" for unknown."""
    if _NUMBER.fullmatch(cell):
        return f"{Decimal(cell.replace(',', '.')).normalize():f}"
    return "" if cell in UNKNOWN else cell


def to_label(name: str, cells: Sequence[str], lines: Sequence[int]) -> Label:
    """`cells` are tidy. Raises a DatasetError that names the row if they make no label."""
    meanings = {cell: value_of(cell) for cell in dict.fromkeys(cells)}
    values = [meanings[cell] for cell in cells]
    seen = set(meanings.values()) - {""}

    def refuse(suspects: set[str], problem: str) -> DatasetError:
        row = next(row for row, value in enumerate(values) if value in suspects)
        return DatasetError(f"column {name!r} has {cells[row]!r} in row {lines[row]}: {problem}")

    if not seen:
        raise DatasetError(f"column {name!r} is empty")
    if {"0", "-1"} <= seen <= YES_OR_NO:
        raise refuse(
            {max("0", "-1", key=values.index)},
            "with both 0 and -1, either could mean no; use one, and leave unknown cells empty",
        )
    # A lone "f" is as likely to mean female.
    if seen <= YES_OR_NO and seen != {"f"}:
        answers = [value in _YES if value else np.nan for value in values]
        return Label("yes_no", np.array(answers, np.float32))
    if name == "age" and len(strays := {v for v in seen if not _is_age(v)}) < len(seen) / 2:
        if strays:
            raise refuse(strays, "the rest are ages in years; correct it, or leave the cell empty")
        return Label("years", np.array([value or "nan" for value in values], np.float32))
    if _is_spoilt_yes_no(seen, values):
        raise refuse(seen - YES_OR_NO, "the rest is yes or no; correct it, or leave the cell empty")
    if len(seen) > _MOST_CLASSES:
        raise DatasetError(
            f"column {name!r} has {len(seen):,} values; a label has at most {_MOST_CLASSES} classes"
        )
    spellings: dict[str, str] = {}
    for cell, value in meanings.items():
        if value and spellings.setdefault(value, cell) != cell:
            other = f"row {lines[cells.index(cell)]} has {cell!r}"
            raise refuse({value}, f"{other}, which may be the same class or another")
    classes, chosen = sorted(seen), np.array(values)[:, None]
    shares = np.where(chosen == "", np.nan, chosen == classes).astype(np.float32)
    return Label("classes", shares, tuple(classes))


def to_degrees(name: str, cells: Array, lines: Array) -> Array:
    """Tidy cells as angles, or NaN. A column that mostly holds other things is all NaN."""
    values = [value_of(cell.removesuffix("°")) for cell in cells]
    strays = [row for row, value in enumerate(values) if value and not _is_angle(value)]
    if len(strays) > sum(map(bool, values)) / 2:
        return np.full(len(values), np.nan, np.float32)
    if strays:
        raise DatasetError(
            f"column {name!r} has {cells[strays[0]]!r} in row {lines[strays[0]]}: the rest are "
            "angles in degrees; correct it, or leave the cell empty"
        )
    return np.array([value or "nan" for value in values], np.float32)


def unknown_note(name: str, cells: Sequence[str], lines: Sequence[int]) -> str:
    """Among classes, `NA` may have meant North America, so the user is told how it was read."""
    marks = [
        f"{mark!r} ({cells.count(mark):,}, first in row {lines[cells.index(mark)]})"
        for mark in sorted(UNKNOWN.intersection(cells) - {""})
    ]
    return f"column {name!r}: read as unknown, not as a class: {', '.join(marks)}" if marks else ""


def _is_age(value: str) -> bool:
    return bool(_NUMBER.fullmatch(value)) and 0 <= float(value) <= _OLDEST


def _is_angle(value: str) -> bool:
    return bool(_NUMBER.fullmatch(value)) and abs(float(value)) <= _FULL_TURN


def _is_spoilt_yes_no(seen: set[str], values: Sequence[str]) -> bool:
    """0, 1 and 2 are classes, but 0, 1 and "maybe" are not, and nor are 0, 1 and a lone 11."""
    if seen & _YES_WORDS and seen & _NO_WORDS:
        return True
    if not ("1" in seen and seen & {"0", "-1"}):
        return False
    strays = seen - YES_OR_NO
    rare = sum(value in strays for value in values) <= max(1, _SLIP_SHARE * len(values))
    return "2" not in strays and (rare or not any(value[0].isdigit() for value in strays))
